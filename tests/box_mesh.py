"""A box of hexahedra as an `FvMesh`, made from arrays alone, for checks against analytic flows."""

import numpy as np

from adapters.fv.boundary_conditions import Kind
from adapters.fv.halo import Halo
from adapters.fv.mesh import FvMesh, FvPatch
from adapters.parallel.ranks import Ranks


def box(nx, ny, nz=1, grading=1.0, shear=0.0, periodic=False, walls=()):
    """The unit cube, with patches named x0, x1, y0 and so on. A single layer has no z patches.

    Cells grow along y by the power `grading`, and x moves by `shear` times y. With `periodic`, the
    two ends along x are joined through the halo.
    """
    shape = (nx, ny, nz)
    edges = [
        np.linspace(0, 1, n + 1) ** power for n, power in zip(shape, (1, grading, 1), strict=True)
    ]
    centres = np.stack(np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in edges), indexing="ij"), -1)
    widths = np.stack(np.meshgrid(*map(np.diff, edges), indexing="ij"), -1)
    centres, widths = centres.reshape(-1, 3), widths.reshape(-1, 3)
    numbers, volumes = np.arange(len(centres)).reshape(shape), widths.prod(axis=1)

    def faces(axis, layers, sign):
        cells, normal = numbers.take(layers, axis).ravel(), sign * np.eye(3)[axis]
        size = volumes[cells] / widths[cells, axis]
        return cells, centres[cells] + normal * widths[cells] / 2, size[:, None] * normal

    axes = range(3 if nz > 1 else 2)
    runs = [faces(axis, range(shape[axis] - 1), 1) for axis in axes]
    neighbour = np.concatenate([numbers.take(range(1, shape[a]), a).ravel() for a in axes])
    patches, start = [], 0
    for axis in axes:
        for end, layer, sign in ((0, 0, -1), (1, -1, 1)):
            runs.append(faces(axis, layer, sign))
            if axis or not periodic:
                name, stop = f"{'xyz'[axis]}{end}", start + len(runs[-1][0])
                patches.append(
                    FvPatch(name, "wall" if name in walls else "patch", slice(start, stop))
                )
                start = stop
    joined = numbers[[0, -1]].ravel() if periodic else np.empty(0, int)
    halo = Halo.pair(joined, (joined % (ny * nz)).astype(np.uint64), Ranks())
    owner, face_centres, areas = map(np.concatenate, zip(*runs, strict=True))
    skew = np.array([[1, 0, 0], [shear, 1, 0], [0, 0, 1]])
    areas = areas @ np.linalg.inv(skew).T
    return FvMesh(
        owner, neighbour, face_centres @ skew, areas, centres @ skew, volumes, halo, patches
    )


def conditions(cls, mesh, exact, **kinds):
    """Each patch's `Kind` by its name, fixed by default, with the boundary rows of `exact`."""
    per_face = np.zeros(len(mesh.boundary_cells), int)
    for patch in mesh.patches:
        per_face[patch.faces] = kinds.get(patch.name, Kind.FIXED_VALUE)
    return cls(mesh, per_face, exact[mesh.boundary_rows].copy(), per_face == Kind.FIXED_VALUE)
