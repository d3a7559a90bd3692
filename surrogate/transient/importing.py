"""BCAT from the authors' weights."""

from typing import Any

from torch import Tensor

from surrogate.inputs.encoding import Encoding
from surrogate.models.spec import only_keys, spec_output
from surrogate.networks.bcat.network import Bcat, BcatConfig
from surrogate.transient.model import TransientModel
from surrogate.transient.sharded import ShardedBcat


def network_for(tensors: dict[str, Tensor]) -> ShardedBcat:
    """A network of the size that the tensors have, without their values. Its grid is square."""
    width, channels, *patch = tensors["embedder.in_proj.weight"].shape
    side = round(tensors["embedder.patch_position_embeddings"].shape[2] ** (1 / len(patch)))
    config = BcatConfig(
        channels=channels,
        patches=(side,) * len(patch),
        patch_size=patch[0],
        layers=sum(name.endswith(".norm1.weight") for name in tensors),
        width=width,
        heads=width // len(tensors["transformer.layers.0.self_attn.q_norm.weight"]),
        feed_forward=len(tensors["transformer.layers.0.ffn.fc1.bias"]),
        decoder_channels=len(tensors["embedder.post_proj.1.bias"]),
        window=tensors["embedder.time_embeddings"].shape[1],
    )
    return ShardedBcat(Bcat(config))


def model_for(network: ShardedBcat, spec: dict[str, Any]) -> TransientModel:
    """The model that a spec file's content describes. Raises `KeyError` or `ValueError`."""
    only_keys(spec, "outputs", "interval")
    encoding = Encoding([], [spec_output(item) for item in spec["outputs"]], [])
    if (named := encoding.output_columns) > (taken := network.module.config.channels):
        raise ValueError(f"names {named} output components, but the network has {taken}")
    interval = float(spec.get("interval", 0)) or None
    return TransientModel(network=network, encoding=encoding, interval=interval)
