"""Taking in weights that were trained with the authors' code."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from adapters import InputError
from surrogate.inputs.encoding import Encoding, Input, Output
from surrogate.inputs.features import FEATURES
from surrogate.models.model import Model
from surrogate.models.model_file import read_tensors
from surrogate.networks.bcat.network import Bcat, BcatConfig
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.model import SteadyModel
from surrogate.steady.sharded import ShardedTransolver
from surrogate.transient.model import TransientModel
from surrogate.transient.sharded import ShardedBcat

_WRAPPERS = ("state_dict", "model_state_dict", "model")


def import_network(path: str | os.PathLike[str]) -> ShardedTransolver | ShardedBcat:
    """The network in a .safetensors file or a saved `state_dict`. Sizes come from the tensors."""
    path = Path(path)
    tensors = _read_weights(path)
    try:
        network: ShardedTransolver | ShardedBcat
        if "embedder.in_proj.weight" in tensors:
            network = ShardedBcat(Bcat(_bcat_config(tensors)))
        else:
            network = ShardedTransolver(Transolver(_transolver_config(tensors)))
        network.module.load_state_dict(tensors)
    except KeyError as error:
        raise InputError(path, f"is not a known network: it has no tensor {error}") from None
    except (RuntimeError, ValueError, IndexError) as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(path, f"does not fit the published network: {cause}") from None
    return network


def import_model(weights: str | os.PathLike[str], spec: str | os.PathLike[str]) -> Model:
    """A model from weights and a TOML or JSON file that names its inputs, outputs and scaling."""
    network, spec = import_network(weights), Path(spec)
    described, transient = _read_spec(spec), isinstance(network, ShardedBcat)
    try:
        _only_keys(
            described, "outputs", *["interval"] if transient else ["inputs", "conditions", "noise"]
        )
        interval = float(described["interval"]) if "interval" in described else None
        encoding = Encoding(
            [_input(item) for item in ([] if transient else described["inputs"])],
            [_output(item) for item in described["outputs"]],
            [_input(item) for item in described.get("conditions", [])],
        )
    except KeyError as error:
        raise InputError(spec, f"{error} is missing") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(spec, str(error)) from None
    if isinstance(network, ShardedBcat):
        if (named := encoding.output_columns) > (taken := network.module.config.channels):
            raise InputError(spec, f"names {named} output components, but {weights} has {taken}")
        return TransientModel(network=network, encoding=encoding, interval=interval or None)
    config = network.module.config
    if features := [item.name for item in encoding.conditions if item.name in FEATURES]:
        raise InputError(spec, f"{features[0]} differs from cell to cell: list it under inputs")
    for what, named, taken in (
        ("inputs", len(encoding.inputs), config.inputs),
        ("output components", encoding.output_columns, config.outputs),
        ("conditions", len(encoding.conditions) or config.conditions, config.conditions),
    ):
        if named != taken:
            raise InputError(spec, f"names {named} {what}, but {weights} has {taken}")
    # Weights trained with Gumbel noise can be far less accurate without it.
    return SteadyModel(
        network=network, encoding=encoding, noise=bool(described.get("noise", config.plus))
    )


def _read_weights(path: Path) -> dict[str, Tensor]:
    content: Any
    if path.suffix in (".pt", ".pth", ".ckpt", ".pkl") and path.is_file():
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
        except Exception:
            cause = (
                "is damaged, or holds pickled code, which is never run; save the state_dict alone"
            )
            raise InputError(path, cause) from None
        if isinstance(content, dict):
            content = next((content[key] for key in _WRAPPERS if key in content), content)
    else:
        content = read_tensors(path)[0]
    if not isinstance(content, dict) or not all(isinstance(t, Tensor) for t in content.values()):
        raise InputError(path, "does not hold a state_dict of tensors")
    if not all(tensor.isfinite().all() for tensor in content.values()):
        raise InputError(path, "holds weights that are not finite")
    # DistributedDataParallel and torch.compile put their own prefixes on every name.
    return {re.sub(r"^(module\.|_orig_mod\.)+", "", str(name)): t for name, t in content.items()}


def _transolver_config(tensors: dict[str, Tensor]) -> TransolverConfig:
    width = len(tensors["placeholder"])
    slices, head_width = tensors["blocks.0.Attn.in_project_slice.weight"].shape
    layers = sum(name.endswith(".ln_1.weight") for name in tensors)
    return TransolverConfig(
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


def _bcat_config(tensors: dict[str, Tensor]) -> BcatConfig:
    """The authors' grids are square."""
    width, channels, *patch = tensors["embedder.in_proj.weight"].shape
    side = round(tensors["embedder.patch_position_embeddings"].shape[2] ** (1 / len(patch)))
    return BcatConfig(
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


def _read_spec(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from None
    except ValueError as error:
        raise InputError(path, f"is not valid TOML, or JSON if so named: {error}") from None


def _only_keys(item: dict[str, Any], *allowed: str) -> None:
    if unknown := [key for key in item if key not in allowed]:
        raise ValueError(f"{unknown[0]!r} is not one of {', '.join(allowed)}")


def _scaling(item: dict[str, Any], components: int) -> tuple[list[float], list[float]]:
    mean, std = (np.array(item.get(key, usual), float) for key, usual in (("mean", 0), ("std", 1)))
    if (
        {mean.size, std.size} - {1, components}
        or not np.isfinite(mean + std).all()
        or not std.all()
    ):
        raise ValueError(f"{item['name']} needs 1 or {components} means, and as many nonzero stds")
    return np.resize(mean, components).tolist(), np.resize(std, components).tolist()


def _input(item: str | dict[str, Any]) -> Input:
    item = {"name": item} if isinstance(item, str) else item
    _only_keys(item, "name", "mean", "std", "log")
    (mean,), (std,) = _scaling(item, 1)
    return Input(str(item["name"]), mean, std, bool(item.get("log", False)))


def _output(item: str | dict[str, Any]) -> Output:
    item = {"name": item} if isinstance(item, str) else item
    _only_keys(item, "name", "components", "mean", "std", "log", "dimensions", "speed_power")
    components = int(item.get("components", 3 if item["name"] == "U" else 1))
    if components not in (1, 2, 3, 6, 9):
        raise ValueError(f"{item['name']} has {components} components, not 1, 2, 3, 6 or 9")
    mean, std = _scaling(item, components)
    # A vector in the x-y plane gets a third component of zero.
    padding = [0.0] * (components == 2)
    dimensions = [float(power) for power in item.get("dimensions", [])] or None
    return Output(
        str(item["name"]),
        mean + padding,
        std + padding,
        dimensions,
        speed_power=float(item.get("speed_power", 0)),
        floor=1e-300 if item.get("log") else None,
    )
