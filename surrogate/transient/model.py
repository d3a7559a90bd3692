"""A transient surrogate: BCAT, with all that it takes to continue a case."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from adapters import Case, InputError
from adapters.case import peak
from openfoam_io import Time, unchanging_files
from surrogate.inputs.training_range import refuse_unless_forced
from surrogate.models.model import Model, Score
from surrogate.models.model_file import weights_of
from surrogate.models.prediction import Prediction, check_plausible
from surrogate.networks.bcat.network import INPUT_FRAMES, Bcat, BcatConfig
from surrogate.transient.conservation import Account, Budget, balance, budgets_of
from surrogate.transient.foresight import Foresight
from surrogate.transient.frames import check_interval, even_frames, later_time, scored_frames
from surrogate.transient.grid import GridProjection, SplineGrid
from surrogate.transient.scoring import compare_rollout
from surrogate.transient.sharded import ShardedBcat

# A rollout has blown up once it is this many times larger than any frame that was seen.
_BLOWN_UP = 4


@dataclass
class RolloutStart:
    """What a rollout takes from a case: its input frames, and what is known about them."""

    times: list[Time]
    conditions: dict[str, float]
    outside_range: list[str]
    force: bool
    foresight: Foresight
    budgets: list[Budget]
    projection: GridProjection
    # The encoded frames, as (time, node, channel).
    grids: np.ndarray
    # What the grid misses of those frames on average. It is added to every predicted one.
    detail: np.ndarray


@dataclass(kw_only=True, repr=False)
class TransientModel(Model):
    """A model that continues a transient case from its last ten written times.

    The network sees (frame - `mean_frame`) / `scale` on `spline_grid`, with frames `interval`
    seconds apart. `largest` is the largest such value in training.

    Imported weights have none of these. Their grid is uniform over the case, and each channel is
    standardised over the input frames, as the authors do.
    """

    kind, architecture = "transient", "bcat"
    plain_entries = ("interval", "scale", "largest", "conserves")
    network: ShardedBcat
    spline_grid: SplineGrid | None = None
    interval: float | None = None
    mean_frame: np.ndarray | None = None
    scale: list[float] | None = None
    largest: float = 1.0
    # Whether frames are corrected so as to conserve phases and mass, or only checked.
    conserves: bool = True

    def check_options(self, steps: int | None = None, slices: bool = False) -> int:
        if slices:
            raise InputError(self.name, "is a BCAT model, which has no slices")
        if steps is not None and steps < 1:
            raise InputError("steps", f"must be at least 1, not {steps}")
        return steps or 10

    def predictions(
        self, case: Case, steps: int | None = None, slices: bool = False, **options: Any
    ) -> Iterator[Prediction]:
        # BCAT's memory does not grow with the mesh, so there is none to bound.
        options.pop("memory", None)
        return self.rollout(case, self.check_options(steps, slices), **options)

    def rollout(
        self, case: Case, steps: int = 10, time: float | str | None = None, force: bool = False
    ) -> Iterator[Prediction]:
        """Collective: the `steps` frames after `time`, or after the latest results, one by one.

        The case needs ten evenly spaced times of results. One far outside the training range is
        refused unless `force` is set. A frame that blows up raises `InputError` when it is reached.
        """
        self.check_options(steps)
        case = self.location.of(case)
        return self.frames_after(self.start(case, time, force, steps), case, steps)

    def start(
        self, case: Case, time: float | str | None, force: bool, steps: int = 0
    ) -> RolloutStart:
        """Collective: check the case for a rollout of `steps`, and read its input frames."""
        with case.ranks.together(), unchanging_files():
            times = even_frames(case, INPUT_FRAMES, INPUT_FRAMES, time)
            self.check_interval(str(case.path), times)
            foresight = Foresight.of(case, self.fields, times, self.training_range)
            refuse_unless_forced(case, unforeseen := foresight.causes(steps), force)
            conditions, outside = self._checked_conditions(case, times[-1], force, True)
            budgets = budgets_of(case, case.finite_fields(self.fields, times[-1]), times[-1])
        with case.ranks.together():
            projection = self.projection_for(case)
            grids = np.empty((len(times), len(projection.cells_at), self.encoding.output_columns))
            detail = np.zeros((len(case.cell_ids), self.encoding.output_columns))
            for number, moment in enumerate(times):
                fields = case.finite_fields(self.fields, moment)
                values = self.encoding.encode_outputs(fields, conditions)
                grids[number] = projection.to_grid(values)
                detail += (values - projection.to_cells(grids[number])) / len(times)
                for budget in budgets:
                    budget.history[moment] = budget.measure(fields)
        outside_range = unforeseen + outside
        return RolloutStart(
            times, conditions, outside_range, force, foresight, budgets, projection, grids, detail
        )

    def check_interval(self, path: str, times: list[Time]) -> None:
        """Rank-local: refuse a case whose `times` are spaced unlike those of the training cases."""
        if self.interval is not None:
            check_interval(path, times, self.interval, f"{self.name} learned from times")

    def encoded(self, case: Case, time: Time, conditions: dict[str, float]) -> np.ndarray:
        """Collective: the solver's fields at `time`, encoded as (cells, channels)."""
        return self.encoding.encode_outputs(case.finite_fields(self.fields, time), conditions)

    def frames_after(self, start: RolloutStart, case: Case, steps: int) -> Iterator[Prediction]:
        """Collective: the `steps` frames that follow those of `start`, as `rollout` gives them."""
        config, fluid = self.network.module.config, start.projection.cells_at[:, None] > 0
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
        last = self._decoded(start, start.grids[-1])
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
                fields = self._decoded(start, frame * scale + mean)
                check_plausible(fields, case, self.name, speed)
                severe, mild = balance(accounts, fields, time, self.conserves)
                refuse_unless_forced(case, severe, start.force)
            yield Prediction(
                case, time, fields, mild, start.times[-1], start.outside_range + severe
            )

    def projection_for(self, case: Case) -> GridProjection:
        """Collective: the map between the case's cells and this model's grid."""
        shape, grid = self.network.module.config.grid, self.spline_grid
        if len(case.axes) != len(shape) or (grid and grid.axes != case.axes):
            spans = ", ".join("xyz"[axis] for axis in case.axes)
            cause = f"its mesh spans {spans}, unlike the {len(shape)}-D grid of {self.name}"
            raise InputError(case.path, cause)
        if grid is None:
            grid = SplineGrid.following(np.empty((0, 3)), case.bounds, case.axes, shape, 1)
        return GridProjection(grid, case)

    def _score(self, case: Case, steps: int, time: float | str | None, force: bool) -> Score:
        case = self.location.of(case)
        times = scored_frames(case, self.check_options(steps), time)
        start = self.start(case, times[INPUT_FRAMES - 1], force, steps)

        def through_grid(fields: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
            values = self.encoding.encode_outputs(fields, start.conditions)
            return self._decoded(start, start.projection.to_grid(values))

        frames = self.frames_after(start, case, steps)
        return compare_rollout(frames, case, self.fields, times, through_grid)

    def _decoded(self, start: RolloutStart, grid: np.ndarray) -> dict[str, np.ndarray]:
        values = start.projection.to_cells(grid) + start.detail
        return self.encoding.decode(values, start.conditions)

    def _stored(self, half: bool) -> tuple[dict[str, Tensor], dict[str, Any]]:
        tensors = weights_of(self.network.module, half)
        if self.mean_frame is not None:
            tensors["mean_frame"] = torch.from_numpy(self.mean_frame)
        lattice = self.spline_grid and asdict(self.spline_grid)
        return tensors, {"network": asdict(self.network.module.config), "lattice": lattice}

    @classmethod
    def _restored(cls, tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Any]:
        mean_frame, sizes = tensors.pop("mean_frame", None), description["network"]
        module = Bcat(BcatConfig(**sizes | {"patches": tuple(sizes["patches"])}))
        module.load_state_dict(tensors)
        return {
            "network": ShardedBcat(module),
            "spline_grid": description["lattice"] and SplineGrid(**description["lattice"]),
            "mean_frame": None if mean_frame is None else mean_frame.numpy(),
        }
