"""Mesh and solve a family of example cases. Run it with OpenFOAM's environment active.

step  Turbulent flow over a backward-facing step, by simpleFoam with k-epsilon. The step height, the
      angle of the roof and the inlet speed vary, and the cell count follows the step height.
wake  Vortex shedding from a square, from start-up, by pimpleFoam. The Reynolds number varies from
      70 to 170.

    python examples/make_family.py step runs/train -n 40
    python examples/make_family.py wake runs/unseen -n 3 --seed 2 --set frames=280
"""

import argparse
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scipy.stats import qmc

RANGES = {
    "step": {"stepHeight": (0.015, 0.035), "roofAngle": (-1.5, 2.5), "inletSpeed": (10.0, 25.0)},
    "wake": {"nu": (1 / 170, 1 / 70)},
}
PROGRAMS = {"step": ["blockMesh", "simpleFoam"], "wake": ["blockMesh", "setFields", "pimpleFoam"]}


def make_case(family: str, folder: Path, design: dict[str, float], solve: bool) -> None:
    shutil.copytree(Path(__file__).parent / family / "template", folder)
    usual = re.findall(r"^(\w+) +(\S+);", (folder / "system" / "design").read_text(), re.MULTILINE)
    lines = (f"{name} {design.get(name, float(value)):.5g};\n" for name, value in usual)
    (folder / "system" / "design").write_text("".join(lines))
    for program in PROGRAMS[family][: None if solve else -1]:
        with (folder / f"log.{program}").open("w") as log:
            subprocess.run([program], cwd=folder, stdout=log, stderr=log, check=True)
    print(folder, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("family", choices=RANGES)
    parser.add_argument("folder", type=Path, help="where the cases go")
    parser.add_argument("-n", type=int, default=40, help="how many cases")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other designs")
    parser.add_argument(
        "--set", nargs="+", default=[], metavar="NAME=VALUE", help="see system/design"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="cases side by side")
    parser.add_argument("--mesh-only", action="store_true", help="do not run the solver")
    options = parser.parse_args()

    ranges = RANGES[options.family]
    fixed = {name: float(value) for name, value in (item.split("=") for item in options.set)}
    low, high = zip(*ranges.values(), strict=True)
    rows = qmc.scale(qmc.Halton(len(ranges), seed=options.seed).random(options.n), low, high)

    def make(number: int) -> None:
        design = dict(zip(ranges, rows[number], strict=True)) | fixed
        folder = options.folder / f"{options.family}{number:02}"
        make_case(options.family, folder, design, solve=not options.mesh_only)

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(make, range(options.n)))


if __name__ == "__main__":
    main()
