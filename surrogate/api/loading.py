"""Opening a stored model."""

import os
from pathlib import Path

from adapters import InputError
from surrogate.models.migrations import up_to_date
from surrogate.models.model import Model
from surrogate.models.model_file import read_model
from surrogate.steady.model import SteadyModel
from surrogate.transient.model import TransientModel


def load(path: str | os.PathLike[str]) -> Model:
    """Rank-local: every rank opens the file itself."""
    tensors, description = read_model(Path(path))
    try:
        description = up_to_date(description)
        kind = TransientModel if description["architecture"] == "bcat" else SteadyModel
        return kind.from_stored(tensors, description, path)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(path, f"does not describe a model that can be built ({error})") from None
