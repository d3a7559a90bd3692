"""Reading this rank's cells from the partitions of an OpenFOAM case."""

import os
from dataclasses import dataclass

import numpy as np

from adapters.parallel import CellRange, Ranks, ranges_of_partition, ranges_of_rank
from openfoam_io import Faces, InputError, Layout, Mesh, MeshFiles, Partition, Patch


@dataclass(frozen=True, eq=False)
class Piece:
    """This rank's cells of one partition: of a processor folder, or of the undecomposed mesh.

    `rows` is their place among all of the rank's cells. `recorded_ids` are their numbers in the
    undecomposed mesh, where cellProcAddressing records them. Methods are rank-local.
    """

    cell_range: CellRange
    mesh: Mesh
    rows: slice
    recorded_ids: np.ndarray | None

    @property
    def partition_rows(self) -> slice:
        """The place of these cells among all those of the partition."""
        return slice(self.mesh.cells.start, self.mesh.cells.stop)

    def partition_in(self, layout: Layout) -> Partition:
        """Where a case on this mesh keeps the piece's files."""
        return layout.partitions[self.cell_range.partition]

    def cells_at(self, faces: np.ndarray) -> np.ndarray:
        """The rank's cell at each face: its owner, or its neighbour if the owner lies elsewhere."""
        cells = self.mesh.owner[faces]
        cells[cells < 0] = self.mesh.neighbour[faces[cells < 0]]
        return cells + self.rows.start

    def polygons(self, patch: Patch) -> Faces:
        """A patch's faces here, with their points."""
        return self.mesh.faces.select(self.mesh.patch_faces(patch)[0])


def read_pieces(layout: Layout, ranks: Ranks, time: float | None) -> list[Piece]:
    """Collective: this rank's pieces of the mesh as it is at `time`.

    Ranks that share a partition each scan a range of its faces and tell the ranks that hold those
    faces' cells. Then each reads only the faces and points that it needs.
    """
    count = len(layout.partitions)
    cell_ranges = ranges_of_rank(ranks.rank, ranks.size, count)
    partial = [cell_range for cell_range in cell_ranges if not cell_range.is_whole]
    shared = {part: MeshFiles(layout.partitions[part.partition], time) for part in partial}
    sizes, face_ids = _distribute_faces(shared, ranks, count) if count % ranks.size else ({}, {})

    pieces, start = [], 0
    for cell_range in cell_ranges:
        partition = layout.partitions[cell_range.partition]
        files = shared.pop(cell_range, None) or MeshFiles(partition, time)
        if cell_range.is_whole:
            mesh = files.read()
        else:
            size = sizes[cell_range.partition]
            mesh = files.read_part(cell_range.of(size), face_ids[cell_range.partition], size)
        recorded = files.cell_addressing(mesh.partition_size) if layout.decomposed else None
        if recorded is not None:
            recorded = recorded[mesh.cells.start : mesh.cells.stop].astype(np.int64)
        pieces.append(Piece(cell_range, mesh, slice(start, start + len(mesh.cells)), recorded))
        start += len(mesh.cells)
    return pieces


def _distribute_faces(
    shared: dict[CellRange, MeshFiles], ranks: Ranks, partitions: int
) -> tuple[dict[int, int], dict[int, np.ndarray]]:
    """The cell count of each shared partition, and the faces of this rank's cells in it."""
    ranks_on_node = ranks.on_this_node()[1]
    scanned, counts = {}, []
    for cell_range, files in shared.items():
        _check_memory(files, ranks_on_node)
        faces = cell_range.of(len(files.owner))
        scanned[cell_range] = slice(faces.start, faces.stop)
        counts.append((cell_range.partition, files.count_cells(scanned[cell_range])))
    sizes = dict(sorted(pair for pairs in ranks.gather_all(counts) for pair in pairs))

    outgoing: list[list[tuple[int, np.ndarray]]] = [[] for _ in range(ranks.size)]
    for cell_range, files in shared.items():
        receivers = ranges_of_partition(cell_range.partition, ranks.size, partitions)
        stops = [receiver.of(sizes[cell_range.partition]).stop for receiver in receivers]
        owner_side = np.searchsorted(stops, files.owner[scanned[cell_range]], side="right")
        neighbour_side = np.searchsorted(stops, files.neighbour[scanned[cell_range]], side="right")
        for index, receiver in enumerate(receivers):
            wanted = owner_side == index
            wanted[: len(neighbour_side)] |= neighbour_side == index
            face_ids = np.flatnonzero(wanted) + scanned[cell_range].start
            outgoing[receiver.rank].append((cell_range.partition, face_ids))
    incoming = ranks.exchange(outgoing)
    return sizes, {
        partition: np.concatenate([ids for source, ids in incoming if source == partition])
        for partition in (cell_range.partition for cell_range in shared)
    }


def _check_memory(files: MeshFiles, ranks_on_node: int) -> None:
    needed = files.memory_to_parse() * ranks_on_node
    if needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        cause = (
            f"an ASCII or gzipped mesh is parsed whole by each rank that shares it, which needs"
            f" about {needed / 2**30:.0f} GiB on this node; run decomposePar for this many ranks"
        )
        raise InputError(files.path("faces"), cause)


def join(arrays: list[np.ndarray]) -> np.ndarray:
    """The pieces' arrays end to end, without a copy where there is only one."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
