"""The one private call into torch: oneDNN's matrix product.

Torch's default float32 product is MKL's, which reaches under half of oneDNN's rate on AMD cores.
pyproject.toml bounds torch's version for this call, and its test fails if the call changes.
"""

import platform

import torch
from torch import Tensor

AVAILABLE = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    """x @ weight.T + bias, then the exact GELU if asked for. For float32 on a CPU; no gradients."""
    activation: tuple = ("gelu", [], "none") if gelu else ("none", [], "")
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, *activation)
