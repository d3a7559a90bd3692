"""What `sweep` and `accelerate` save in wall time, against the solver alone on the same cores.

Each is timed as a whole process. Run it on a quiet machine with OpenFOAM's environment active:

    python benchmarks/driving.py sweep runs/sweep
    python benchmarks/driving.py accelerate runs/wake --model wake.model
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

import numpy as np
from wake_rollout import frequency

import adapters
import surrogate

EXAMPLES = Path(__file__).parent.parent / "examples"
VARIED = ("design:angle=0:7", "design:speed=20:45", "design:refinement=2.4")
INTERVAL, DEVELOPED, FRAMES = 0.75, 80, 300


def timed(*words: object) -> tuple[str, float]:
    started = time.perf_counter()
    printed = subprocess.check_output(list(map(str, words)), text=True)
    return printed, time.perf_counter() - started


def command(*words: object) -> tuple[dict, float]:
    printed, seconds = timed(sys.executable, "-m", "surrogate", *words, "--json")
    return json.loads(printed), seconds


def sweep(folder: Path, _: Path) -> None:
    words = ["sweep", EXAMPLES / "airfoil" / "template", "-n", 30, "--seed", 2]
    words += [word for entry in VARIED for word in ("--vary", f"system/{entry}")]
    ours, seconds = command(*words, "-o", folder / "warm")
    starts = dict(Counter(row.get("source", row["start"]) for row in ours["cases"]))
    print(f"ours: {seconds:.0f} s, with {ours['training_seconds']:.0f} s of training; {starts}")
    cold, cold_seconds = command(*words, "-o", folder / "cold", "--cold")
    each = [row["seconds"] for row in cold["cases"]]
    print(f"cold: {cold_seconds:.0f} s; a case {median(each):.0f} s, at least {min(each):.0f} s")
    print(f"ours takes {seconds / cold_seconds:.0%} of the cold time")
    for name in ("total", "drag_coefficient", "lift_coefficient"):
        a, b = (np.c_[[row["forces"][name] for row in run["cases"]]] for run in (ours, cold))
        gaps = np.linalg.norm(a - b, axis=1) / np.linalg.norm(b, axis=1)
        print(f"force, {name}: median difference {np.median(gaps):.2%}, largest {gaps.max():.2%}")


def accelerate(folder: Path, model: Path) -> None:
    options = ("-n", 1, "--seed", 2, "--set", f"frames={DEVELOPED}")
    timed(sys.executable, EXAMPLES / "make_family.py", "wake", folder, *options)
    case, until = folder / "wake00", (DEVELOPED + FRAMES) * INTERVAL
    found, seconds = command("accelerate", model, case, "-o", folder / "out", "--until", until)
    plain = shutil.copytree(case, folder / "plain")
    with (plain / "system" / "controlDict").open("a") as controls:
        controls.write(f"\nendTime {until};\n")
    alone = timed("pimpleFoam", "-case", plain)[1]
    counts = f"{found['predicted']} frames predicted, {found['solved']} solved"
    print(f"{seconds:.1f} s against {alone:.1f} s: {alone / seconds:.2f}x; {counts}")

    with open(found["csv"]) as stream:
        rows = list(csv.DictReader(stream))
    times, solved = [float(row["time"]) for row in rows], adapters.open_case(plain)
    ours = np.array([[float(row[f"forces.total.{axis}"]) for axis in "xy"] for row in rows])
    theirs = np.array([adapters.summarise(solved, t)["forces"]["total"][:2] for t in times])
    shedding, exact = (frequency(times, forces[:, 1]) for forces in (ours, theirs))
    reynolds = 1 / solved.conditions([]).numbers["transportProperties.nu"]
    print(f"Re {reynolds:.0f}, {exact * FRAMES * INTERVAL:.0f} periods")
    print(f"mean drag {ours[:, 0].mean() / theirs[:, 0].mean() - 1:+.2%}")
    print(f"shedding frequency {shedding / exact - 1:+.2%}")
    print(f"the model's training took {surrogate.load(model).training['seconds']:.0f} s")


def main() -> None:
    parts = {"sweep": sweep, "accelerate": accelerate}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path, help="a new one")
    demo = Path(surrogate.__file__).parent / "demo_data" / "wake.model"
    parser.add_argument("--model", type=Path, default=demo, help="default: the demo's")
    options = parser.parse_args()
    options.folder.mkdir(parents=True)
    parts[options.part](options.folder, options.model)


if __name__ == "__main__":
    main()
