"""Signs that a steady run had not converged when it ended."""

import numpy as np

from adapters.foam.flow.flow import Flow
from adapters.foam.flow.oncoming import oncoming_flow
from openfoam_io import unsettled
from openfoam_io.case.controls import stops_early
from openfoam_io.case.force_histories import force_history

# A run has not converged if it changed by more than this over its last tenth.
_DRIFT = 0.01


def convergence_doubt(flow: Flow) -> str | None:
    """Collective: the first such sign in a solver's results, as a phrase; None if there is none."""
    case, layout = flow.case, flow.case.layout
    if case.is_transient() or "U" not in flow.fields or "U" in case.averaged_fields(flow.time):
        return None
    earlier = [time for time in case.result_times() if flow.time / 2 <= time < flow.time]
    if earlier and case.at(earlier[-1]) is case and "U" in case.field_names(earlier[-1]):
        now, before = flow.fields["U"], case.field("U", earlier[-1])
        change, size = case.ranks.sum([np.sum((now - before) ** 2), np.sum(now**2)])
        tenths = max((flow.time - earlier[-1]) / (flow.time / 10), 1)
        if (drift := np.sqrt(change / (size or 1))) > _DRIFT * tenths:
            return f"U changed by {drift:.1%} between times {earlier[-1]} and {flow.time}"
    direction = oncoming_flow(flow)[0]

    def recorded() -> str | None:
        for folder in sorted(layout.root.glob("postProcessing/*")):
            history = force_history(folder)
            last = history[(0.9 * flow.time <= history[:, 0]) & (history[:, 0] <= flow.time)]
            if len(last) and direction.any() and unsettled(last, direction, _DRIFT).any():
                return f"the force in {folder.name} drifted by over 1% in the run's last tenth"
        controls = layout.dictionary("system", "controlDict")
        if controls and controls.get("endTime") == flow.time and stops_early(layout):
            return f"it ran to its endTime of {flow.time} without meeting its criteria"
        return None

    return case.ranks.on_root(recorded)
