"""If these fail after an upgrade of torch, its private call has changed: see networks/onednn.py."""

import pytest
import torch
from torch.nn import functional

from surrogate.networks import linear, onednn

pytestmark = pytest.mark.skipif(not onednn.AVAILABLE, reason="oneDNN is used on x86 alone")


def test_the_private_call_has_the_signature_that_we_know():
    assert str(torch.ops.mkldnn._linear_pointwise.default._schema) == (
        "mkldnn::_linear_pointwise(Tensor X, Tensor W, Tensor? B, str attr, Scalar?[] scalars,"
        " str? algorithm) -> Tensor Y"
    )


def test_it_gives_the_product_and_the_exact_gelu():
    torch.manual_seed(0)
    x, weight, bias = torch.randn(2, 130, 8), torch.randn(5, 8), torch.randn(5)
    expected = functional.linear(x, weight, bias)
    assert torch.allclose(onednn.product(x, weight, bias), expected, atol=1e-5)
    assert torch.allclose(onednn.product(x, weight), expected - bias, atol=1e-5)
    # The tanh approximation would be off by 4e-4.
    exact = functional.gelu(expected)
    assert torch.allclose(onednn.product(x, weight, bias, gelu=True), exact, atol=1e-5)


@pytest.mark.parametrize("shape", [(40, 64), (64, 40)])
def test_gradients_through_it_are_those_of_torch(shape):
    torch.manual_seed(0)
    sizes = (130, shape[1]), shape, shape[:1]
    arguments = [torch.randn(size, requires_grad=True) for size in sizes]
    ours, theirs = linear.linear(*arguments), functional.linear(*arguments)
    assert ours.grad_fn.name() == "_LinearBackward"
    gradients = [torch.autograd.grad(y.square().mean(), arguments) for y in (ours, theirs)]
    for gradient, expected in zip(*gradients, strict=True):
        assert torch.allclose(gradient, expected, atol=1e-5)
