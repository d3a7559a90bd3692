"""This rank's cells of an OpenFOAM mesh. Cases that have the same mesh share one `FoamMesh`."""

import hashlib
from functools import cached_property

import numpy as np

from adapters.case import Boundary, RankMesh
from adapters.foam.reading.faces import FaceOrder
from adapters.foam.reading.pieces import Piece, join, read_pieces
from adapters.fv import FvMesh
from adapters.geometry import Grid, grid_of
from adapters.parallel import Ranks, cell_numbers
from openfoam_io import Faces, Layout, MeshFiles, Patch, Time

# The patches on the two sides of a mesh that is one cell thick.
_SIDES = ("empty", "wedge")


class FoamMesh(RankMesh):
    """This rank's cells of the mesh of `layout` at `time`. `RankMesh` documents what it declares.

    Making one is collective, and so are its properties unless they say otherwise. `poly_patches`
    are the patches in the boundary file of the first piece, including those between processors.
    """

    def __init__(self, layout: Layout, ranks: Ranks, time: Time) -> None:
        self._layout, self.ranks, self.time = layout, ranks, time
        self.pieces = pieces = read_pieces(layout, ranks, time)
        self.poly_patches = pieces[0].mesh.patches
        self.centres = join([piece.mesh.geometry[0] for piece in pieces])
        self.volumes = join([piece.mesh.geometry[1] for piece in pieces])
        recorded = [piece.recorded_ids for piece in pieces if piece.recorded_ids is not None]
        ids = join(recorded) if len(recorded) == len(pieces) else None
        self.cell_ids = cell_numbers(ids, len(self.volumes), ranks)
        self.flat_axis = self._find_flat_axis()

    @cached_property
    def patches(self) -> list[Boundary]:
        boundaries = []
        for name, parts in self.parts_by_patch.items():
            faces, cells, kind = [], [], parts[0][1].type
            for piece, patch in parts:
                numbers = piece.mesh.patch_faces(patch)[0]
                # The sides of a 2-D mesh have all its points anyway.
                faces.append(piece.mesh.faces.select(numbers, keep_points=kind in _SIDES))
                cells.append(piece.cells_at(numbers))
            boundaries.append(Boundary(name, kind, Faces.join(faces), join(cells)))
        return boundaries

    @cached_property
    def grid(self) -> Grid:
        return Grid.join([grid_of(piece.mesh) for piece in self.pieces])

    @property
    def points(self) -> np.ndarray:
        return join([piece.mesh.faces.points for piece in self.pieces])

    @cached_property
    def face_order(self) -> FaceOrder:
        """Where the faces of the pieces lie among those of `fv`."""
        return FaceOrder(self.pieces, self.ranks, self._layout.root)

    @cached_property
    def fv(self) -> FvMesh:
        """The mesh as the arrays that finite-volume operations take."""
        return self.face_order.fv_mesh(self.centres, self.volumes)

    @cached_property
    def zones(self) -> dict[str, np.ndarray]:  # type: ignore[override]
        zones: dict[str, np.ndarray] = {}
        for piece in self.pieces:
            files = MeshFiles(piece.partition_in(self._layout), self.time)
            for name, cells in files.cell_zones(piece.mesh.partition_size).items():
                first, stop = piece.mesh.cells.start, piece.mesh.cells.stop
                inside = zones.setdefault(name, np.zeros(len(self.volumes), bool))
                inside[piece.rows][cells[(cells >= first) & (cells < stop)] - first] = True
        return zones

    @cached_property
    def patch_areas(self) -> dict[str, float]:
        """Each patch's area in m2 over all ranks. Empty and wedge patches are left out."""
        areas = {
            name: join([piece.polygons(patch).areas for piece, patch in parts]).sum()
            for name, parts in self.parts_by_patch.items()
            if parts[0][1].type not in _SIDES
        }
        return dict(zip(areas, self.ranks.sum(list(areas.values())).tolist(), strict=True))

    @cached_property
    def parts_by_patch(self) -> dict[str, list[tuple[Piece, Patch]]]:
        """Rank-local: each patch's parts here. Those of a cyclic include its processorCyclics."""
        parts: dict[str, list[tuple[Piece, Patch]]] = {}
        for piece in self.pieces:
            for patch in piece.mesh.patches:
                if not patch.is_processor:
                    parts.setdefault(patch.name, []).append((piece, patch))
                elif (cyclic := patch.entries.get("referPatch")) in parts:
                    parts[cyclic].append((piece, patch))
        return parts

    @cached_property
    def connectivity(self) -> str:
        """Rank-local: the same for meshes whose cells are joined alike, wherever they lie."""
        digest = hashlib.sha256()
        for piece in self.pieces:
            for labels in (piece.mesh.owner, piece.mesh.neighbour):
                digest.update(np.ascontiguousarray(labels).data)
        return f"m{digest.hexdigest()[:11]}"

    def _find_flat_axis(self) -> int | None:
        across = np.zeros(3)
        for piece in self.pieces:
            for patch in (patch for patch in piece.mesh.patches if patch.type in _SIDES):
                # A few faces suffice, since all have nearly the same normal.
                few = piece.mesh.faces.select(piece.mesh.patch_faces(patch)[0][:16])
                across += np.abs(few.geometry[1]).sum(axis=0)
        across = self.ranks.sum(across)
        return int(across.argmax()) if across.any() else None
