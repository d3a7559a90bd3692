"""Measure a wake model over a long rollout: its bounds, its shedding frequency and its cost.

The cases need STEPS written times after shedding has developed. With `--cost`, each case is instead
continued, on a copy, by the solver and by `foam-surrogate predict`, both timed as whole processes.

    python benchmarks/wake_rollout.py wake.model runs/unseen/wake* [--cost]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import adapters
import surrogate

PROBE = (3.0, 0.0, 0.5)


def frequency(times: list[float], signal: list[float]) -> float:
    """From the first and last upward crossing of the mean."""
    t, y = np.array(times), np.array(signal) - np.mean(signal)
    up = np.flatnonzero((y[:-1] < 0) & (y[1:] >= 0))
    crossings = t[up] - y[up] * (t[up + 1] - t[up]) / (y[up + 1] - y[up])
    return (len(crossings) - 1) / (crossings[-1] - crossings[0])


def long_rollout(model_path: str, path: str, steps: int) -> str:
    case = adapters.open_case(path)
    probe = np.linalg.norm(case.centres - PROBE, axis=1).argmin()
    times, sways, speeds = [], [], []
    for frame in surrogate.load(model_path).rollout(case, steps, time=case.times[-steps - 1]):
        both = np.array([frame["U"], case.field("U", frame.time)])
        times.append(frame.time)
        sways.append(both[:, probe, 1])
        speeds.append(np.linalg.norm(both, axis=2).max(axis=1))
    ours, solver = (frequency(times, signal) for signal in np.transpose(sways))
    reynolds = 1 / case.conditions([]).numbers["transportProperties.nu"]
    top, solver_top = np.max(speeds, axis=0)
    return (
        f"Re {reynolds:.0f}: frequency {ours:.4f} against {solver:.4f} ({ours / solver - 1:+.2%}),"
        f" top speed {top:.3f} against {solver_top:.3f}, error at the end {frame.errors()['U']:.1%}"
    )


def cost(model_path: str, path: str, steps: int, solver_steps: int = 5) -> str:
    def seconds(*command: object) -> float:
        started = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return time.perf_counter() - started

    case = adapters.open_case(path)
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(path, Path(scratch, "case"))
        predict = ("-m", "surrogate", "predict", model_path, copy, "-o", scratch, "--steps", steps)
        ours = seconds(sys.executable, *predict) / steps
        end = case.times[-1] + solver_steps * (case.times[-1] - case.times[-2])
        with (copy / "system" / "controlDict").open("a") as controls:
            controls.write(f"\nendTime {end};\n")
        solver = seconds("pimpleFoam", "-case", copy) / solver_steps
    times = f"{ours:.4f} s a frame against {solver:.3f} s"
    return f"{case.cell_count:,} cells: {times}, {solver / ours:.0f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--cost", action="store_true")
    options = parser.parse_args()
    for path in options.cases:
        print((cost if options.cost else long_rollout)(options.model, path, options.steps))


if __name__ == "__main__":
    main()
