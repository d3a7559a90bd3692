"""Bringing the description in an older model file up to the present format."""

from typing import Any

from adapters.foam.setup.settings import without_folder


def up_to_date(description: dict[str, Any]) -> dict[str, Any]:
    """The model then predicts as it did in the release that wrote it."""
    if description["format"] < 2:
        description = description | {"residual": None}
    if description["format"] < 3:
        training_range = description["coverage"]
        choices = {
            name: sorted({without_folder(word) for word in seen})
            for name, seen in training_range["choices"].items()
        }
        description = description | {
            "coverage": training_range | {"choices": choices},
            "openings": ["patch"],
            "smooths": True,
            "conserves": False,
        }
    return description
