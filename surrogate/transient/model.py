"""A transient surrogate: BCAT, with all that it takes to continue a case."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from adapters import Case, InputError
from adapters.case.divergence import peak
from adapters.case.field_errors import Fields, ratio, squared_errors
from openfoam_io import Time
from openfoam_io.runtime.parse_cache import unchanging_files
from surrogate.inputs.conditions import all_conditions
from surrogate.inputs.training_range import (
    check_conditions,
    check_fields,
    check_supplied,
    refuse_unless_forced,
)
from surrogate.models.model import DEFAULT_STEPS, Model, Score
from surrogate.models.model_file import weights_of
from surrogate.models.prediction import Prediction, check_plausible
from surrogate.networks.bcat.network import INPUT_FRAMES, Bcat, BcatConfig
from surrogate.transient.conservation import Account, Budget, balance, budgets_of
from surrogate.transient.foresight import Foresight
from surrogate.transient.frames import (
    check_interval,
    even_frames,
    interval_of,
    later_time,
    scored_frames,
)
from surrogate.transient.grid import GridProjection, SplineGrid
from surrogate.transient.scoring import dmd_weights
from surrogate.transient.sharded import ShardedBcat

# A rollout has blown up once it is this many times larger than any frame that was seen.
_BLOWN_UP = 4
# The attributes that the model file holds as they are.
_PLAIN_ENTRIES = ("interval", "scale", "largest", "conserves")


@dataclass
class Start:
    """What a rollout takes from a case: the last ten frames, on the grid."""

    times: list[Time]
    conditions: dict[str, float]
    outside: list[str]
    force: bool
    foresight: Foresight
    budgets: list[Budget]
    transfer: GridProjection
    grids: np.ndarray
    # What the grid misses of those frames on average. It is added to every predicted one.
    detail: np.ndarray


@dataclass(kw_only=True, repr=False)
class TransientModel(Model):
    """The network sees (frame - `mean_frame`) / `scale`, on `lattice`, every `interval`.

    Imported weights have none of these. Their grid is uniform over the case, and each channel is
    standardised over the input frames, as the authors do.
    """

    kind = "transient"
    network: ShardedBcat
    lattice: SplineGrid | None = None
    interval: float | None = None
    mean_frame: np.ndarray | None = None
    scale: list[float] | None = None
    largest: float = 1.0
    # Whether frames are corrected so as to conserve phases and mass, or only checked.
    conserves: bool = True

    @property
    def architecture(self) -> str:
        return "bcat"

    def check_options(self, steps: int | None = None, slices: bool = False) -> int:
        if slices:
            raise InputError(self.name, "is a BCAT model, which has no slices")
        if steps is not None and steps < 1:
            raise InputError("steps", f"must be at least 1, not {steps}")
        return steps or DEFAULT_STEPS

    def predictions(
        self,
        case: Case,
        *,
        steps: int | None = None,
        time: float | str | None = None,
        force: bool = False,
        slices: bool = False,
        memory: float | None = None,
    ) -> Iterator[Prediction]:
        return self.rollout(case, self.check_options(steps, slices), time, force)

    def score(
        self,
        case: Case,
        *,
        time: float | str | None = None,
        steps: int = DEFAULT_STEPS,
        force: bool = False,
    ) -> Score:
        """Collective: errors over the cells of all `steps` frames after `time`.

        Of the simple forecasts, `last_frame` repeats the last input frame, and `dmd` continues the
        input frames linearly. `transfer` sends the solver's frames to the grid and back, which
        shows the best that the network could reach.
        """
        self.check_options(steps)
        with case.ranks.together():
            times = scored_frames(case, INPUT_FRAMES, steps, time)
            start = self.start(case, times[INPUT_FRAMES - 1], force, steps)
            inputs = {n: np.array([case.field(n, t) for t in start.times]) for n in self.fields}
            linear = {
                name: dmd_weights(frames, steps, case.ranks) for name, frames in inputs.items()
            }

            squares: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(2))
            for step, frame in enumerate(self.frames_after(start, case, steps)):
                solved = case.finite_fields(self.fields, times[INPUT_FRAMES + step])
                exact = start.transfer.to_grid(
                    self.encoding.encode_outputs(solved, start.conditions)
                )
                forecasts: dict[str, Fields] = {
                    "model": frame,
                    "last_frame": {name: frames[-1] for name, frames in inputs.items()},
                    "dmd": {
                        name: np.tensordot(linear[name][step], inputs[name], 1) for name in inputs
                    },
                    "transfer": self.decoded(start, exact),
                }
                floating = frame.has_floating_pressure
                for method, forecast in forecasts.items():
                    for name, pair in squared_errors(
                        forecast, solved, case.ranks, floating
                    ).items():
                        squares[method, name] += pair
        errors = {method: {n: ratio(squares[method, n]) for n in inputs} for method in forecasts}
        model_errors = errors.pop("model")
        return Score(model_errors, frame.warnings, frame, solved, errors, start.times[-1], steps)

    def rollout(
        self,
        case: Case,
        steps: int = DEFAULT_STEPS,
        time: float | str | None = None,
        force: bool = False,
    ) -> Iterator[Prediction]:
        """Collective: the `steps` frames after `time`, or after the latest results, one by one."""
        self.check_options(steps)
        return self.frames_after(self.start(case, time, force, steps), case, steps)

    def start(self, case: Case, time: float | str | None, force: bool, steps: int = 0) -> Start:
        """Collective: check the case for a rollout of `steps`, and read its input frames."""
        with case.ranks.together(), unchanging_files():
            times = even_frames(case, INPUT_FRAMES, INPUT_FRAMES, time)
            if self.interval is not None:
                whose = f"{self.name} learned from times"
                check_interval(str(case.path), interval_of(times), self.interval, whose)
            check_fields(self.encoding, case, times[-1], self.name, required=True)
            check_supplied(self.encoding, self.training_range, case, self.name)
            foresight = Foresight.of(case, self.fields, times, self.training_range)
            refuse_unless_forced(case, unforeseen := foresight.causes(steps), force)
            conditions = all_conditions(case, self.fields, times[-1], self.training_range.others)
            outside = unforeseen + self.training_range.check(case, conditions, force)
            check_conditions(self.encoding, case, conditions, self.name)
            budgets = budgets_of(case, case.finite_fields(self.fields, times[-1]), times[-1])
        with case.ranks.together():
            transfer = GridProjection(self.lattice_for(case), case)
            grids, detail = [], 0.0
            for moment in times:
                fields = case.finite_fields(self.fields, moment)
                values = self.encoding.encode_outputs(fields, conditions.numbers)
                grids.append(transfer.to_grid(values))
                detail += (values - transfer.to_cells(grids[-1])) / len(times)
                for budget in budgets:
                    budget.history[moment] = budget.measure(fields)
            return Start(
                times,
                conditions.numbers,
                outside,
                force,
                foresight,
                budgets,
                transfer,
                np.array(grids),
                np.array(detail),
            )

    def encoded(self, case: Case, time: Time, conditions: dict[str, float]) -> np.ndarray:
        """Collective: a written time as (cells, channels)."""
        return self.encoding.encode_outputs(case.finite_fields(self.fields, time), conditions)

    def frames_after(self, start: Start, case: Case, steps: int) -> Iterator[Prediction]:
        config, fluid = self.network.module.config, start.transfer.cells_at[:, None] > 0
        mean, scale = self.mean_frame, np.array(self.scale)
        if mean is None:
            in_fluid = start.grids[:, fluid[:, 0]]
            mean, scale = in_fluid.mean((0, 1)), in_fluid.std((0, 1)) + 1e-12
        given = (start.grids - mean) / scale * fluid
        limit, channels = _BLOWN_UP * max(self.largest, np.abs(given).max()), given.shape[-1]
        padding = [(0, 0), (0, 0), (0, config.channels - channels)]
        mask = np.pad(np.broadcast_to(fluid, given.shape[1:]), padding[1:])
        shape = (*config.grid, config.channels)
        stream = self.network.frames(
            np.pad(given, padding).reshape(-1, *shape), case.ranks, mask.reshape(shape)
        )
        last = self.decoded(start, start.grids[-1])
        speed = peak(last["U"], case.ranks) if "U" in last else 0.0
        speed = max(speed, case.driving_speed)
        accounts = [Account(budget, start.times[-1]) for budget in start.budgets]
        for step in range(1, steps + 1):
            with case.ranks.together():
                time = later_time(start.times, step)
                frame = next(stream).flatten(0, -2)[:, :channels].numpy()
                if not np.abs(frame).max() < limit:
                    cause = f"the rollout of {self.name} blows up at step {step}, time {time}"
                    raise InputError(case.path, f"{cause}; ask for fewer steps, or train further")
                fields = self.decoded(start, frame * scale + mean)
                check_plausible(fields, case, self.name, speed)
                far, near = balance(accounts, fields, time, self.conserves)
                refuse_unless_forced(case, far, start.force)
            yield Prediction(case, time, fields, near, start.times[-1], start.outside + far)

    def decoded(self, start: Start, grid: np.ndarray) -> dict[str, np.ndarray]:
        values = start.transfer.to_cells(grid) + start.detail
        return self.encoding.decode(values, start.conditions)

    def _stored(self, half: bool) -> tuple[dict[str, Tensor], dict[str, Any]]:
        tensors = weights_of(self.network.module, half)
        if self.mean_frame is not None:
            tensors["mean_frame"] = torch.from_numpy(self.mean_frame)
        entries = {name: getattr(self, name) for name in _PLAIN_ENTRIES}
        entries["network"] = asdict(self.network.module.config)
        entries["lattice"] = self.lattice and asdict(self.lattice)
        return tensors, entries

    @staticmethod
    def _restored(tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Any]:
        mean_frame, sizes = tensors.pop("mean_frame", None), description["network"]
        module = Bcat(BcatConfig(**sizes | {"patches": tuple(sizes["patches"])}))
        module.load_state_dict(tensors)
        return {name: description[name] for name in _PLAIN_ENTRIES} | {
            "network": ShardedBcat(module),
            "lattice": description["lattice"] and SplineGrid(**description["lattice"]),
            "mean_frame": None if mean_frame is None else mean_frame.numpy(),
        }

    def lattice_for(self, case: Case) -> SplineGrid:
        grid = self.network.module.config.grid
        if len(case.axes) != len(grid) or (self.lattice and self.lattice.axes != case.axes):
            spans = ", ".join("xyz"[axis] for axis in case.axes)
            raise InputError(
                case.path, f"spans {spans}, unlike the {len(grid)}-D grid of {self.name}"
            )
        return self.lattice or SplineGrid.following(
            np.empty((0, 3)), case.bounds, case.axes, grid, 1
        )
