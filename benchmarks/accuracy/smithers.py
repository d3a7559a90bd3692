"""Our architectures against POD with radial basis functions, on data by other people.

    python benchmarks/accuracy/smithers.py --minutes 2

The three data sets are finite-element solutions from Smithers (mathLab, SISSA; MIT licence), whose
wheel this installs from PyPI. Of each, the first four fifths are for training and the rest are
scored, on the points of their meshes. `--minutes 0` leaves out the network.

The peer is SciPy's RBFInterpolator on all POD modes. For each field, cross-validation on the
training cases chooses its kernel, its width, and whether it takes the parameters' logarithms.
"""

import argparse
import time
import warnings
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
import pyvista
from peers import FOLDER, pip_install
from scipy.interpolate import RBFInterpolator

import adapters
import surrogate
from adapters.case import relative_errors

# Each field, with the number of its components, in the order in which a snapshot has them.
DATA_SETS = {"navier_stokes": {"U": 2, "p": 1}, "graetz": {"T": 1}, "elastic_block": {"D": 2}}
KERNELS = [
    *product(("thin_plate_spline", "cubic", "quintic"), [1]),
    *product(("gaussian", "multiquadric", "inverse_multiquadric"), (0.1, 0.3, 1, 3, 10, 30)),
]
FOLDS = 5

Errors = dict[str, float]


def meshes_of(folder: Path, components: dict[str, int]) -> list[pyvista.PolyData]:
    """A mesh for each snapshot, with its fields on the points and its parameters as field data."""
    parameters, snapshots = np.load(folder / "params.npy"), np.load(folder / "snapshots.npy")
    triangles, positions = np.load(folder / "triangles.npy"), np.load(folder / "coords.npy").T
    # Where the mesh moves, its points are stored for each snapshot.
    moved = np.load(path) if (path := folder / "points.npy").exists() else None
    meshes = []
    for number, snapshot in enumerate(snapshots):
        points = np.pad(positions if moved is None else moved[number], ((0, 0), (0, 1)))
        mesh = pyvista.PolyData.from_regular_faces(points, triangles.astype(int))
        columns = iter(snapshot.reshape(-1, len(points)))
        for name, count in components.items():
            values = [next(columns) for _ in range(count)]
            mesh.point_data[name] = np.c_[*values, 0 * values[0]] if count > 1 else values[0]
        for index, value in enumerate(parameters[number]):
            mesh.field_data[f"mu{index}"] = [value]
        meshes.append(mesh)
    return meshes


def ours(training: list, unseen: list, **options: object) -> Errors:
    """The mean errors of a model with default settings."""
    model = surrogate.train(training, **options)
    scores = [model.score(adapters.open_case(mesh), force=True).errors for mesh in unseen]
    return {name: fmean(errors[name] for errors in scores) for name in model.fields}


def pod_rbf(training: list, unseen: list) -> Errors:
    """The mean errors of the peer, measured as ours are."""
    count, errors = len(training), {}
    raw = np.array([[x[0] for x in mesh.field_data.values()] for mesh in training + unseen])
    scalings = [raw, np.where(raw[:count].min(axis=0) > 0, np.log(np.abs(raw)), raw)]
    scalings = [(x - x[:count].min(axis=0)) / np.ptp(x[:count], axis=0) for x in scalings]
    for name in training[0].point_data:
        snapshots = np.array([mesh.point_data[name].ravel() for mesh in training])
        modes = np.linalg.svd(snapshots, full_matrices=False)[2]
        amplitudes = snapshots @ modes.T
        candidates = [(x, *kernel) for x in scalings for kernel in KERNELS]
        misses = [_cross_validated(x[:count], amplitudes, *rest) for x, *rest in candidates]
        x, kernel, width = candidates[int(np.nanargmin(misses))]
        fitted = RBFInterpolator(x[:count], amplitudes, kernel=kernel, epsilon=width)
        errors[name] = fmean(
            relative_errors({name: values.reshape(solved.shape)}, {name: solved}, adapters.Ranks())[
                name
            ]
            for values, mesh in zip(fitted(x[count:]) @ modes, unseen, strict=True)
            for solved in [np.asarray(mesh.point_data[name])]
        )
    return errors


def _cross_validated(x: np.ndarray, y: np.ndarray, kernel: str, width: float) -> float:
    errors = []
    for fold in range(FOLDS):
        out = np.arange(len(x)) % FOLDS == fold
        try:
            with warnings.catch_warnings(action="ignore"):
                fitted = RBFInterpolator(x[~out], y[~out], kernel=kernel, epsilon=width)
        except (np.linalg.LinAlgError, ValueError):
            # The matrix is singular, or the polynomial has more terms than there are cases.
            return np.inf
        errors += [
            *np.linalg.norm(fitted(x[out]) - y[out], axis=1) / np.linalg.norm(y[out], axis=1)
        ]
    return fmean(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=float, default=2, help="for each network")
    parser.add_argument("--peers", type=Path, default=FOLDER, help="where the wheel is installed")
    parser.add_argument("--only", choices=DATA_SETS, help="one data set")
    arguments = parser.parse_args()
    wheel = pip_install(arguments.peers / "smithers", "smithers==0.0.1")

    print(f"{'data set':15}{'method':15}{'seconds':>8}  mean relative L2 errors")
    for name in [arguments.only] if arguments.only else DATA_SETS:
        meshes = meshes_of(wheel / "smithers/dataset/datasets" / name, DATA_SETS[name])
        training, unseen = meshes[: len(meshes) * 4 // 5], meshes[len(meshes) * 4 // 5 :]
        methods = {
            "POD + RBF": (pod_rbf, {}),
            "interpolation": (ours, {"architecture": "interpolation"}),
        }
        if arguments.minutes:
            methods["transolver++"] = (ours, {"minutes": arguments.minutes})
        for method, (run, options) in methods.items():
            started = time.monotonic()
            errors = run(training, unseen, **options)
            listed = ", ".join(f"{field} {error:.2e}" for field, error in errors.items())
            print(f"{name:15}{method:15}{time.monotonic() - started:8.0f}  {listed}", flush=True)


if __name__ == "__main__":
    main()
