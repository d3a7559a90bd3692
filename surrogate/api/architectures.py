"""The table of architectures. Training, loading and importing all go through it.

To add one, make a folder beside `steady` and `transient` with a subclass of `Model` and a function
that trains it, and give it a row here. The model's `architecture` must be the row's name.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Architecture:
    """Where an architecture's code is, as names for `pkgutil.resolve_name`.

    They are names so that predicting imports neither the trainer nor the other architectures.
    `model` is the subclass of `Model` that loads a stored model. `train` is a collective function
    from a `Job` to a trained model.

    The other two are for weights that were trained with other code. `marker` names a tensor that
    only this architecture has. `importer` is a module with the functions `network_for(tensors)`,
    which builds a network of their size with its `torch.nn.Module` as `.module`, and
    `model_for(network, spec)`, which raises `KeyError` or `ValueError` for a spec that is wrong.
    """

    model: str
    train: str
    importer: str = ""
    marker: str = ""


_TRANSOLVER = Architecture(
    model="surrogate.steady.transolver:TransolverModel",
    train="surrogate.steady.training:train_steady",
    importer="surrogate.steady.importing",
)
ARCHITECTURES = {
    "transolver++": replace(_TRANSOLVER, marker="blocks.0.Attn.bias"),
    "transolver": replace(_TRANSOLVER, marker="blocks.0.Attn.temperature"),
    "bcat": Architecture(
        model="surrogate.transient.model:TransientModel",
        train="surrogate.transient.training:train_transient",
        importer="surrogate.transient.importing",
        marker="embedder.in_proj.weight",
    ),
    "interpolation": Architecture(
        model="surrogate.steady.interpolation.model:InterpolationModel",
        train="surrogate.steady.interpolation.training:train_interpolation",
    ),
}
DEFAULT_STEADY, DEFAULT_TRANSIENT = "transolver++", "bcat"
