"""What a run cost, and what it saved against a cold one, as `evaluate` reports them."""

from typing import Any

import numpy as np

from adapters.foam.running.runs import Run
from openfoam_io.case.force_histories import unsettled

Record = dict[str, Any]


def run_record(run: Run, preparing: float, history: np.ndarray, direction: np.ndarray) -> Record:
    """`preparing` is the seconds that the start took, and `history` the force at each iteration."""
    record = vars(run) | {"total_seconds": round(preparing + run.seconds, 3), "settled": None}
    del record["elapsed"]
    if len(history) and not run.failure:
        count = int(np.flatnonzero(np.r_[True, unsettled(history, direction)])[-1]) + 1
        seconds = preparing + [*run.elapsed, run.seconds][min(count - 1, len(run.elapsed))]
        record["settled"] = {"iterations": count, "total_seconds": round(seconds, 3)}
        record["drag"] = (history[:, 1:] @ direction / np.linalg.norm(direction)).tolist()
        record["force"] = history[-1, 1:].tolist()
    return record


def with_savings(run: Record, cold: Record) -> Record:
    """After a run that does not give the cold one's answer, that is still to be paid for."""
    is_wasted = bool(run["failure"] or run["unsettled"] or run.get("ends_elsewhere"))
    is_wasted |= cold["converged"] and not run["converged"]

    def savings(costs: Record, cold_costs: Record) -> dict[str, float]:
        iterations, seconds = costs["iterations"], costs["total_seconds"]
        if is_wasted:
            iterations += cold_costs["iterations"]
            seconds += cold_costs["total_seconds"]
        return {
            "saving": cold_costs["iterations"] / max(iterations, 1),
            "time_saving": cold_costs["total_seconds"] / seconds,
        }

    run = run | savings(run, cold)
    if cold["settled"]:
        settled = run["settled"] or {key: run[key] for key in cold["settled"]}
        run["settled"] = settled | savings(settled, cold["settled"])
        if "force" in run:
            gap = np.linalg.norm(np.subtract(run["force"], cold["force"]))
            run["force_difference"] = float(gap / (np.linalg.norm(cold["force"]) or 1))
            run["drag_difference"] = abs(run["drag"][-1] / (cold["drag"][-1] or 1) - 1)
    return run
