"""Mesh and solve a family of example cases. Run it with OpenFOAM's environment active.

step       A backward-facing step (k-epsilon): step height, roof angle, speed.
airfoil    An airfoil in a free stream (Spalart-Allmaras): thickness, camber, angle, speed.
pod        An ellipsoid on a floor, in 3-D on two ranks (k-epsilon): three sizes and the speed.
car        A car-like body above a moving road, in 3-D (k-omega SST): ten numbers of its shape.
cavity     Air between a hot and a cold wall, by buoyantSimpleFoam: width and temperature.
mixer      A rotor in a baffled tank, in a rotating frame (MRF): the speed.
obstacles  A laminar channel with one to three free-form obstacles, which no few numbers describe.
wake       Vortex shedding from a square, by pimpleFoam: Reynolds numbers 70 to 170.

    python examples/make_family.py step runs/train -n 40
    python examples/make_family.py wake runs/unseen -n 3 --seed 2 --set frames=280
    python examples/make_family.py car runs/fine -n 3 --set fineness=1.8
"""

import argparse
from pathlib import Path

from scipy.stats import qmc

import surrogate

RANGES = {
    "step": {"stepHeight": (0.015, 0.035), "roofAngle": (-1.5, 2.5), "inletSpeed": (10.0, 25.0)},
    "airfoil": {
        "thickness": (0.09, 0.16),
        "camber": (0.0, 0.04),
        "angle": (0.0, 7.0),
        "speed": (20.0, 45.0),
    },
    "pod": {
        "length": (0.8, 1.2),
        "width": (0.35, 0.5),
        "height": (0.15, 0.25),
        "inletSpeed": (15.0, 35.0),
    },
    "car": {
        "width": (0.34, 0.42),
        "height": (0.24, 0.3),
        "nose": (0.14, 0.24),
        "bonnet": (0.62, 0.85),
        "windscreen": (0.28, 0.4),
        "slant": (0.06, 0.26),
        "roofEnd": (0.5, 0.68),
        "boatTail": (0.04, 0.22),
        "diffuser": (0.0, 0.03),
        "tumblehome": (0.05, 0.25),
    },
    "cavity": {"width": (0.07, 0.1), "hotWall": (305.0, 335.0)},
    "mixer": {"omega": (30.0, 120.0)},
    "obstacles": {"seed": (0.0, 1.0)},
    "wake": {"nu": (1 / 170, 1 / 70)},
}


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
    parser.add_argument("--jobs", type=int, help="cases side by side; default: fill the cores")
    parser.add_argument("--mesh-only", action="store_true", help="do not run the solver")
    options = parser.parse_args()

    ranges = RANGES[options.family]
    fixed = {name: float(value) for name, value in (item.split("=") for item in options.set)}
    low, high = zip(*ranges.values(), strict=True)
    rows = qmc.scale(qmc.Halton(len(ranges), seed=options.seed).random(options.n), low, high)

    designs = {
        f"{options.family}{number:02}": {
            f"system/design:{name}": float(f"{value:.5g}")
            for name, value in (dict(zip(ranges, row, strict=True)) | fixed).items()
        }
        for number, row in enumerate(rows)
    }
    template = Path(__file__).parent / options.family / "template"
    settings = {"jobs": options.jobs, "mesh_only": options.mesh_only, "progress": print}
    # Without a table or a model, the folder holds nothing but the cases.
    report = surrogate.sweep(template, options.folder, designs, cold=True, table=False, **settings)
    if any("error" in row for row in report["cases"]):
        raise SystemExit("some cases failed")


if __name__ == "__main__":
    main()
