"""Check and time foam-surrogate on a GPU. It fails if any result is wrong.

The networks are compared with the published equations in plain torch. Whole predictions and
training runs are compared with those of this machine's CPU. It needs neither VTK nor OpenFOAM.
With `--small` it also runs without a GPU, where its times mean nothing.

    python benchmarks/gpu/run.py
"""

import argparse
import sys
from pathlib import Path

import torch

# GPU nodes often have a checkout, and no installation.
sys.path.insert(0, str(Path(__file__).parents[2]))

import demo_cases
import inference

PARTS = {"transolver": inference.transolver, "bcat": inference.bcat, "cases": demo_cases.compare}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    if not (inference.IS_GPU or options.small):
        raise SystemExit("torch finds no GPU; --small checks the results on a CPU")
    name = torch.cuda.get_device_name() if inference.IS_GPU else "CPU"
    print(name, "with torch", torch.__version__)
    torch.manual_seed(0)
    wrong = [part for part in options.only if not PARTS[part](options.small)]
    raise SystemExit(f"some results are wrong: {', '.join(wrong)}" if wrong else 0)


if __name__ == "__main__":
    main()
