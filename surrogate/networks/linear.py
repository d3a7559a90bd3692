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
_FEWEST_ROWS = 256


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    """x @ weight.T + bias, then the exact GELU if asked for."""
    suits_onednn = _ONEDNN and x.is_cpu and x.dtype == torch.float32
    if suits_onednn and not torch.is_grad_enabled() and x.numel() >= _FEWEST_ROWS * x.shape[-1]:
        activation: tuple = ("gelu", [], "none") if gelu else ("none", [], "")
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, *activation)
    y = functional.linear(x, weight, bias)
    return functional.gelu(y) if gelu else y


def apply_layer(layer: Any, x: Tensor, gelu: bool = False) -> Tensor:
    """A linear layer, or a convolution whose stride is its kernel."""
    return linear(x, layer.weight.flatten(1), layer.bias, gelu)
