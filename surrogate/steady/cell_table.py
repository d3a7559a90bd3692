"""The training samples as the network's numbers, and their mirror images."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from surrogate.inputs.encoding import Encoding, Output
from surrogate.inputs.features import feature_named
from surrogate.steady.transolver import TransolverModel, token_counts
from surrogate.training.cases import TrainingSet
from surrogate.training.mirrors import Mirror
from surrogate.training.samples import Sample

# The velocity counts this many times in the loss: it is what users judge, and it carries the rest.
_VELOCITY_WEIGHT = 3


class CellTable:
    """The cells of cases that this rank holds whole, or of those that all ranks share.

    `samples` are all of one of these kinds, and are emptied to save memory. Sample i has `sizes[i]`
    rows from `starts[i]` on. Making a table is collective among the ranks that share the cases.
    """

    def __init__(
        self,
        cases: TrainingSet,
        samples: list[Sample],
        model: TransolverModel,
        mirrors: Sequence[Mirror],
    ) -> None:
        encoding, device = model.encoding, model.network.module.placeholder.device
        self.numbers = [sample.number for sample in samples]
        self.is_shared = cases.summaries[samples[0].number].sharded
        inputs, targets, counts, embedded, images = [], [], [], [], []
        for sample in samples:
            numbers, rows = cases.conditions(sample.number), len(sample.cell_ids)
            inputs.append(encoding.encode_inputs(sample.features, numbers, rows))
            targets.append(encoding.encode_outputs(sample.fields, numbers))
            reach = model.reach
            counts.append(np.ones(rows) if reach is None else token_counts(sample.features, reach))
            embedded.append(encoding.encode_conditions(numbers))
            images.append(_images(encoding, numbers, mirrors))
            sample.features, sample.fields = {}, {}
        self.sizes = torch.tensor([len(x) for x in inputs])
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.fractions = torch.tensor([sample.fraction for sample in samples])
        self.x, self.y = _joined(inputs).to(device), _joined(targets).to(device)
        means = np.array([c.sum() / max(len(c), 1) for c in counts]) * self.fractions.numpy()
        means = cases.job.ranks.sum(means) if self.is_shared else means
        self.counts = _joined([c / mean for c, mean in zip(counts, means, strict=True)])
        self.conditions = torch.tensor(embedded, device=device)
        # For each sample and image: a factor and an offset for each input, and then each output.
        self.images = torch.tensor(np.array(images), dtype=torch.float32, device=device)
        weights = np.concatenate([_loss_weights(output) for output in encoding.outputs])
        self.loss_weights = torch.tensor(
            weights / weights.sum(), dtype=torch.float32, device=device
        )
        # Each cell's recent error, over the mean one.
        self.difficulty = torch.ones(len(self.x))

    def image_of(self, samples: Tensor, images: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs and the outputs of `rows` (samples, cells), in one image of each sample."""
        x, y = self.x[rows], self.y[rows]
        if self.images.shape[1] == 1:
            return x, y
        factors, offsets = self.images[samples, images].unsqueeze(2).unbind(1)
        both = torch.addcmul(offsets, torch.cat([x, y], 2), factors)
        return both[..., : x.shape[2]], both[..., x.shape[2] :]


def _loss_weights(output: Output) -> np.ndarray:
    """Each component counts by its spread, as it does in the error of the whole field."""
    spreads = np.array(output.scale)[output.learned]
    is_velocity = output.name.startswith("U") and len(output.scale) == 3
    return spreads * len(spreads) / (spreads.sum() or 1) * (_VELOCITY_WEIGHT if is_velocity else 1)


def _joined(parts: list[np.ndarray]) -> Tensor:
    """A rank with no cells of a case draws a spare last row, which then counts for nothing."""
    spare = np.zeros((1, *parts[0].shape[1:]))
    return torch.from_numpy(np.concatenate([*parts, spare], dtype=np.float32))


def _images(encoding: Encoding, numbers: dict[str, float], mirrors: Sequence[Mirror]) -> np.ndarray:
    """(images, 2, columns): what multiplies each encoded column, and what is added then.

    The images are the case itself and all combinations of its mirrors. A mirror only changes signs
    and adds constants, so a made-up cell of zeros shows what it adds.
    """
    if not mirrors:
        return np.zeros((1, 2, 0))
    names = [item.name for item in encoding.inputs]
    zeros = {name: np.zeros(1) for name in names if feature_named(name)}
    images = [(np.ones(len(names) + encoding.output_columns), zeros, numbers)]
    for mirror in mirrors:
        signs = [-1 if name in zeros and mirror.reverses(name) else 1 for name in names]
        signs += [sign for o in encoding.outputs for sign in mirror.signs(len(o.scale))[o.learned]]
        images += [(s * signs, mirror.features(x), mirror.conditions(c)) for s, x, c in images]
    fields = {output.name: np.zeros((1, len(output.scale))) for output in encoding.outputs}
    y = encoding.encode_outputs(fields, numbers)[0]
    rows = [np.r_[encoding.encode_inputs(x, known, 1)[0], y] for _, x, known in images]
    return np.array([(s, row - s * rows[0]) for (s, _, _), row in zip(images, rows, strict=True)])
