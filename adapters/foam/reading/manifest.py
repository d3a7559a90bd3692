"""The record of a warm start, which lies in its backup folder. Rank-local."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from openfoam_io import InputError

BACKUP = "warmStart.backup"

MANIFEST = f"{BACKUP}/manifest.json"


@dataclass
class Manifest:
    """Digests by path within the case. None stands for a file that does not exist."""

    time: str
    region: str
    decomposed: bool
    mesh: dict[str, str | None]
    original: dict[str, str | None] = field(default_factory=dict)
    written: dict[str, str | None] = field(default_factory=dict)
    new_folders: list[str] = field(default_factory=list)
    # Of each predicted field, which identify it after a tool such as renumberMesh has rewritten it.
    variances: dict[str, list[float]] = field(default_factory=dict)


def read_manifest(root: Path) -> Manifest | None:
    if not (path := root / MANIFEST).exists():
        return None
    try:
        return Manifest(**json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(path, f"is damaged ({error}); the originals lie beside it") from None
