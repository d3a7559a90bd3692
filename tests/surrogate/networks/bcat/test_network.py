from itertools import islice

import pytest
import torch
from support import relative_error

from surrogate.networks.bcat import network as bcat
from surrogate.networks.bcat.network import Bcat, BcatConfig
from surrogate.training.loop import seeded
from surrogate.transient.sharded import ShardedBcat


def tiny(patches):
    torch.manual_seed(0)
    size = {"layers": 2, "width": 24, "heads": 2, "feed_forward": 32, "decoder_channels": 4}
    network = Bcat(BcatConfig(3, patches, patch_size=4, **size))
    return network, torch.randn(10, *network.config.grid, 3)


@pytest.mark.parametrize("patches", [(3, 2), (2, 1, 3)])
def test_cached_and_uncached_agree_also_past_the_window(patches):
    network, frames = tiny(patches)
    cached = torch.stack(list(islice(network.rollout(frames), 25)))
    window, uncached = network.to_patches(frames), []
    with torch.no_grad():
        for _ in range(25):
            window = window[-10:] if len(window) == 20 else window
            uncached.append(network(window[None])[0, -1:])
            window = torch.cat([window, uncached[-1]])
    assert relative_error(cached, network.to_frames(torch.cat(uncached)).numpy()) < 1e-5


def test_a_later_frame_cannot_change_an_earlier_output():
    network, frames = tiny((3, 2))
    patches = network.to_patches(frames)[None]
    changed = patches.clone()
    changed[0, 6, -1] += 1
    moved = (network(changed) - network(patches))[0].abs().amax(-1)
    assert not moved[:6].any()
    assert moved[6:].all()


def test_cubic_patches_are_those_of_a_convolution():
    network, frames = tiny((2, 1, 3))
    projection, patches = network.embedder.in_proj, network.to_patches(frames)
    expected = projection(frames.movedim(-1, 1)).flatten(2).mT
    assert torch.allclose(
        patches @ projection.weight.flatten(1).T + projection.bias, expected, atol=1e-5
    )
    assert torch.equal(network.to_frames(patches), frames)


def test_the_published_size():
    with torch.device("meta"):
        assert sum(weights.numel() for weights in Bcat(BcatConfig()).parameters()) == 155_634_372


def test_frames_may_go_in_one_by_one_or_in_bfloat16(monkeypatch):
    config = BcatConfig(2, (12, 12), 2, layers=2, width=128, heads=2, feed_forward=32)
    network = ShardedBcat(seeded(lambda: Bcat(config), 0))
    frames = torch.randn(10, 24, 24, 2, generator=torch.Generator().manual_seed(0))
    module = network.module
    plain = module.to_frames(module(module.to_patches(frames)[None])[0])[-1].detach().numpy()
    for cached in (1, 60_000, 10**9):
        monkeypatch.setattr(bcat, "_CACHED_VALUES", cached)
        assert relative_error(network.rollout(frames, 1)[0], plain) < 1e-5
    assert 1e-6 < relative_error(network.rollout(frames, 1, half=True)[0], plain) < 0.02
