"""Building field files apart, before they are moved in. Each rank encodes its own rows."""

import gzip
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.manifest import BACKUP
from adapters.foam.reading.pieces import Piece
from adapters.foam.reading.results import PREDICTED_MARK
from adapters.foam.writing.processors import PatchValues, processor_values, whole_patches
from adapters.parallel import ranges_of_partition
from openfoam_io import CONSTRAINT_TYPES, Field, InputError, MeshFiles, Partition, Time
from openfoam_io.case.layout import Store
from openfoam_io.fields import writer
from openfoam_io.fields.editing import around_new_values
from openfoam_io.syntax.files import COLLATED
from openfoam_io.syntax.scanner import Encoding

Part = bytes | Path
_VOLUME_FLUX, _MASS_FLUX = (0, 3, -1, 0, 0, 0, 0), (1, 0, -1, 0, 0, 0, 0)


def store_for(partition: Partition, time: Time, name: str) -> Store:
    """The folder to write a field to: where it is, else where its time is, else the mesh's."""
    with_time = (store for store in partition.stores if (store.folder / time.name).is_dir())
    return partition.find(time.name, name) or next(with_time, partition.stores[0])


class Staging:
    """Makes files for time `target`, in the layout and widths of those of `source`.

    They lie in the `folder` of the case's transaction, which must be open. `files` gives each by
    its final path within the case. Methods are collective, unless noted.
    """

    def __init__(self, case: FoamCase, source: Time, target: Time) -> None:
        self.case, self.source, self.target = case, source, target
        self.folder = case.path / BACKUP / "staging"
        self.files: dict[str, Path | None] = {}
        case.ranks.on_root(lambda: self.folder.mkdir(parents=True))

    def add_copy(self, path: Path, final: Path) -> None:
        """Rank-local: the file `path` as it is, unless another is staged for `final` already."""
        if (name := str(final.relative_to(self.case.path))) not in self.files:
            self.files[name] = shutil.copyfile(path, self.folder / f"carried{len(self.files)}")

    def add_field(
        self, name: str, values: np.ndarray, state: dict[str, PatchValues] | None = None
    ) -> None:
        """The user's own file with new cell values. `state` has entries of patches, by key."""
        if "/" in name:
            raise InputError(self.case.path, f"cannot have a field named {name}")
        fields = self._open(name)
        first = fields[0][1]
        if writer.item_of(values) != first.item:
            cause = f"holds {first.item}s, but the prediction is of {writer.item_of(values)}s"
            raise InputError(first.file.path, cause)
        values = values - first.reference_level
        processors = processor_values(self.case, values)

        def around(piece: Piece, field: Field) -> tuple[bytes, bytes]:
            partition = piece.cell_range.partition
            lists = {patch: {"value": across} for patch, across in processors[partition].items()}
            for key, by_partition in (state or {}).items():
                level = field.reference_level if key == "value" else 0
                for patch, on_patch in by_partition[partition].items():
                    lists.setdefault(patch, {})[key] = on_patch - level
            self._check_finite(name, field, *(a for some in lists.values() for a in some.values()))
            return around_new_values(field, piece.mesh.partition_size, lists)

        self._add(name, name, fields, [values[piece.rows] for piece, _ in fields], around)

    def add_flux(self, fluxes: list[np.ndarray], of_mass: bool) -> None:
        """`phi`, from a value for each face of each piece."""
        case, parts = self.case, []
        for piece, flux in zip(case.mesh.pieces, fluxes, strict=True):
            for patch in (patch for patch in piece.mesh.patches if patch.type != "empty"):
                faces, rows = piece.mesh.patch_faces(patch)
                parts.append((piece.cell_range.partition, patch, rows, flux[faces]))
        on_patches = whole_patches(case, parts)

        def around(piece: Piece, field: Field) -> tuple[bytes, bytes]:
            lists = on_patches[piece.cell_range.partition]
            self._check_finite("phi", field, *lists.values())
            patches = {}
            for patch in piece.mesh.patches:
                condition = patch.type if patch.type in CONSTRAINT_TYPES else "calculated"
                patches[patch.name] = condition, lists.get(patch)
            size, kind = piece.mesh.partition_internal_faces, "surfaceScalarField"
            dimensions = _MASS_FLUX if of_mass else _VOLUME_FLUX
            return writer.around_new_field(kind, "phi", dimensions, size, patches, field.encoding)

        self._add("phi", "U", self._open("U"), self._in_face_order(fluxes), around)

    def _check_finite(self, name: str, field: Field, *arrays: np.ndarray) -> None:
        """In the file's own precision."""
        largest = np.finfo(field.encoding.scalar).max
        if not all(np.abs(values).max(initial=0) <= largest for values in arrays):
            raise InputError(self.case.path, f"the prediction of {name} is not finite")

    def _open(self, name: str) -> list[tuple[Piece, Field]]:
        case = self.case
        fields = list(case.files.open(name, self.source).items())
        for piece, field in fields:
            # A uniform field that states no widths shows none, so take them from the mesh.
            if field.encoding.binary and "arch" not in field.file.header and field.is_uniform:
                points = MeshFiles(piece.partition_in(case.layout), self.case.mesh.time).points
                field.encoding = replace(field.encoding, scalar=points.dtype.str)
        return fields

    def _in_face_order(self, fluxes: list[np.ndarray]) -> list[np.ndarray]:
        """For each piece, the values of its part of the partition's internal faces."""
        case, ranks = self.case, self.case.ranks
        rows, destinations = [np.empty((0, 3))], [np.empty(0, int)]
        for piece, flux in zip(case.mesh.pieces, fluxes, strict=True):
            mesh, partition = piece.mesh, piece.cell_range.partition
            if mesh.face_ids is not None:
                owned = np.flatnonzero(mesh.owner[: len(mesh.neighbour)] >= 0)
                ids = mesh.face_ids[owned]
                takers = ranges_of_partition(partition, ranks.size, case.partitions)
                stops = [taker.of(mesh.partition_internal_faces).stop for taker in takers]
                destinations.append(takers[0].rank + np.searchsorted(stops, ids, side="right"))
                rows.append(np.c_[np.full(len(owned), partition), ids, flux[owned]])
        arrived = ranks.route(np.concatenate(rows), np.concatenate(destinations))
        arrived = arrived[np.argsort(arrived[:, 1])]
        return [
            flux[: len(piece.mesh.neighbour)]
            if piece.mesh.face_ids is None
            else arrived[arrived[:, 0] == piece.cell_range.partition, 2]
            for piece, flux in zip(case.mesh.pieces, fluxes, strict=True)
        ]

    def _add(
        self,
        name: str,
        like: str,
        fields: list[tuple[Piece, Field]],
        rows: list[np.ndarray],
        around: Callable[[Piece, Field], tuple[bytes, bytes]],
    ) -> None:
        """Stage each piece's `rows` where the field `like` lies. `around` gives head and tail."""
        case, ranks = self.case, self.case.ranks
        for (piece, field), values in zip(fields, rows, strict=True):
            self._check_finite(name, field, values)
            encoded = writer.encode_rows(values, writer.item_of(values), field.encoding)
            _write(self.folder / f"{name}.{piece.cell_range.partition}.{ranks.rank}", encoded)
        ranks.barrier()

        blocks = []
        for piece, field in (pair for pair in fields if pair[0].cell_range.start == 0):
            index = piece.cell_range.partition
            head, tail = around(piece, field)
            head = head.removeprefix(PREDICTED_MARK).removeprefix(b"\xef\xbb\xbf")
            ranges = ranges_of_partition(index, ranks.size, case.partitions)
            parts: list[Part] = [head, *(self.folder / f"{name}.{index}.{s.rank}" for s in ranges)]
            partition = piece.partition_in(case.layout)
            store = store_for(partition, self.source, like)
            final = str(partition.path(self.target.name, name, store).relative_to(case.path))
            if field.file.path.suffix == ".gz":
                final += ".gz"
            staged = self.folder / f"{name}.{index}"
            if store.block is None:
                _write(staged, [PREDICTED_MARK, *parts, tail], zipped=final.endswith(".gz"))
            else:
                _write(staged, [*parts, tail])
            blocks.append((final, store.block, staged, field.encoding))
        everywhere = [block for of_rank in ranks.gather_all(blocks) for block in of_rank]
        self.files |= ranks.on_root(lambda: _collate(name, everywhere))


def _collate(name: str, blocks: list[tuple[str, int | None, Path, Encoding]]) -> dict[str, Path]:
    """Join the partitions that share a collated file."""
    files: dict[str, Path] = {}
    collated: dict[str, list[Part]] = {}
    for final, block, staged, encoding in blocks:
        files.setdefault(final, staged if block is None else staged.with_name(f"{staged.name}.all"))
        if block is not None:
            header = writer.header(COLLATED, name, replace(encoding, binary=True))
            opening = b"\n// processor%d\n\n%d\n(" % (block, staged.stat().st_size)
            collated.setdefault(final, [PREDICTED_MARK, header]).extend([opening, staged, b")\n"])
    for final, parts in collated.items():
        _write(files[final], parts, zipped=final.endswith(".gz"))
    return files


def _write(path: Path, parts: Iterable[Part], zipped: bool = False) -> None:
    with path.open("wb") as raw, gzip.GzipFile("", "wb", 4, raw, 0) if zipped else raw as stream:
        for part in parts:
            if isinstance(part, Path):
                with part.open("rb") as source:
                    shutil.copyfileobj(source, stream, 2**22)
                part.unlink()
            else:
                stream.write(part)
