"""Transolver++ and Transolver from the authors' weights."""

from typing import Any

from torch import Tensor

from surrogate.inputs.encoding import Encoding
from surrogate.inputs.features import FEATURES
from surrogate.models.spec import only_keys, spec_input, spec_output
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.sharded import ShardedTransolver
from surrogate.steady.transolver import TransolverModel


def network_for(tensors: dict[str, Tensor]) -> ShardedTransolver:
    """A network of the size that the tensors have, without their values."""
    width = len(tensors["placeholder"])
    slices, head_width = tensors["blocks.0.Attn.in_project_slice.weight"].shape
    layers = sum(name.endswith(".ln_1.weight") for name in tensors)
    config = TransolverConfig(
        inputs=tensors["preprocess.linear_pre.0.weight"].shape[1],
        outputs=len(tensors[f"blocks.{layers - 1}.mlp2.bias"]),
        conditions=tensors["embedding.weight"].shape[1] if "embedding.weight" in tensors else 0,
        layers=layers,
        width=width,
        heads=width // head_width,
        slices=slices,
        mlp_ratio=len(tensors["blocks.0.mlp.linear_pre.0.bias"]) // width,
        plus="blocks.0.Attn.temperature" not in tensors,
    )
    return ShardedTransolver(Transolver(config))


def model_for(network: ShardedTransolver, spec: dict[str, Any]) -> TransolverModel:
    """The model that a spec file's content describes. Raises `KeyError` or `ValueError`."""
    only_keys(spec, "outputs", "inputs", "conditions", "noise")
    config = network.module.config
    encoding = Encoding(
        [spec_input(item) for item in spec["inputs"]],
        [spec_output(item) for item in spec["outputs"]],
        [spec_input(item) for item in spec.get("conditions", [])],
    )
    if features := [item.name for item in encoding.conditions if item.name in FEATURES]:
        raise ValueError(f"{features[0]} differs from cell to cell: list it under inputs")
    for what, named, taken in (
        ("inputs", len(encoding.inputs), config.inputs),
        ("output components", encoding.output_columns, config.outputs),
        ("conditions", len(encoding.conditions) or config.conditions, config.conditions),
    ):
        if named != taken:
            raise ValueError(f"names {named} {what}, but the network has {taken}")
    # Weights trained with Gumbel noise can be far less accurate without it.
    noise = bool(spec.get("noise", config.plus))
    # Other code takes the normals as the files wind their faces.
    return TransolverModel(members=[network], encoding=encoding, noise=noise, follows_winding=True)
