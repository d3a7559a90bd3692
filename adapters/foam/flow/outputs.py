"""What an engineer takes from a steady run, and how far two runs differ in that."""

from typing import Any

import numpy as np

from adapters.case import PRESSURES, TURBULENCE, mean_and_variance, relative_errors
from adapters.foam.flow.flow import Flow
from adapters.foam.flow.oncoming import oncoming_flow
from adapters.foam.flow.reference import Reference
from adapters.foam.flow.summary import flow_summary
from adapters.foam.reading.case import FoamCase
from openfoam_io import Time

# A load that is smaller than this fraction of the pressure on its walls is 0 by symmetry.
_NEGLIGIBLE_LOAD = 0.01
# A temperature that varies by less than this fraction of its mean is uniform.
_ISOTHERMAL = 1e-3


class Outputs:
    """Collective: the fields, loads, flow rates and heat flows of a solver's results at `time`."""

    def __init__(self, case: FoamCase, time: Time, reference: Reference) -> None:
        self.ranks = case.ranks
        solved = case.finite_fields(case.solved_fields(time), time)
        # Turbulence matters only through the other fields, and a few cells dominate its norms.
        self.fields = {name: x for name, x in solved.items() if name not in TURBULENCE}
        # Each output's values, and the size against which a change in them is measured.
        self.numbers: dict[str, tuple[np.ndarray, float]] = {}
        self.mass_imbalance = 0.0
        flow = Flow(case, solved, time, solved=True)
        # The level of such a pressure only repeats the mean temperature.
        self.is_floating = flow.has_floating_pressure
        if "U" in solved:
            summary = flow_summary(flow, reference)
            self._add_loads(flow, summary["forces"])
            self._add_openings(flow, summary)
        if "T" in solved:
            self.temperature_spread = _spread(flow, "T")
            self._add_heat_flows(flow)

    def differences(self, other: "Outputs") -> dict[str, float]:
        """Collective: how far `other` is from these, by output, as a fraction of its size."""
        differences = relative_errors(other.fields, self.fields, self.ranks, self.is_floating)
        if "T" in differences:
            # In an isothermal flow the departures from the mean are only noise.
            change = other.fields["T"] - self.fields["T"]
            squares, cells = self.ranks.sum([change @ change, len(change)])
            differences["T"] = float(np.sqrt(squares / cells) / (self.temperature_spread or 1))
        for name, (values, size) in self.numbers.items():
            differences[name] = float(np.abs(other.numbers[name][0] - values).max() / (size or 1))
        return differences

    def _add(self, name: str, values: Any, least: float = 0) -> None:
        self.numbers[name] = np.ravel(values), max(float(np.linalg.norm(values)), least)

    def _add_loads(self, flow: Flow, forces: dict[str, Any]) -> None:
        force = forces["total"] or forces["pressure"]
        if not forces["patches"] or force is None:
            return
        area = sum(flow.case.mesh.patch_areas.get(name, 0) for name in forces["patches"])
        pressure = _spread(flow, "p") * (forces["density"] if flow.fluid.kinematic else 1)
        least = _NEGLIGIBLE_LOAD * pressure * area
        self._add("force", force, least)
        if (inflow := oncoming_flow(flow)[0]).any():
            self._add("drag", np.dot(force, inflow) / np.linalg.norm(inflow), least)
        if forces["moment"]:
            self._add("moment", forces["moment"], least * np.ptp(flow.case.bounds, axis=0).max())

    def _add_openings(self, flow: Flow, summary: dict[str, Any]) -> None:
        rates = np.array(list(summary["flow_rates"].values()))
        if not len(rates):
            return
        # Through a single opening nothing flows on balance.
        least = 1e-3 * self.ranks.sum(np.abs(flow.flux[flow.mesh.boundary_faces]).sum())
        self._add("flow rates", rates, float(least))
        self.mass_imbalance = float(abs(rates.sum()) / (self.numbers["flow rates"][1] or 1))
        for name in (name for name in (*PRESSURES, "T") if name in flow.fields):
            means = np.array([summary["averages"][patch][name] for patch in summary["flow_rates"]])
            self.numbers[f"{name} at openings"] = means, max(np.ptp(means), _spread(flow, name))

    def _add_heat_flows(self, flow: Flow) -> None:
        """Of each wall, but for the conductivity, which a ratio does not need."""
        mesh, temperature = flow.mesh, flow.with_ghosts("T")
        conductance = mesh.magsf_delta[mesh.boundary_faces]
        rises = temperature[mesh.boundary_rows] - temperature[mesh.boundary_cells]
        walls = [patch.name for patch in flow.case.patches if patch.is_wall]
        if sums := mesh.patch_sums(np.c_[conductance * rises, conductance], walls):
            totals, conductances = np.transpose(list(sums.values()))
            self._add("heat flows", totals, 1e-3 * _spread(flow, "T") * conductances.sum())


def _spread(flow: Flow, name: str) -> float:
    """Collective: a scalar field's standard deviation over the cells."""
    if name not in flow.fields:
        return 0.0
    mean, variance = mean_and_variance(flow.fields[name], flow.case.ranks)
    return float(max(np.sqrt(variance), _ISOTHERMAL * abs(mean) if name == "T" else 0))
