"""Mesh and solve a family of turbulent flows over a backward-facing step.

The step height, the angle of the roof and the inlet speed vary, and the cell count follows the
step height. Run it with OpenFOAM's environment active:

    python examples/step/make_cases.py runs/train -n 32
    python examples/step/make_cases.py runs/unseen -n 8 --seed 1
"""

import argparse
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scipy.stats import qmc

TEMPLATE = Path(__file__).parent / "template"
RANGES = {"stepHeight": (0.015, 0.035), "roofAngle": (-1.5, 2.5), "inletSpeed": (10.0, 25.0)}


def make_case(folder: Path, design: dict[str, float], solve: bool) -> None:
    shutil.copytree(TEMPLATE, folder)
    lines = [f"{name} {value:.5g};\n" for name, value in design.items()]
    (folder / "system" / "design").write_text("".join(lines))
    for program in ["blockMesh", "simpleFoam"] if solve else ["blockMesh"]:
        with (folder / f"log.{program}").open("w") as log:
            subprocess.run([program], cwd=folder, stdout=log, stderr=log, check=True)
    print(folder, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the cases go")
    parser.add_argument("-n", type=int, default=32, help="how many cases")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other designs")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="cases side by side")
    parser.add_argument("--mesh-only", action="store_true", help="do not run the solver")
    options = parser.parse_args()

    low, high = zip(*RANGES.values(), strict=True)
    rows = qmc.scale(qmc.Halton(len(RANGES), seed=options.seed).random(options.n), low, high)
    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [
            pool.submit(
                make_case,
                options.folder / f"step{number:02}",
                dict(zip(RANGES, row, strict=True)),
                solve=not options.mesh_only,
            )
            for number, row in enumerate(rows)
        ]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
