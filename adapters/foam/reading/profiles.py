"""What a boundary condition holds besides its mean values: profiles, switches and functions."""

from collections import defaultdict
from contextlib import suppress

import numpy as np

from adapters.case import Conditions
from adapters.case.patterns import Profile, uniform_value
from adapters.foam.reading.boundary_data import mapped_profile
from adapters.foam.reading.case import FoamCase
from adapters.foam.reading.conditions import condition_name, face_values
from adapters.foam.reading.pieces import Piece
from adapters.foam.setup.entries import FILE_KEYS, SWITCHES, is_code, is_prescribed, numbers_of
from openfoam_io import CONSTRAINT_TYPES, Dictionary, InputError, Patch, Time
from openfoam_io.syntax.dictionary import UnresolvedError

# Entries that a user may set face by face. In others, solvers keep their state.
_PROFILES = (
    *("value", "gradient", "refValue", "refGradient", "valueFraction", "uniformValue"),
    *("uniformGradient", "freestreamValue", "inletValue", "p0", "T0", "q", "h", "Ta"),
    *("z0", "Ks", "Cs", "traction", "pressure", "emissivity"),
)
_LABELS = ("name", "redirectType", "patchType", "libs", *FILE_KEYS)


def boundary_profiles(case: FoamCase, name: str, time: Time) -> dict[str, Profile]:
    """Collective: each prescribed value of a field that varies over its patch.

    The keys are names of conditions, such as `inlet.U`.
    """
    parts: dict[str, list[tuple[Piece, Patch, np.ndarray]]] = defaultdict(list)
    mapped = {}
    for piece, field in case.files.open(name, time).items():
        for patch in (p for p in piece.mesh.patches if p.type not in CONSTRAINT_TYPES and p.size):
            # A rotating frame sets the velocity of the walls that it carries.
            if name == "U" and patch.is_wall and case.rotating_frames:
                continue
            condition, rows = field.condition(patch), piece.mesh.patch_faces(patch)[1]
            for key in (key for key in _PROFILES if _is_profile(condition, key) and len(rows)):
                # `boundary_values` reports such an entry among the unknown conditions.
                with suppress(UnresolvedError):
                    if (values := face_values(field, condition, key, patch.size, rows)) is not None:
                        parts[condition_name(patch.name, name, key)].append((piece, patch, values))
            if profile := mapped_profile(case.layout, patch, name, field.item):
                mapped[condition_name(patch.name, name, "boundaryData")] = profile
    # Every rank must visit every entry, also those of patches that it has no faces of.
    here = {entry: found[0][2].shape[1] for entry, found in parts.items()}
    here |= {entry: profile.values.shape[1] for entry, profile in mapped.items()}
    by_rank, profiles = case.ranks.gather_all(here), {}
    for entry, width in sorted({item for widths in by_rank for item in widths.items()}):
        faces = [piece.polygons(patch) for piece, patch, _ in parts[entry]]
        profile = Profile(
            np.concatenate([np.empty((0, width)), *(part[2] for part in parts[entry])]),
            np.concatenate([np.empty((0, 3)), *(part.geometry[0] for part in faces)]),
            np.concatenate([[], *(part.areas for part in faces)]),
        )
        # Each rank on the patch has read all the mapped values, which must count once.
        if entry in mapped and not any(entry in widths for widths in by_rank[: case.ranks.rank]):
            profile = mapped[entry]
        if uniform_value(profile.values, case.ranks) is None:
            profiles[entry] = profile
    return profiles


def boundary_choices(case: FoamCase, name: str, setup: Time) -> Conditions:
    """Rank-local: a field's switches on each patch, and the numbers of functions such as a sine."""
    conditions = Conditions()
    piece, field = next(iter(case.files.open(name, setup).items()))
    for patch in (patch for patch in piece.mesh.patches if patch.type not in CONSTRAINT_TYPES):
        # A patch without faces needs no entry.
        with suppress(InputError):
            _add_choices(conditions, f"{patch.name}.{name}", field.condition(patch), depth=0)
    return conditions


def _add_choices(conditions: Conditions, prefix: str, entries: Dictionary, depth: int) -> None:
    for key, entry in entries.entries.items():
        name, value = f"{prefix}.{key}", entry.value
        if key in _LABELS or is_code(key):
            continue
        if isinstance(value, Dictionary):
            _add_choices(conditions, name, value, depth + 1)
        elif len(value) == 1 and isinstance(value[0], str):
            conditions.words[name] = SWITCHES.get(value[0], value[0])
        # `boundary_values` has the numbers of the condition's entries, and their `value(s)`.
        elif depth > 1 or (depth == 1 and key not in ("value", "values")):
            try:
                if (numbers := numbers_of(entries, key)) is not None:
                    conditions.add(name, numbers)
            except UnresolvedError as error:
                conditions.unknown[name] = error


def _is_profile(condition: Dictionary, key: str) -> bool:
    is_state = key == "inletValue" and condition.word("type") != "inletOutlet"
    return key in condition.entries and is_prescribed(condition, key) and not is_state
