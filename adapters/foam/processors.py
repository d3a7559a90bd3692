"""Values for processor patches, which hold the cell values of the partition across them."""

import numpy as np

from adapters.foam.case import FoamCase
from adapters.foam.links import cyclic_of
from adapters.foam.pieces import unit_vectors
from adapters.shares import shares_of_partition
from openfoam_io import Patch

# By partition, then by patch.
PatchValues = dict[int, dict[Patch, np.ndarray]]


def processor_values(case: FoamCase, values: np.ndarray) -> PatchValues:
    """Collective: for the partitions whose first cell is on this rank."""
    links = case.links
    across = links.swap(values[links.cells])
    pairs = zip(case.pieces, links.faces, strict=True)
    areas = np.concatenate([piece.mesh.faces.select(faces).geometry[1] for piece, faces in pairs])
    areas_across = links.swap(areas)

    parts = []
    for piece, linked, place in zip(case.pieces, links.faces, links.rows, strict=True):
        by_name = {patch.name: patch for patch in piece.mesh.patches}
        for patch in (p for p in piece.mesh.patches if p.type in ("processor", "processorCyclic")):
            rows = place.start + np.searchsorted(linked, piece.mesh.patch_faces(patch)[0])
            own = across[rows]
            if (cyclic := cyclic_of(patch, by_name)) and own.shape[1:] == (3,):
                own = _rotated(own, -areas_across[rows], areas[rows], cyclic)
            parts.append((piece.share.partition, patch, piece.mesh.patch_faces(patch)[1], own))
    return whole_patches(case, parts)


def whole_patches(
    case: FoamCase, parts: list[tuple[int, Patch, np.ndarray, np.ndarray]]
) -> PatchValues:
    """Collective: join (partition, patch, rows, values) on the rank that has the first cell."""
    ranks = case.ranks
    outgoing: list[list] = [[] for _ in range(ranks.size)]
    for partition, patch, rows, values in parts:
        first = shares_of_partition(partition, ranks.size, case.partitions)[0]
        outgoing[first.rank].append((partition, patch.name, rows, values))
    found: PatchValues = {piece.share.partition: {} for piece in case.pieces}
    patches = {(p.share.partition, own.name): own for p in case.pieces for own in p.mesh.patches}
    for partition, name, rows, values in ranks.exchange(outgoing):
        patch = patches[partition, name]
        found[partition].setdefault(patch, np.empty((patch.size, *values.shape[1:])))[rows] = values
    return found


def _rotated(vectors: np.ndarray, start: np.ndarray, end: np.ndarray, cyclic: Patch) -> np.ndarray:
    """Turn each vector about the cyclic's axis by the angle that takes `start` to `end`."""
    start, end = unit_vectors(start), unit_vectors(end)
    turn = np.cross(start, end)
    stated = cyclic.entries.get("rotationAxis")
    axis = unit_vectors(turn if stated is None else np.tile(np.array(stated, float), (len(end), 1)))

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.sum(a * b, axis=1, keepdims=True)

    angle = np.arctan2(dot(turn, axis), dot(start, end) - dot(start, axis) * dot(end, axis))
    along = axis * dot(vectors, axis)
    return along + (vectors - along) * np.cos(angle) + np.cross(axis, vectors) * np.sin(angle)
