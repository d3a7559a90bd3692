"""The example families as the benchmarks use them: making their cases, and training on those."""

import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

MAKE_FAMILY = Path(__file__).parents[2] / "examples" / "make_family.py"
# Training cases, and minutes of training.
FAMILIES = {
    "step": (30, 10),
    "airfoil": (30, 10),
    "pod": (30, 15),
    "cavity": (12, 2),
    "mixer": (10, 2),
    "car": (40, 30),
}
# Unseen cases, and their seed. Seed 2 of the airfoil has informed the scaling, so cannot judge it.
_UNSEEN = {"airfoil": (6, 3), "car": (10, 2)}


def command(*words: object, ranks: int = 1) -> str:
    """Run Python with these arguments, and return what it prints."""
    launcher = [Path(sysconfig.get_path("scripts"), "mpiexec"), "-n", ranks] if ranks > 1 else []
    words = (*launcher, sys.executable, *words)
    return subprocess.check_output(list(map(str, words)), text=True)


def cases_in(folder: Path, family: str, *options: object) -> list[Path]:
    """The cases of a folder. If it does not exist, make_family.py fills it, with these options."""
    if not folder.exists():
        command(MAKE_FAMILY, family, folder, *options)
    return sorted(folder.glob(f"{family}*/"))


def training_cases(folder: Path, family: str) -> list[Path]:
    return cases_in(folder, family, "-n", FAMILIES[family][0])


def unseen_cases(folder: Path, family: str, *options: object) -> list[Path]:
    count, seed = _UNSEEN.get(family, (6, 2))
    return cases_in(folder, family, "-n", count, "--seed", seed, *options)


def train(cases: Sequence[Path], model: Path, minutes: float, ranks: int, *options: object) -> None:
    """Write `model`, with default settings but for the `options`."""
    options = ("-o", model, "--minutes", minutes, *options)
    command("-m", "surrogate", "train", *cases, *options, ranks=ranks)


def drag_of(summary: dict[str, Any]) -> float | None:
    """The drag coefficient in a flow's summary. A closed flow has none."""
    return summary["forces"]["drag_coefficient"]
