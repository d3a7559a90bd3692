"""Phrases that a model, its training and the commands have in common. Quick to import."""


def percentages(errors: dict[str, float]) -> str:
    """Relative errors by field, as in `U 0.04%, p 0.20%`."""
    return ", ".join(f"{name} {error:.2%}" for name, error in errors.items())


def counted(count: int, noun: str) -> str:
    """As in `1 case` and `1,000 cases`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
