"""Matrix products by the fastest route that torch offers on this device."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from surrogate.networks.onednn import AVAILABLE, product

_FEWEST_ROWS, _NARROWEST_HEAD = 128, 64
# In training, a smaller matrix gains less than the detour through Python costs.
_FEWEST_WEIGHTS = 2048


class _Linear(torch.autograd.Function):
    """oneDNN's product with its gradients, which torch does not supply."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return product(x, weight, bias).detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), wanted = context.saved_tensors, context.needs_input_grad
        rows, x = gradient.flatten(0, -2), x.flatten(0, -2)
        # The first factor is copied in order to be transposed, so it should be the narrower one.
        by_weight = product(rows.T, x.T) if len(weight) <= x.shape[1] else product(x.T, rows.T).T
        by_x = product(gradient, weight.T) if wanted[0] else None
        return by_x, by_weight, rows.sum(0) if wanted[2] else None


def _suits_onednn(x: Tensor) -> bool:
    is_exact = AVAILABLE and x.is_cpu and x.dtype == torch.float32
    is_eager = not torch.is_autocast_enabled("cpu") and not torch.compiler.is_compiling()
    return is_exact and is_eager and x.numel() >= _FEWEST_ROWS * x.shape[-1]


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    """x @ weight.T + bias, then the exact GELU if asked for."""
    suits_onednn = _suits_onednn(x)
    if suits_onednn and not torch.is_grad_enabled():
        return product(x, weight, bias, gelu)
    pays_off = suits_onednn and weight.numel() >= _FEWEST_WEIGHTS
    y = _Linear.apply(x, weight, bias) if pays_off else functional.linear(x, weight, bias)
    return functional.gelu(y) if gelu else y


def apply_layer(layer: Any, x: Tensor, gelu: bool = False) -> Tensor:
    """`linear` with the weights of a linear layer, or of a convolution whose stride is its size."""
    return linear(x, layer.weight.flatten(1), layer.bias, gelu)


def attention(query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Scaled dot-product attention on (run, head, token, width)."""
    is_large = len(query) == 1 and query.shape[-1] >= _NARROWEST_HEAD
    if torch.is_grad_enabled() or not is_large or not _suits_onednn(query):
        return functional.scaled_dot_product_attention(query, keys, values)
    attended = query * query.shape[-1] ** -0.5
    for head, k, v in zip(attended[0], keys[0], values[0], strict=True):
        scores = product(head, k)
        head.copy_(product(torch.softmax(scores, -1, out=scores), v.T))
        # Freed before the next is made, the memory is reused instead of being mapped anew.
        del scores
    return attended
