"""The originals of the files that a warm start replaces, and how to get them back. Rank-local."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from adapters.files import digest, remove_if_empty
from adapters.foam.reading.manifest import BACKUP, MANIFEST, Manifest, read_manifest
from adapters.foam.writing.transaction import Transaction, inside, missing_folders
from openfoam_io import InputError


class Backup:
    """A case's backup folder, and how the case's files compare with its `manifest`.

    `in_place` are the files that still hold the prediction, and `changed` those that do not.
    """

    def __init__(self, root: Path) -> None:
        self.root, self.manifest = root, read_manifest(root)
        written = self.manifest.written if self.manifest else {}
        self.current = {name: digest(root / name) for name in written}
        self.in_place = [name for name, ours in written.items() if ours == self.current[name]]
        self.changed = [name for name in written if written[name] != self.current[name]]
        # With none of our files left, the case was cleaned or set up anew.
        self.is_stale = not any(written[name] for name in self.in_place)

    def mesh_changed(self) -> bool:
        """Whether the mesh files differ from those that the warm start was written for."""
        mesh = self.manifest.mesh if self.manifest else {}
        return any(digest(self.root / name) != recorded for name, recorded in mesh.items())

    def kept(self, name: str, original: str) -> Path:
        """Where a file's original lies. Its name has the digest, so none overwrites another."""
        return inside(self.root, f"{BACKUP}/originals/{name}.{original[:12]}")

    def replace(
        self, change: Transaction, files: dict[str, Path | None], manifest: Manifest
    ) -> None:
        """Commit `files`. Where one replaces our own earlier work, the earlier original stays."""
        if self.manifest and not self.is_stale:
            manifest.new_folders = self.manifest.new_folders
            for name in self.in_place:
                manifest.original[name] = self.manifest.original[name]
                manifest.written[name] = self.manifest.written[name]
        # An earlier prediction that was rewritten may be among the new originals.
        if self.manifest:
            for name, earlier in self.manifest.variances.items():
                manifest.variances[name] = manifest.variances.get(name, []) + earlier
        changes = dict(files)
        for name, staged in files.items():
            path = inside(self.root, name)
            if name not in manifest.original:
                manifest.original[name] = original = digest(path)
                if original:
                    copy = _staged_copy(change, path, len(changes))
                    changes[str(self.kept(name, original).relative_to(self.root))] = copy
            manifest.written[name] = digest(staged) if staged else None
        manifest.new_folders = sorted({*manifest.new_folders, *missing_folders(self.root, files)})
        changes[MANIFEST] = staged_manifest = change.staging / "manifest.json"
        staged_manifest.write_text(json.dumps(asdict(manifest), indent=1))
        change.commit(changes)

    def restore(self, change: Transaction) -> list[str]:
        """Put the originals back, or refuse as a whole if that would discard a later change."""
        if self.manifest is None:
            raise InputError(self.root, "has no warm start to undo")
        originals = self.manifest.original
        edited = [n for n in self.changed if self.current[n] not in (None, originals[n])]
        if edited and self.is_stale:
            cause = "every file of the warm start has been changed or replaced since, so nothing is"
            cause += f" undone; the earlier originals are in {self.root / BACKUP / 'originals'}"
            raise InputError(self.root, cause)
        if edited:
            remedy = "move those files away and undo again to get their originals back"
            cause = f"undoing would discard later changes to {', '.join(edited)}"
            raise InputError(self.root, f"{cause}; {remedy}")
        change.staging.mkdir(parents=True)
        changes: dict[str, Path | None] = {MANIFEST: None}
        restored = []
        for name, original in originals.items():
            kept = self.kept(name, original) if original else None
            if kept and digest(kept) != original:
                raise InputError(kept, f"the backup of {name} is missing or damaged")
            # A folder that a clean-up removed is not brought back.
            if self.current[name] != original and (self.root / name).parent.is_dir():
                changes[name] = kept and _staged_copy(change, kept, len(changes))
                restored.append(name)
            if kept and (name in changes or self.current[name] == original):
                changes[str(kept.relative_to(self.root))] = None
        change.commit(changes)
        remove_if_empty([inside(self.root, name) for name in self.manifest.new_folders])
        return restored


def _staged_copy(change: Transaction, path: Path, number: int) -> Path:
    return Path(shutil.copy2(path, change.staging / f"copy{number}", follow_symlinks=False))
