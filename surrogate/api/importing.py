"""Taking in weights that were trained with the authors' code."""

import os
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from torch import Tensor

from adapters import InputError
from surrogate.api.architectures import ARCHITECTURES
from surrogate.models.model import Model
from surrogate.models.model_file import read_tensors
from surrogate.models.spec import read_spec

_WRAPPERS = ("state_dict", "model_state_dict", "model")


def import_network(path: str | os.PathLike[str]) -> Any:
    """Rank-local: the bare network in a .safetensors file or a saved `state_dict`.

    Its architecture and size follow from the tensors, and its `torch.nn.Module` is `.module`.
    Raises `InputError` for weights of any other network. Pickled code is never run.
    """
    _, network = _imported(Path(path))
    return network


def import_model(weights: str | os.PathLike[str], spec: str | os.PathLike[str]) -> Model:
    """Rank-local: a model from weights, and a TOML or JSON file of inputs, outputs and scaling.

    Raises `InputError` as `import_network` does, and for a `spec` that does not fit the weights.
    """
    importer, network = _imported(Path(weights))
    try:
        return importer.model_for(network, read_spec(Path(spec)))
    except KeyError as error:
        raise InputError(spec, f"{error} is missing") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(spec, str(error)) from None


def _imported(path: Path) -> tuple[Any, Any]:
    """The importer that knows these weights, and the network that holds them."""
    tensors = _read_weights(path)
    rows = {name: row for name, row in ARCHITECTURES.items() if row.importer}
    if not (matching := [row for row in rows.values() if row.marker in tensors]):
        raise InputError(path, f"is not a known network; these can be imported: {', '.join(rows)}")
    importer = resolve_name(matching[0].importer)
    try:
        network = importer.network_for(tensors)
        network.module.load_state_dict(tensors)
    except KeyError as error:
        raise InputError(path, f"is not a known network: it has no tensor {error}") from None
    except (RuntimeError, ValueError, IndexError) as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(path, f"does not fit the published network: {cause}") from None
    return importer, network


def _read_weights(path: Path) -> dict[str, Tensor]:
    content: Any
    if path.suffix in (".pt", ".pth", ".ckpt", ".pkl") and path.is_file():
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
        except Exception:
            cause = "is damaged, or holds pickled code, which is never run"
            raise InputError(path, f"{cause}; save the state_dict alone") from None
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
