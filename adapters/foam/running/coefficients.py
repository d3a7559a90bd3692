"""Making the force coefficients of a design refer to its own inflow. Rank-local."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from adapters.foam.case.solver_case import SolverCase
from adapters.foam.flow.oncoming import Inflow, inflow_of
from adapters.foam.running.parameters import number_text
from adapters.foam.setup.coordinates import coordinate_system
from adapters.foam.setup.entries import direction, scalar
from adapters.foam.setup.force_objects import DIRECTIONS, has_coordinate_system
from adapters.parallel import Ranks
from openfoam_io import Dictionary, InputError, Layout
from openfoam_io.case.function_objects import function_objects, functions_of

# A speed or a direction matches the inflow's within this fraction, since people round them.
_MATCH = 0.005


def follow_inflow(layout: Layout, template: list[Dictionary], before: Inflow) -> None:
    """Edit the case's forceCoeffs, where the `template`'s matched its inflow `before`.

    An entry that the design has changed, by itself or through a macro, stays as it is.
    """
    after = inflow_of(SolverCase(layout, Ranks(), None, {}))
    if not before.velocity.any() or not after.velocity.any():
        return
    # By position, since an object that #includeFunc names after its arguments changes its name.
    for number, pair in enumerate(zip(coefficient_objects(layout), template, strict=False)):
        turns = _directions(*pair, layout, before.velocity, after.velocity)
        for key, text in (*_scales(*pair, before, after), *turns):
            _set_entry(layout, coefficient_objects(layout)[number], key, text)


def coefficient_objects(layout: Layout) -> list[Dictionary]:
    """The case's forceCoeffs function objects."""
    return function_objects(layout, "forceCoeffs")


def _scales(
    item: Dictionary, original: Dictionary, before: Inflow, after: Inflow
) -> Iterator[tuple[str, str]]:
    candidates = {
        "magUInf": [(old, after.speeds.get(name, old)) for name, old in before.speeds.items()],
        "rhoInf": [(before.density, after.density)],
    }
    for key, pairs in candidates.items():
        if key in item and (stated := scalar(item, key)) == scalar(original, key):
            matches = ((old, new) for old, new in pairs if abs(stated - old) < _MATCH * old)
            old, new = next(matches, (stated, stated))
            if not np.isclose(old, new, rtol=1e-9, atol=0):
                yield key, f"{new:.12g}"


def _directions(
    item: Dictionary, original: Dictionary, layout: Layout, before: np.ndarray, after: np.ndarray
) -> Iterator[tuple[str, str]]:
    old_speed, new_speed = np.linalg.norm(before), np.linalg.norm(after)

    def follows(drag: np.ndarray, original_drag: np.ndarray) -> bool:
        is_along = np.linalg.norm(drag - before / old_speed) < _MATCH
        has_turned = not np.allclose(before / old_speed, after / new_speed, rtol=0, atol=1e-9)
        return bool(is_along and has_turned and np.array_equal(drag, original_drag))

    def turned(axis: np.ndarray, drag: np.ndarray) -> str:
        return number_text(Rotation.align_vectors(after, drag)[0].apply(axis).round(12) + 0.0)

    if has_coordinate_system(item, layout):
        system = coordinate_system(item, layout)
        drag, side, _ = system.axes
        if follows(drag, coordinate_system(original, layout).axes[0]):
            rotation = f"type axes; e1 {turned(drag, drag)}; e2 {turned(side, drag)};"
            origin = f"type cartesian; origin {number_text(system.origin)};"
            yield "coordinateSystem", f"{{ {origin} rotation {{ {rotation} }} }}"
    elif follows(drag := direction(item, "dragDir"), direction(original, "dragDir")):
        for key in (key for key in DIRECTIONS.values() if key in item):
            if np.array_equal(direction(item, key), direction(original, key)):
                yield key, turned(direction(item, key), drag)


def _set_entry(layout: Layout, item: Dictionary, key: str, text: str) -> None:
    """In place if the case itself holds the entry, and else by an override at the file's end."""
    name, entry = item.name, item.entries.get(key)
    whole = f"{key} {text}" if text.startswith("{") else f"{key} {text};"
    if entry and entry.value_span and _is_editable(entry.path, layout.root):
        # An argument of #includeFunc has only a value to replace.
        span, new = (entry.span, whole) if entry.span else (entry.value_span, text)
        content = entry.path.read_bytes()
        entry.path.write_bytes(content[: span.start] + new.encode() + content[span.stop :])
        return
    functions = functions_of(layout)
    override, path = f"{name} {{ {whole} }}", functions.path
    if functions.parent:
        override, path = f"functions {{ {override} }}", functions.parent.path
        if not isinstance(functions.parent["functions"], Dictionary):
            raise InputError(path, f"write {key} into {name}, so that each design can set it")
    path.write_bytes(path.read_bytes() + f"\n{override}\n".encode())


def _is_editable(path: Path, case: Path) -> bool:
    return path.is_file() and path.suffix != ".gz" and path.resolve().is_relative_to(case.resolve())
