"""Time every feature, by command and from Python, on 1 and 2 ranks, beside its peer.

Each timing is a fresh process. Run it on a quiet machine with OpenFOAM's environment active.
PhysicsNeMo needs an environment of its own:

    python -m venv peer && peer/bin/pip install nvidia-physicsnemo
    python benchmarks/speed/run.py runs/speed --peer-python peer/bin/python
"""

import argparse
import shutil
import sys
from functools import cache
from pathlib import Path

import cases
from timing import CORES, Timing, command, script, whole_process

import surrogate
from surrogate.networks.bcat.network import BcatConfig


def show(
    label: str, ours: Timing, other: Timing | None = None, name: str = "", note: str = ""
) -> None:
    line = f"{label:46} {ours.seconds:7.2f} s {ours.gigabytes:5.2f} GB"
    if other:
        ratio = other.seconds / ours.seconds
        line += f"  {ratio:5.2f}x {name} ({other.seconds:.2f} s, {other.gigabytes:.2f} GB)"
    print(line, note, flush=True)


@cache
def product_rate() -> float:
    return 2 * 2048**3 / script("networks.py", "ours", "product", 2048, 0).seconds


def share(operations: float, timing: Timing) -> str:
    return f"{operations / timing.seconds / product_rate():.0%} of the product rate"


def transolver_operations(width: int, points: int) -> float:
    """Of the products that we make for each point: the lift, and then four layers."""
    layer = 5 * width**2 + 2 * 32 * width + 32 * width + 8 * 32 * width
    return 2.0 * points * (2 * width * (7 + width) + 4 * layer)


def bcat_operations(c: BcatConfig) -> float:
    """Of ten frames after ten, without what the last layer need not do for the first nine."""
    per_token = [
        4 * c.width**2 + 3 * c.width * c.feed_forward + 2 * 256 * seen * c.width
        for seen in range(1, 20)
    ]
    spared = sum(per_token[:9]) - 9 * 2 * c.width**2
    ends = 19 * c.width * (256 + c.width) + 10 * 64 * c.decoder_channels * c.width
    return 2.0 * 256 * (c.layers * sum(per_token) - spared + ends)


def networks(_: Path, peer: str) -> None:
    print(f"products of 2048 x 2048: {product_rate() / 1e9:.0f} GFLOP/s on {CORES} threads")
    for width, points in ((256, 12_000), (64, 200_000), (256, 200_000), (256, 1_000_000)):
        work, label = ("predict", width, points), f"Transolver++, width {width}, {points:,} points"
        theirs = script("networks.py", "peer", *work, python=peer)
        ours = script("networks.py", "plain", *work)
        show(label, ours, theirs, "PhysicsNeMo", share(transolver_operations(width, points), ours))
        show("  with noise", script("networks.py", "noisy", *work), theirs, "PhysicsNeMo")
        if work == ("predict", 256, 200_000):
            compiled = script("networks.py", "compiled", *work, python=peer)
            show("  against torch.compile", ours, compiled, "PhysicsNeMo")
            show("  with --memory 0", script("networks.py", "frugal", *work))
    for width, points in ((64, 1024), (256, 12_000)):
        theirs = script("networks.py", "peer", "step", width, points, python=peer)
        ours = script("networks.py", "ours", "step", width, points)
        show(f"training step, width {width}, {points:,} points", ours, theirs, "PhysicsNeMo")


def rollouts(_: Path, __: str) -> None:
    ours = script("networks.py", "ours", "rollout", 0, 0)
    show("BCAT, published size, ten frames", ours, note=share(bcat_operations(BcatConfig()), ours))
    for label, work in (("Transolver++", ("predict", 256, 400_000)), ("BCAT", ("rollout", 0, 0))):
        one, two = (script("networks.py", "plain", *work, ranks=n, threads=n) for n in (1, 2))
        show(f"{label} on two ranks of one thread", two, one, "one rank")


def meshes(folder: Path) -> dict[str, Path]:
    cases.with_results(cases.step(folder / "tiny", 1, 0.25), folder / "tiny-results", 1)
    sizes = {"12k": (1, 1.31), "100k": (1, 3.76), "1M": (1, 11.9)}
    return {name: cases.step(folder / name, *size) for name, size in sizes.items()}


