"""Reading this rank's cells from the partitions of an OpenFOAM case."""

import os
from dataclasses import dataclass

import numpy as np

from adapters.parallel.partitioning import CellRange, ranges_of_partition, ranges_of_rank
from adapters.parallel.ranks import Ranks
from openfoam_io import InputError, Layout, Mesh, MeshFiles, Partition, Patch


@dataclass(frozen=True, eq=False)
class Piece:
    """This rank's cells of one partition. `rows` is their place among all of the rank's cells."""

    cell_range: CellRange
    mesh: Mesh
    rows: slice
    recorded_ids: np.ndarray | None

    @property
    def partition_rows(self) -> slice:
        return slice(self.mesh.cells.start, self.mesh.cells.stop)

    def partition_in(self, layout: Layout) -> Partition:
        """Where a case on this mesh keeps the piece's files."""
        return layout.partitions[self.cell_range.partition]

    def cells_at(self, faces: np.ndarray) -> np.ndarray:
        """The rank's cell at each face: its owner, or its neighbour if the owner lies elsewhere."""
        cells = self.mesh.owner[faces]
        cells[cells < 0] = self.mesh.neighbour[faces[cells < 0]]
        return cells + self.rows.start

    def beside(self, patch: Patch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A patch's faces here: their rows in the patch, their cells, and their area vectors."""
        faces, rows = self.mesh.patch_faces(patch)
        areas = self.mesh.faces.select(faces).geometry[1]
        return rows, self.mesh.owner[faces] + self.rows.start, areas


def read_pieces(layout: Layout, ranks: Ranks, time: float | None) -> list[Piece]:
    """Collective. Ranks that share a partition each scan a range of its faces, tell the ranks
    that own those faces' cells, and then read only their own faces and points."""
    count = len(layout.partitions)
    shares = ranges_of_rank(ranks.rank, ranks.size, count)
    shared = {
        share: MeshFiles(layout.partitions[share.partition], time)
        for share in shares
        if not share.is_whole
    }
    sizes, face_ids = _find_own_faces(shared, ranks, count) if count % ranks.size else ({}, {})

    pieces, start = [], 0
    for share in shares:
        partition = layout.partitions[share.partition]
        files = shared.pop(share, None) or MeshFiles(partition, time)
        if share.is_whole:
            mesh = files.read()
        else:
            size = sizes[share.partition]
            mesh = files.read_part(share.of(size), face_ids[share.partition], size)
        recorded = files.cell_addressing(mesh.partition_size) if layout.decomposed else None
        if recorded is not None:
            recorded = recorded[mesh.cells.start : mesh.cells.stop].astype(np.int64)
        pieces.append(Piece(share, mesh, slice(start, start + len(mesh.cells)), recorded))
        start += len(mesh.cells)
    return pieces


def _find_own_faces(
    shared: dict[CellRange, MeshFiles], ranks: Ranks, partitions: int
) -> tuple[dict[int, int], dict[int, np.ndarray]]:
    """The cell count of each shared partition, and the faces of this rank's cells in it."""
    ranks_on_node = ranks.on_this_node()[1]
    scanned, counts = {}, []
    for share, files in shared.items():
        _check_memory(files, ranks_on_node)
        faces = share.of(len(files.owner))
        scanned[share] = slice(faces.start, faces.stop)
        counts.append((share.partition, files.count_cells(scanned[share])))
    sizes = dict(sorted(pair for pairs in ranks.gather_all(counts) for pair in pairs))

    outgoing: list[list[tuple[int, np.ndarray]]] = [[] for _ in range(ranks.size)]
    for share, files in shared.items():
        takers = ranges_of_partition(share.partition, ranks.size, partitions)
        stops = [taker.of(sizes[share.partition]).stop for taker in takers]
        owners = np.searchsorted(stops, files.owner[scanned[share]], side="right")
        neighbours = np.searchsorted(stops, files.neighbour[scanned[share]], side="right")
        for index, taker in enumerate(takers):
            wanted = owners == index
            wanted[: len(neighbours)] |= neighbours == index
            face_ids = np.flatnonzero(wanted) + scanned[share].start
            outgoing[taker.rank].append((share.partition, face_ids))
    incoming = ranks.exchange(outgoing)
    return sizes, {
        share.partition: np.concatenate([ids for p, ids in incoming if p == share.partition])
        for share in shared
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
