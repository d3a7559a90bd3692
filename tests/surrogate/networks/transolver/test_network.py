import pytest
import torch
from safetensors.torch import load_file
from support import DATA, relative_error

import surrogate
from surrogate.networks.transolver.noise import keyed_noise
from surrogate.networks.transolver.tiling import Tiling, predict_in_tiles


@pytest.fixture
def plus():
    network = surrogate.import_network(DATA / "transolver_plus.weights.safetensors")
    return network, load_file(DATA / "transolver_plus.io.safetensors")


@pytest.mark.parametrize("room", [0, 40_000, 120_000, 1e9])
@pytest.mark.parametrize("tile", [7, 256, 1000])
def test_tiles_give_the_plain_forward_pass(plus, tile, room):
    module, io = plus[0].module, plus[1]
    noise = keyed_noise(torch.arange(501), 48)
    plain = module(io["x"][None], io["condition"][None], noise)[0].detach()
    tiled = predict_in_tiles(module, io["x"], io["condition"], noise, None, Tiling(tile, room))
    assert relative_error(tiled, plain.numpy()) < 1e-5


def test_bfloat16_stays_near_float32(plus):
    network, io = plus
    exact, half = (network.predict(io["x"], io["condition"], half=h) for h in (False, True))
    assert 1e-5 < relative_error(half, exact.numpy()) < 0.05


def test_noise_follows_the_cell_and_not_its_row(plus):
    network, io = plus
    first = network.predict(io["x"], io["condition"])
    assert torch.equal(first, network.predict(io["x"], io["condition"]))
    assert relative_error(first, io["y"].numpy()) > 1e-3
    order = torch.randperm(501, generator=torch.Generator().manual_seed(0))
    shuffled = network.predict(io["x"][order], io["condition"], cell_ids=order)
    assert relative_error(shuffled, first[order].numpy()) < 1e-5
    assert relative_error(network.predict(io["x"], io["condition"], seed=1), first.numpy()) > 1e-3


def test_noise_is_gumbel_and_uncorrelated():
    noise = keyed_noise(torch.arange(20_000), 64)
    draws, next_layer = noise(0, slice(None)), noise(1, slice(None))
    assert draws.mean() == pytest.approx(0.5772, abs=0.01)
    assert draws.var() == pytest.approx(torch.pi**2 / 6, abs=0.03)
    for a, b in ((draws[1:], draws[:-1]), (draws[:, 1:], draws[:, :-1]), (draws, next_layer)):
        assert abs(torch.corrcoef(torch.stack([a.flatten(), b.flatten()]))[0, 1]) < 0.01


def test_temperature_stops_at_its_floor(plus):
    attention = plus[0].module.blocks[0].Attn
    state = torch.randn(1, 20, 32, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        attention.bias.fill_(-50)
        weights, values = attention.assign(state, None)
        expected = torch.softmax(attention.in_project_slice(values) / 0.01, -1)
    assert torch.allclose(weights, expected, atol=1e-4)


def test_bytes_exchanged_do_not_depend_on_the_mesh(plus):
    def exchanged(points):
        sizes = []
        x, module = torch.ones(points, 7), plus[0].module
        predict_in_tiles(module, x, None, None, lambda s: sizes.append(s.nbytes) or s, Tiling())
        return sizes

    assert exchanged(10) == exchanged(10_000) == [8 * 4 * 12 * (8 + 1)] * 3
