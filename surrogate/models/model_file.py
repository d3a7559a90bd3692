"""The model file: safetensors weights, with a JSON description. Loading never unpickles."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import Module

from adapters import InputError
from adapters.files import check_writable, replace_file

FORMAT_VERSION = 4
_DESCRIPTION, _CHECKSUM = "foam-surrogate", "sha256"


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors and the metadata of any safetensors file."""
    if not path.is_file():
        raise InputError(path, "is a folder, not a model" if path.is_dir() else "no such file")
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise InputError(path, f"is not a model file, or is cut off ({error})") from None


def read_model(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Rank-local: the tensors and the description, in the format in which they were written.

    Raises `InputError` for a file that is damaged, not a model, or of a later format.
    """
    tensors, metadata = read_tensors(path)
    if _DESCRIPTION not in metadata:
        cause = "holds bare weights, not a model; see `foam-surrogate import --help`"
        raise InputError(path, cause)
    try:
        description = json.loads(metadata[_DESCRIPTION])
        version = int(description["format"])
    except (ValueError, KeyError, TypeError):
        raise InputError(path, "is damaged: its description cannot be read") from None
    if version > FORMAT_VERSION:
        cause = f"has format {version}, and this release reads up to {FORMAT_VERSION}"
        raise InputError(path, f"{cause}; upgrade foam-surrogate")
    if metadata.get(_CHECKSUM) != _checksum(tensors, metadata[_DESCRIPTION]):
        raise InputError(path, "is damaged: its content does not match its checksum")
    return tensors, description


def check_destination(path: str | os.PathLike[str]) -> None:
    """Rank-local: raise `InputError` unless a model may be written to `path`.

    Call it before long work. Only a model file or an empty one is ever replaced.
    """
    path = Path(path)
    if path.exists() and (path.is_dir() or path.stat().st_size):
        try:
            is_model = _DESCRIPTION in read_tensors(path)[1]
        except InputError:
            is_model = path.is_file() and path.suffix == ".model"
        if not is_model:
            raise InputError(path, "exists and is not a model file; choose another name")
    check_writable(path)


def write_model(
    path: str | os.PathLike[str], tensors: dict[str, Tensor], description: dict[str, Any]
) -> None:
    """Rank-local: write the file whole or not at all. `description` must be plain JSON data."""
    path = Path(path)
    check_destination(path)
    tensors = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(path, "is not written, since the weights are not finite")
    text = json.dumps({"format": FORMAT_VERSION, **description}, allow_nan=False)
    content = safetensors.torch.save(
        tensors, {_DESCRIPTION: text, _CHECKSUM: _checksum(tensors, text)}
    )
    replace_file(path, content)


def weights_of(module: Module, half: bool) -> dict[str, Tensor]:
    """A network's tensors for the file, in 16 bits if `half`."""
    return {name: x.half() if half else x for name, x in module.state_dict().items()}


def _checksum(tensors: dict[str, Tensor], description: str) -> str:
    digest = hashlib.sha256(description.encode())
    for name in sorted(tensors):
        digest.update(tensors[name].float().numpy().tobytes())
    return digest.hexdigest()
