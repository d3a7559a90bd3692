"""Transolver++ and Transolver as steady models."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from adapters import Case
from openfoam_io import OPENING_TYPES
from surrogate.inputs.features import cell_features
from surrogate.models.model_file import weights_of
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.model import SteadyModel
from surrogate.steady.sharded import ShardedTransolver


@dataclass(kw_only=True, repr=False)
class TransolverModel(SteadyModel):
    """A network, with all that it takes to apply it to a case."""

    plain_entries = (*SteadyModel.plain_entries, "noise", "openings", "follows_winding")
    network: ShardedTransolver
    # Whether Transolver++ predicts with Gumbel noise, as weights from the authors' code need.
    noise: bool = False
    # The types of patch that `opening_distance` is measured to.
    openings: Sequence[str] = OPENING_TYPES
    # Whether a mesh file's normals are taken as its faces are wound, and not turned outward.
    follows_winding: bool = False

    @property
    def architecture(self) -> str:
        return "transolver++" if self.network.module.config.plus else "transolver"

    def _fields(
        self, case: Case, conditions: dict[str, float], slices: bool, memory: float | None
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        x = self._inputs(case, conditions)
        embedded = self.encoding.encode_conditions(conditions) or None
        weights: list[Tensor] | None = [] if slices else None
        ranks, ids = case.ranks, case.cell_ids
        y = self.network.predict(
            x, embedded, ranks, self.noise, cell_ids=ids, weights=weights, memory=memory
        )
        extras = {}
        if weights:
            by_head = torch.cat(weights).numpy()
            extras = {f"slices_{head}": by_head[:, head] for head in range(by_head.shape[1])}
            extras["strongest_slice"] = by_head[:, 0].argmax(axis=1)
        return self.encoding.decode(y.numpy(), conditions), extras

    def _inputs(self, case: Case, conditions: dict[str, float]) -> np.ndarray:
        """Collective: the network's input, as (cells, inputs)."""
        seen = case.as_wound() if self.follows_winding else case
        features = cell_features(seen, wanted=self.encoding.needs(), openings=self.openings)
        return self.encoding.encode_inputs(features, conditions, len(case.cell_ids))

    def _stored(self, half: bool) -> tuple[dict[str, Tensor], dict[str, Any]]:
        module, (_, entries) = self.network.module, super()._stored(half)
        return weights_of(module, half), entries | {"network": asdict(module.config)}

    @classmethod
    def _restored(cls, tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Any]:
        module = Transolver(TransolverConfig(**description["network"]))
        module.load_state_dict(tensors)
        return super()._restored(tensors, description) | {"network": ShardedTransolver(module)}
