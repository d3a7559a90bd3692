"""Values for processor patches, which hold the cell values of the partition across them."""

import numpy as np

from adapters.foam.reading.case import FoamCase
from adapters.parallel import ranges_of_partition
from openfoam_io import Patch

# By partition, then by patch.
PatchValues = dict[int, dict[Patch, np.ndarray]]


def processor_values(case: FoamCase, values: np.ndarray) -> PatchValues:
    """Collective: cell `values` on the processor patches of partitions that start here."""
    order, parts, start = case.mesh.face_order, [], 0
    across = order.halo.exchange(values[order.halo.cells])
    for piece, halo_faces in zip(order.pieces, order.halo_faces, strict=True):
        for patch in (p for p in piece.mesh.patches if p.type in ("processor", "processorCyclic")):
            faces, rows = piece.mesh.patch_faces(patch)
            on_patch = across[start + np.searchsorted(halo_faces, faces)]
            parts.append((piece.cell_range.partition, patch, rows, on_patch))
        start += len(halo_faces)
    return whole_patches(case, parts)


def whole_patches(
    case: FoamCase, parts: list[tuple[int, Patch, np.ndarray, np.ndarray]]
) -> PatchValues:
    """Collective: join (partition, patch, rows, values) on the rank that has the first cell."""
    ranks, pieces = case.ranks, case.mesh.pieces
    outgoing: list[list] = [[] for _ in range(ranks.size)]
    for partition, patch, rows, values in parts:
        first = ranges_of_partition(partition, ranks.size, case.partitions)[0]
        outgoing[first.rank].append((partition, patch.name, rows, values))
    joined: PatchValues = {piece.cell_range.partition: {} for piece in pieces}
    patches = {(p.cell_range.partition, q.name): q for p in pieces for q in p.mesh.patches}
    for partition, name, rows, values in ranks.exchange(outgoing):
        patch = patches[partition, name]
        whole = joined[partition].setdefault(patch, np.empty((patch.size, *values.shape[1:])))
        whole[rows] = values
    return joined
