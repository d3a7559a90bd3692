"""Matrix products by the fastest route that torch offers on this device."""

import platform
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# Torch's default float32 product is MKL's, which reaches under half of oneDNN's rate on AMD cores.
_ONEDNN = (
    torch.backends.mkldnn.is_available()
    and platform.machine() in ("x86_64", "AMD64")
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
_FEWEST_ROWS, _NARROWEST_HEAD = 128, 64
# In training, a smaller matrix gains less than the detour through Python costs.
_FEWEST_WEIGHTS = 2048


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    activation: tuple = ("gelu", [], "none") if gelu else ("none", [], "")
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, *activation)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return _product(x, weight, bias).detach()

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), wanted = context.saved_tensors, context.needs_input_grad
        rows, x = slope.flatten(0, -2), x.flatten(0, -2)
        # The first factor is copied in order to be transposed, so it should be the narrower one.
        by_weight = _product(rows.T, x.T) if len(weight) <= x.shape[1] else _product(x.T, rows.T).T
        by_x = _product(slope, weight.T) if wanted[0] else None
        return by_x, by_weight, rows.sum(0) if wanted[2] else None


def _suits_onednn(x: Tensor) -> bool:
    is_exact = _ONEDNN and x.is_cpu and x.dtype == torch.float32
    is_eager = not torch.is_autocast_enabled("cpu") and not torch.compiler.is_compiling()
    return is_exact and is_eager and x.numel() >= _FEWEST_ROWS * x.shape[-1]


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    """x @ weight.T + bias, then the exact GELU if asked for."""
    suits_onednn = _suits_onednn(x)
    if suits_onednn and not torch.is_grad_enabled():
        return _product(x, weight, bias, gelu)
    own_route = suits_onednn and weight.numel() >= _FEWEST_WEIGHTS
    y = _Linear.apply(x, weight, bias) if own_route else functional.linear(x, weight, bias)
    return functional.gelu(y) if gelu else y


def apply_layer(layer: Any, x: Tensor, gelu: bool = False) -> Tensor:
    """A linear layer, or a convolution whose stride is its kernel."""
    return linear(x, layer.weight.flatten(1), layer.bias, gelu)


def attention(query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Scaled dot-product attention on (run, head, token, width)."""
    is_large = len(query) == 1 and query.shape[-1] >= _NARROWEST_HEAD
    if torch.is_grad_enabled() or not is_large or not _suits_onednn(query):
        return functional.scaled_dot_product_attention(query, keys, values)
    attended = query * query.shape[-1] ** -0.5
    for own, k, v in zip(attended[0], keys[0], values[0], strict=True):
        scores = _product(own, k)
        own.copy_(_product(torch.softmax(scores, -1, out=scores), v.T))
        # Freed before the next is made, the memory is reused instead of being mapped anew.
        del scores
    return attended
