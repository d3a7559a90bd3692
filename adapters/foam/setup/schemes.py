"""How a case discretises its momentum equation, where that is a way that we follow. Rank-local."""

from typing import Any, NamedTuple

from adapters.case.conditions import Conditions
from openfoam_io import Dictionary, InputError, Layout
from openfoam_io.case.controls import control_dictionary, is_transient

# Models whose whole stress follows from `nut`.
_EDDY_VISCOSITY = ("kEpsilon", "RNGkEpsilon", "realizableKE", "kOmega", "SpalartAllmaras")
_LOW_REYNOLDS = ("LaunderSharmaKE", "LamBremhorstKE", "v2f")
# The shares of linear interpolation, and of the upwind cell's slope, in a face's value.
_CONVECTION = {
    "upwind": (0.0, 0.0),
    "linear": (1.0, 0.0),
    "linearUpwind": (0.0, 1.0),
    "linearUpwindV": (0.0, 1.0),
    "LUST": (0.75, 0.25),
    "limitedLinearV": (1.0, 0.0),
}


class Schemes(NamedTuple):
    linear_share: float
    slope_share: float
    # The V schemes: whether the slope's share is bounded, and limitedLinearV's coefficient or 0.
    bounds_slope: bool
    linear_limit: float
    # cellLimited's coefficients, or 0: for convection, for stresses, and for the pressure.
    convection_limit: float
    velocity_limit: float
    pressure_limit: float
    # How much of the correction for non-orthogonal faces is allowed, from 0 to 1.
    correction: float
    relaxation: float


def momentum_schemes(layout: Layout, settings: Conditions) -> Schemes | None:
    """None unless the flow is steady and incompressible, with no sources but rotating frames."""
    try:
        return _read(layout) if _is_plain_flow(layout, settings) else None
    except (InputError, KeyError, IndexError, TypeError, ValueError):
        return None


def velocity_gradient_scheme(layout: Layout) -> tuple[float, bool]:
    """The coefficient that limits grad(U), or 0, and whether it is found by least squares.

    Every limiter counts as cellLimited, and every other scheme as Gauss linear. On a wall they
    give only the slopes along it, since the slope across it follows from the wall's own value.
    """
    chosen = layout.dictionary("system", "fvSchemes")
    if chosen is None or "gradSchemes" not in chosen:
        return 0.0, False
    terms = chosen.section("gradSchemes")
    is_stated = "grad(U)" in terms or "default" in terms
    words = _scheme(chosen, "gradSchemes", "grad(U)") if is_stated else []
    is_limited = words and "Limited" in str(words[0]) and isinstance(words[-1], int | float)
    return float(words[-1]) if is_limited else 0.0, "leastSquares" in words


def _is_plain_flow(layout: Layout, settings: Conditions) -> bool:
    controls = control_dictionary(layout)
    solver = controls.word("solver", "") or controls.word("application")
    kind = settings.words.get("turbulenceProperties.simulationType")
    model = settings.words.get(f"turbulenceProperties.{kind}.model", "Stokes")
    return (
        solver in ("simpleFoam", "incompressibleFluid")
        and not is_transient(layout)
        and not any(name.startswith("fv") for name in settings.settings)
        and kind in ("RAS", "laminar")
        and "transportProperties.transportModel" not in settings.words
        and model.startswith((*_EDDY_VISCOSITY, *_LOW_REYNOLDS, "Stokes"))
    )


def _read(layout: Layout) -> Schemes:
    chosen = layout.required("system", "fvSchemes")
    words = [word for word in _scheme(chosen, "divSchemes", "div(phi,U)") if word != "bounded"]
    name, (linear_share, slope_share) = words[1], _CONVECTION[words[1]]
    _, interpolation, *normal = _scheme(chosen, "laplacianSchemes", "laplacian(nuEff,U)")
    if interpolation != "linear":
        raise ValueError(interpolation)
    corrections = {"corrected": 1, "uncorrected": 0, "orthogonal": 0, "limited": normal[-1]}
    factors = layout.required("system", "fvSolution").get("relaxationFactors", {})
    factors = factors.get("equations", factors)
    return Schemes(
        linear_share,
        slope_share,
        name == "linearUpwindV",
        max(float(words[2]), 1e-9) if name == "limitedLinearV" else 0.0,
        _gradient_limit(chosen, words[2] if slope_share else "grad(U)"),
        _gradient_limit(chosen, "grad(U)"),
        _gradient_limit(chosen, "grad(p)"),
        float(corrections[normal[0]]),
        float(factors.get("U", factors.get("default", 1))),
    )


def _scheme(chosen: Dictionary, section: str, term: str) -> list[Any]:
    terms = chosen.section(section)
    return terms.tokens(term if term in terms else "default")


def _gradient_limit(chosen: Dictionary, term: str) -> float:
    match _scheme(chosen, "gradSchemes", term):
        case ["Gauss", "linear"]:
            return 0.0
        case ["cellLimited", "Gauss", "linear", limit]:
            return float(limit)
    raise ValueError(term)
