"""The published equations in plain eager torch, on the weights of our networks."""

import torch
from torch import Tensor
from torch.nn.functional import gelu, scaled_dot_product_attention, silu

from surrogate.networks.bcat.network import Bcat
from surrogate.networks.transolver.network import Transolver


def transolver(network: Transolver, x: Tensor) -> Tensor:
    """Without noise, which only makes this side faster."""

    def mlp(layers: torch.nn.Module, values: Tensor) -> Tensor:
        return layers.linear_post(gelu(layers.linear_pre[0](values)))

    state = mlp(network.preprocess, x) + network.placeholder
    for block in network.blocks:
        own = block.Attn
        x_HND = own.in_project_x(block.ln_1(state)).unflatten(1, (own.heads, -1)).transpose(0, 1)
        first, second = own.proj_temperature.values()
        temperature = (gelu(second(gelu(first(x_HND)))) + own.bias[0]).clamp(min=0.01)
        weights_HNM = torch.softmax(own.in_project_slice(x_HND) / temperature, -1)
        z_HMD = weights_HNM.mT @ x_HND / (weights_HNM.sum(1)[..., None] + 1e-5)
        z_HMD = scaled_dot_product_attention(own.to_q(z_HMD), own.to_k(z_HMD), own.to_v(z_HMD))
        state = state + own.to_out[0]((weights_HNM @ z_HMD).transpose(0, 1).flatten(1))
        state = state + mlp(block.mlp, block.ln_2(state))
    return block.mlp2(block.ln_3(state))


def bcat(network: Bcat, frames: Tensor, steps: int) -> Tensor:
    """With cached keys and values, as published. The window must hold all the frames."""
    ends, config, layers = network.embedder, network.config, network.transformer["layers"]
    seen: list[list[Tensor]] = [[] for _ in layers]
    new, start, found = frames.movedim(-1, 1), 0, []
    for _ in range(steps):
        x = ends.conv_proj["1"](gelu(ends.in_proj(new))).flatten(2).mT
        x = x + ends.time_embeddings[0, start : start + len(x)] + ends.patch_position_embeddings[0]
        places, x = x.shape[1], x.flatten(0, 1)[None]
        frame_of = torch.arange(x.shape[1], device=x.device) // places
        mask = frame_of[:, None] >= frame_of if start == 0 else None
        for layer, cache in zip(layers, seen, strict=True):
            own, normed = layer.self_attn, layer.norm1(x)
            q, k, v = (
                linear(normed).unflatten(-1, own.split).transpose(1, 2)
                for linear in (own.linear_q, own.linear_k, own.linear_v)
            )
            cache[:] = [torch.cat([*cache, torch.stack([own.k_norm(k).to(v), v])], 3)]
            attended = scaled_dot_product_attention(own.q_norm(q), *cache[0], mask)
            x = x + own.out_proj(attended.transpose(1, 2).flatten(2))
            normed = layer.norm2(x)
            x = x + layer.ffn.fc2(silu(layer.ffn.fc1(normed)) * layer.ffn.fc_gate(normed))
        last = network.transformer["norm"](x[:, -places:]).mT.unflatten(-1, config.patches)
        start += len(new)
        new = ends.head(gelu(ends.post_proj["3"](gelu(ends.post_proj["1"](last)))))
        found.append(new[0].movedim(0, -1))
    return torch.stack(found)