def files(folder: Path, _: str) -> None:
    small = meshes(folder)["12k"]
    kinds = {
        "hexahedra": cases.step(folder / "cube", 36, 2),
        "polyhedra": cases.step(folder / "split", 20, 1.52, polyhedral=True),
    }
    for kind, mesh in kinds.items():
        for form in ("binary", "ASCII"):
            case = cases.with_results(mesh, folder / f"{kind}-{form}", 1, form == "ASCII")
            ours, theirs = (script("calls.py", work, case) for work in ("read", "pyvista"))
            show(f"reading 1M {kind}, {form}", ours, theirs, "PyVista")
    for name, mesh in (("12k", small), ("1M", kinds["hexahedra"])):
        case, out = cases.with_results(mesh, folder / f"{name}-times", 10), folder / "out"
        theirs = whole_process("foamToVTK", cwd=case)
        shutil.rmtree(case / "VTK")
        for ranks in (1, 2):
            ours = command("convert", case, "-o", out / "all.pvd", ranks=ranks)
            show(f"convert, ten times of {name}, {ranks} rank(s)", ours, theirs, "foamToVTK")
            shutil.rmtree(out)
        show("  from Python", script("calls.py", "convert", case))


def commands(folder: Path, _: str) -> None:
    made = meshes(folder)
    show("--help", command("--help"))
    show("import torch", whole_process(sys.executable, "-c", "import torch"))
    # A model of the default size, whose weights do not matter. It smooths as much as any.
    model = surrogate.train([cases.DEMO / "step"], steps=1, base=None)
    model.residual, model.smooths = 0, True
    model.save(path := folder / "step.model")
    for name, case in made.items():
        works = {
            "info": (case,),
            "predict": (path, case, "-o", folder / "out", "--force"),
            "warm-start": (path, case, "--force"),
        }
        for work, words in works.items():
            inside = script("calls.py", work, case, *([] if work == "info" else [path]))
            for ranks in (1, 2):
                command("warm-start", case, "--undo") if work == "warm-start" else None
                note = f"from Python {inside.seconds:.2f} s" if ranks == 1 else ""
                show(
                    f"{work}, {name}, {ranks} rank(s)",
                    command(work, *words, ranks=ranks),
                    note=note,
                )
        command("warm-start", case, "--undo")
    # Copies of one case would be left out as repeats, unless a condition tells them apart.
    copies = [
        shutil.copytree(cases.DEMO / "step", folder / f"copy{n}", dirs_exist_ok=True)
        for n in range(16)
    ]
    (table := folder / "copies.csv").write_text(
        "case,Re\n" + "".join(f"copy{n},{n + 1}\n" for n in range(16))
    )
    wake = (cases.DEMO / "wake.model", cases.DEMO / "wake")
    for ranks in (1, 2):
        inside = script("calls.py", "rollout", *wake[::-1], ranks=ranks)
        whole = command("predict", *wake, "--steps", 100, "-o", folder / "out", ranks=ranks)
        show(
            f"100 frames of the wake, {ranks} rank(s)",
            whole,
            note=f"from Python {inside.seconds:.2f} s",
        )
        command("train", *copies, "--conditions", table, "-o", path, "--minutes", 0.2, ranks=ranks)
        steps = surrogate.load(path).training["steps"]
        print(f"train, 16 cases for 12 s, {ranks} rank(s): {steps} steps", flush=True)


def huge(folder: Path, _: str) -> None:
    show(
        "Transolver++, width 256, 10,000,000 points",
        script("networks.py", "plain", "predict", 256, 10**7),
    )
    case = cases.step(folder / "10M", 1, 37.6)
    unsmoothed = Path(__file__).parents[2] / "tests/data/step.format1.model"
    words = (unsmoothed, case, "-o", folder / "out", "--force")
    show("predict, 10M", command("predict", *words))


def main() -> None:
    parts = {part.__name__: part for part in (networks, rollouts, files, commands, huge)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="for the meshes, which are kept")
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.folder.absolute(), options.peer_python)


if __name__ == "__main__":
    main()
