"""Neural surrogates for CFD cases: train them, predict with them, and warm-start the solver."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surrogate.accelerating.run import accelerate
    from surrogate.evaluation import evaluate
    from surrogate.importing import import_model, import_network
    from surrogate.loading import load
    from surrogate.prediction import Prediction
    from surrogate.steady.model import SteadyModel
    from surrogate.sweeping.run import sweep
    from surrogate.training.train import train
    from surrogate.transient.model import TransientModel

__all__ = [
    "Prediction",
    "SteadyModel",
    "TransientModel",
    "accelerate",
    "evaluate",
    "import_model",
    "import_network",
    "load",
    "sweep",
    "train",
]

# Loaded on first use, so that commands which need no network do not wait for torch.
_MODULES = {
    "Prediction": "prediction",
    "TransientModel": "transient.model",
    "SteadyModel": "steady.model",
    "accelerate": "accelerating.run",
    "evaluate": "evaluation",
    "import_model": "importing",
    "import_network": "importing",
    "load": "loading",
    "sweep": "sweeping.run",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'surrogate' has no attribute {name!r}")
    return getattr(import_module(f"surrogate.{_MODULES[name]}"), name)
