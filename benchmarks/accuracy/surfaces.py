"""How well a surface model predicts the drag of unseen bodies from their STL files alone.

    python examples/make_family.py car runs/train -n 40
    python examples/make_family.py car runs/unseen -n 12 --seed 1
    python benchmarks/accuracy/surfaces.py runs/train runs/unseen --minutes 10

It trains with `surface=True` and default settings, and compares with the solver's drag on each
unseen case, which is the mean where a run oscillates. The model predicts on the solver's own wall
faces, on the case's one STL in constant/triSurface, and on that STL after its triangles have been
cut at random, shuffled and wound either way. The pressure error is relative L2 on the solver's
faces, each of which takes the value of the STL's nearest face.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyvista
from scipy.spatial import KDTree
from scipy.stats import spearmanr

import adapters
import surrogate
from adapters.case import relative_errors
from adapters.geometry import as_faces
from surrogate.cli.output import table


def scrambled(source: Path, target: Path) -> Path:
    """The same shape, with half of its triangles cut in two where the neighbours are not."""
    random, mesh = np.random.default_rng(0), pyvista.read(source)
    triangles = mesh.points[mesh.regular_faces].astype(float)
    is_cut = random.random(len(triangles)) < 0.5
    a, b, c = triangles[is_cut].swapaxes(0, 1)
    cut = b + random.random((len(a), 1)) ** 3 * (c - b)
    triangles = np.r_[triangles[~is_cut], np.stack([a, b, cut], 1), np.stack([a, cut, c], 1)]
    is_turned = random.random(len(triangles)) < 0.5
    triangles[is_turned] = triangles[is_turned, ::-1]
    faces = as_faces(random.permutation(triangles))
    pyvista.PolyData.from_regular_faces(faces.points, faces.vertices.reshape(-1, 3)).save(target)
    return target


def measure(model: surrogate.Model, folder: Path, scratch: Path) -> tuple[float, bool, dict]:
    """The solver's drag coefficient, whether it is a mean, and each shape's drag and p error."""
    case = adapters.open_case(folder)
    solved, score = adapters.summarise(case), model.score(case)
    (stl,) = (folder / "constant" / "triSurface").glob("*.stl")
    predictions = {
        "solver's faces": score.prediction,
        "STL": model.predict(adapters.open_case(stl)),
        "STL, cut and rewound": model.predict(adapters.open_case(scrambled(stl, scratch))),
    }
    results = {}
    for name, prediction in predictions.items():
        nearest = KDTree(prediction.case.centres).query(score.prediction.case.centres)[1]
        errors = relative_errors({"p": prediction["p"][nearest]}, score.solved, case.ranks)
        results[name] = prediction.summary()["forces"]["drag_coefficient"], errors["p"]
    return solved["forces"]["drag_coefficient"], "averaged" in solved, results


def report(model: surrogate.Model, folders: list[Path]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        measured = [measure(model, folder, Path(scratch, "scrambled.stl")) for folder in folders]
    drags, oscillates, results = zip(*measured, strict=True)
    rows = [["from", "mean drag error", "worst", "converged runs", "oscillating runs"]]
    rows[0] += ["bias", "rank correlation", "pressure error"]
    for name in results[0]:
        predicted, pressure_errors = np.transpose([result[name] for result in results])
        errors = predicted / drags - 1
        groups = [np.abs(errors[np.equal(oscillates, kind)]) for kind in (False, True)]
        row = [name, f"{np.abs(errors).mean():.2%}", f"{np.abs(errors).max():.2%}"]
        row += [f"{group.mean():.2%} ({len(group)})" if len(group) else "-" for group in groups]
        row += [f"{errors.mean():+.2%}", f"{spearmanr(predicted, drags).statistic:.3f}"]
        rows.append([*row, f"{pressure_errors.mean():.2%}"])
    return f"{table(rows)}\nThe solver's Cd: {min(drags):.4f} to {max(drags):.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("train", type=Path, help="a folder of solved cases to learn from")
    parser.add_argument("unseen", type=Path, help="a folder of other solved cases")
    parser.add_argument("--minutes", type=float, default=10, help="of training")
    parser.add_argument("--save", type=Path, metavar="MODEL", help="keep the model in this file")
    options = parser.parse_args()

    train, unseen = (
        sorted(path.parent for path in folder.glob("*/system"))
        for folder in (options.train, options.unseen)
    )
    model = surrogate.train(train, surface=True, minutes=options.minutes)
    if options.save:
        model.save(options.save)
    print(f"{len(train)} training cases, {options.minutes:g} minutes; {len(unseen)} unseen cases")
    print(report(model, unseen))


if __name__ == "__main__":
    main()
