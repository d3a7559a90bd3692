"""Opening a stored model."""

import os
from pathlib import Path

from adapters import InputError
from surrogate.models.migrations import up_to_date
from surrogate.models.model_file import read_model
from surrogate.models.sources import from_file
from surrogate.steady.model import SteadyModel
from surrogate.transient.model import TransientModel

Model = SteadyModel | TransientModel


def load(path: str | os.PathLike[str]) -> Model:
    """Rank-local: every rank opens the file itself."""
    tensors, description = read_model(Path(path))
    try:
        description = up_to_date(description)
        description["training"] = from_file(description["training"], path)
        kind = TransientModel if description["architecture"] == "bcat" else SteadyModel
        return kind.from_stored(tensors, description, str(path))
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(path, f"does not describe a model that can be built ({error})") from None
