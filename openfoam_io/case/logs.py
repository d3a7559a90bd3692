"""What the log of an OpenFOAM program says about its run."""

import math
import re
import signal
from collections.abc import Sequence
from pathlib import Path

from openfoam_io.case.criteria import RunTimeControl
from openfoam_io.case.layout import Time

_RESIDUAL = re.compile(r"Solving for (\S+), Initial residual = ([-+.\de]+|-?nan|-?inf),")
# Inner loops and function objects also say "converged in", but never in these words.
_MET_RESIDUAL_CONTROL = re.compile(r"^\w+ solution converged in (\S+) iterations", re.MULTILINE)
_SATISFIED = re.compile(
    r"^runTimeControl (?P<control>\S+) output:\n"
    r"(?:(?!runTimeControl |Time = ).*\n)*?"
    r"(?P<conditions>(?: +\w+: \S+ condition satisfied\n)+)"
    r" +(?:Setting trigger (?P<trigger>-?\d+)|Stopping calculation)",
    re.MULTILINE,
)
# Each signal in words, and the name of OpenFOAM's handler for it, which a stack trace shows.
_SIGNALS = {
    signal.SIGFPE: ("a floating point exception", "sigFpe::sigHandler"),
    signal.SIGSEGV: ("a segmentation fault", "sigSegv::sigHandler"),
    signal.SIGKILL: ("a kill signal, as when memory runs out", "signal 9 (Killed)"),
}
# The bytes at either end of a log that are enough to tell how its run began or ended.
LOG_END = 2**18


def log_files(root: Path) -> list[Path]:
    """The files of a case that are named like logs, the latest first."""
    paths = (path for pattern in ("log*", "*.log", "*.out") for path in root.glob(pattern))
    return sorted(filter(Path.is_file, paths), key=lambda path: -path.stat().st_mtime)


def log_tail(path: Path) -> bytes:
    """The end of a log, which may be far too long to read whole."""
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - LOG_END, 0))
        return stream.read()


def met_residual_control(root: Path, time: Time) -> bool:
    """Whether a log of the case in `root` says that the run converged at this time."""
    tails = (log_tail(path).decode(errors="replace") for path in log_files(root))
    return any(time.name in _MET_RESIDUAL_CONTROL.findall(tail) for tail in tails)


class Log:
    """The text of a log, split into `steps`: one for each iteration or time step."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.steps = re.split(r"^Time = ", text, flags=re.MULTILINE)[1:]
        # For each iteration, the first initial residual of each field.
        self.residuals: dict[str, list[float]] = {}
        self._has_nan = False
        for step in self.steps:
            for name, word in dict(reversed(_RESIDUAL.findall(step))).items():
                if math.isfinite(value := float(word)):
                    self.residuals.setdefault(name, []).append(value)
                else:
                    self._has_nan = True

    def execution_times(self) -> list[float]:
        """The processor time in seconds since the start, after each step."""
        return [float(x) for x in re.findall(r"^ExecutionTime = (\S+)", self.text, re.MULTILINE)]

    def is_converged(self, controls: Sequence[RunTimeControl]) -> bool:
        """Whether the case's criteria ended the run.

        A time limit counts where a criterion started it, as when a case goes on to take a mean.
        """
        if self.steps and _MET_RESIDUAL_CONTROL.search(self.steps[-1]):
            return True
        by_name = {control.name: control for control in controls}
        # The trigger that stands, if convergence set it.
        trigger: int | None = None
        steps = (step for step in self.steps if "satisfied" in step)
        for event in (event for step in steps for event in _SATISFIED.finditer(step)):
            if (control := by_name.get(event["control"])) is None:
                continue
            satisfied = re.findall(r"(\w+): (\S+) condition", event["conditions"])
            converged = any(name in control.converging for _, name in satisfied)
            if trigger is not None and control.waits_for is not None:
                has_only_waited = all(kind == "maxDuration" for kind, _ in satisfied)
                converged |= has_only_waited and control.waits_for <= trigger
            if event["trigger"] is None:
                return converged
            trigger = int(event["trigger"]) if converged else None
        return False

    def is_stopped(self) -> bool:
        """Whether a runTimeControl ended the run, for whatever reason."""
        return bool(self.steps) and "Stopping calculation" in self.steps[-1]

    def failure(self, status: int) -> str | None:
        """Why a program that ended with `status` failed, or None if it did not.

        The words are to follow "it failed with".
        """
        when = f" at time {self.steps[-1].split()[0]}" if self.steps and self.steps[-1] else ""
        if status == 0:
            return f"residuals that are not numbers{when}: it diverged" if self._has_nan else None
        if "FOAM FATAL" in self.text:
            return f"status {status}: {_one_line(self.text[self.text.find('FOAM FATAL') :])}"
        for number, (words, trace) in _SIGNALS.items():
            # A launcher or a shell passes a signal on as a status.
            if status in (-number, 128 + number) or trace in self.text:
                has_diverged = number == signal.SIGFPE and len(self.steps) > 1
                return f"{words}{when}: it diverged" if has_diverged else f"{words}{when}"
        return f"status {status}: {_one_line(self.text[-300:])}"


def _one_line(text: str) -> str:
    return " ".join(text[:3000].split())[:300]
