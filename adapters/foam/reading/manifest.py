"""The record of a warm start, which lies in its backup folder. Rank-local."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from openfoam_io import InputError

BACKUP = "warmStart.backup"

MANIFEST = f"{BACKUP}/manifest.json"


@dataclass
class Manifest:
    """What a warm start changed, at which `time` and in which `region`.

    `mesh`, `original` and `written` hold the digests of files by their path within the case: the
    mesh's, and those of the fields before and after. None stands for a file that does not exist.
    """

    time: str
    region: str
    decomposed: bool
    mesh: dict[str, str | None]
    original: dict[str, str | None] = field(default_factory=dict)
    written: dict[str, str | None] = field(default_factory=dict)
    new_folders: list[str] = field(default_factory=list)
    # These identify each predicted field after a tool such as renumberMesh has rewritten it.
    variances: dict[str, list[float]] = field(default_factory=dict)


def read_manifest(root: Path) -> Manifest | None:
    """The manifest of the case in `root`, if any. Raises `InputError` if it is damaged."""
    if not (path := root / MANIFEST).exists():
        return None
    try:
        return Manifest(**json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        cause = f"is damaged ({error}); restore the original fields by hand from the same folder"
        raise InputError(path, cause) from None
