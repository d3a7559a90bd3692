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
    """One network or an ensemble, with all that it takes to apply it to a case."""

    plain_entries = (*SteadyModel.plain_entries, "noise", "openings", "follows_winding", "reach")
    # Networks of one size, whose outputs are averaged.
    members: list[ShardedTransolver]
    # In m; see `token_counts`. With None, all cells count alike in the slice tokens.
    reach: float | None = None
    # Whether Transolver++ predicts with Gumbel noise, as weights from the authors' code need.
    noise: bool = False
    # The types of patch that `opening_distance` is measured to.
    openings: Sequence[str] = OPENING_TYPES
    # Whether a mesh file's normals are taken as its faces are wound, and not turned outward.
    follows_winding: bool = False

    @property
    def network(self) -> ShardedTransolver:
        """The first member, which gives the slice weights."""
        return self.members[0]

    @property
    def architecture(self) -> str:
        return "transolver++" if self.network.module.config.plus else "transolver"

    def _fields(
        self, case: Case, conditions: dict[str, float], slices: bool, memory: float | None
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        x, counts = self._inputs(case, conditions)
        embedded = self.encoding.encode_conditions(conditions) or None
        weights: list[Tensor] | None = [] if slices else None
        options: dict[str, Any] = {"cell_ids": case.cell_ids, "counts": counts, "memory": memory}
        y = self.network.predict(x, embedded, case.ranks, self.noise, weights=weights, **options)
        for member in self.members[1:]:
            y += member.predict(x, embedded, case.ranks, self.noise, **options)
        extras = {}
        if weights:
            by_head = torch.cat(weights).numpy()
            extras = {f"slices_{head}": by_head[:, head] for head in range(by_head.shape[1])}
            extras["strongest_slice"] = by_head[:, 0].argmax(axis=1)
        return self.encoding.decode(y.numpy() / len(self.members), conditions), extras

    def _inputs(self, case: Case, conditions: dict[str, float]) -> tuple[np.ndarray, Any]:
        """Collective: the network's input, as (cells, inputs), and any `token_counts`."""
        seen = case.as_wound() if self.follows_winding else case
        wanted = self.encoding.needs() + ["volume"] * (self.reach is not None)
        features, counts = cell_features(seen, wanted=wanted, openings=self.openings), None
        if self.reach is not None:
            counts = token_counts(features, self.reach)
            counts = counts * case.cell_count / case.ranks.sum(counts.sum())
        return self.encoding.encode_inputs(features, conditions, len(case.cell_ids)), counts

    def _stored(self, half: bool) -> tuple[dict[str, Tensor], dict[str, Any]]:
        tensors = {
            _prefix(number) + name: tensor
            for number, member in enumerate(self.members)
            for name, tensor in weights_of(member.module, half).items()
        }
        return tensors, {
            "network": asdict(self.network.module.config),
            "members": len(self.members),
        }

    @classmethod
    def _restored(cls, tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Any]:
        members = []
        for number in range(description["members"]):
            module = Transolver(TransolverConfig(**description["network"]))
            module.load_state_dict({n: tensors[_prefix(number) + n] for n in module.state_dict()})
            members.append(ShardedTransolver(module))
        return {"members": members}


def token_counts(features: dict[str, np.ndarray], reach: float) -> np.ndarray:
    """How much each cell counts in the slice tokens, up to a factor.

    It counts by its volume, so that a token is an integral and the same on any mesh. It counts less
    beyond a distance `reach` from the walls, since the far field would otherwise drown all else.
    A model that has no wall distance, as of a surface, has a `reach` of 0.
    """
    return features["volume"] / ((1 + features["wall_distance"] / reach) ** 2 if reach else 1)


def _prefix(member: int) -> str:
    """The first member's tensors have the names that the authors' code expects."""
    return f"members.{member}." if member else ""
