"""Neural surrogates for CFD cases: train them, predict with them, and warm-start the solver."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# For type checkers, which cannot follow `__getattr__`.
if TYPE_CHECKING:
    from surrogate.api.importing import import_model, import_network
    from surrogate.api.loading import load
    from surrogate.api.training import train
    from surrogate.models.model import Model
    from surrogate.models.prediction import Prediction
    from surrogate.steady.model import SteadyModel
    from surrogate.transient.model import TransientModel
    from surrogate.workflows.accelerate.accelerate import accelerate
    from surrogate.workflows.evaluate.evaluation import evaluate
    from surrogate.workflows.sweep.sweep import sweep

# Loaded on first use, so that commands which need no network do not wait for torch.
_MODULES = {
    "Model": "models.model",
    "Prediction": "models.prediction",
    "TransientModel": "transient.model",
    "SteadyModel": "steady.model",
    "accelerate": "workflows.accelerate.accelerate",
    "evaluate": "workflows.evaluate.evaluation",
    "import_model": "api.importing",
    "import_network": "api.importing",
    "load": "api.loading",
    "sweep": "workflows.sweep.sweep",
    "train": "api.training",
}
__all__ = sorted(_MODULES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'surrogate' has no attribute {name!r}")
    return getattr(import_module(f"surrogate.{_MODULES[name]}"), name)
