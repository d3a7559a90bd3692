"""`load`: opening a stored model."""

import os
from pathlib import Path
from pkgutil import resolve_name

from adapters import InputError
from surrogate.api.architectures import ARCHITECTURES
from surrogate.models.migrations import bring_up_to_date
from surrogate.models.model import Model
from surrogate.models.model_file import read_model


def load(path: str | os.PathLike[str]) -> Model:
    """Rank-local: the model in a file of this or an earlier release. Every rank opens it itself.

    Raises `InputError` for a file that is missing, damaged or not a model.
    """
    tensors, description = read_model(Path(path))
    try:
        bring_up_to_date(description)
        if (name := description["architecture"]) not in ARCHITECTURES:
            raise InputError(path, f"has the unknown architecture {name}; upgrade foam-surrogate")
        return resolve_name(ARCHITECTURES[name].model).from_stored(tensors, description, path)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(path, f"does not describe a model that can be built ({error})") from None
