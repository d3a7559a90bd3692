"""How a case discretises its momentum equation, where that is a way that we follow. Rank-local."""

from typing import Any

from adapters.case.conditions import Conditions
from adapters.foam.setup.coordinates import scalar
from adapters.fv.flow_setup import Schemes
from openfoam_io import Dictionary, InputError, Layout
from openfoam_io.case.controls import is_transient

# Models whose whole stress follows from `nut`.
_EDDY_VISCOSITY = ("kEpsilon", "RNGkEpsilon", "realizableKE", "kOmega", "SpalartAllmaras")
_LOW_REYNOLDS = ("LaunderSharmaKE", "LamBremhorstKE", "v2f")
# The weights of linear interpolation, and of the upwind cell's gradient, in a face's value.
_CONVECTION = {
    "upwind": (0.0, 0.0),
    "linear": (1.0, 0.0),
    "linearUpwind": (0.0, 1.0),
    "linearUpwindV": (0.0, 1.0),
    "LUST": (0.75, 0.25),
    "limitedLinearV": (1.0, 0.0),
}


def momentum_schemes(layout: Layout, settings: Conditions) -> Schemes | None:
    """None unless the flow is steady and incompressible, with no sources but rotating frames.

    Raises `InputError`, naming the entry, for a scheme that smoothing cannot follow.
    """
    if not _is_plain_flow(layout, settings):
        return None
    chosen = layout.required("system", "fvSchemes")
    name, argument = _convection(chosen)
    linear_weight, gradient_weight = _CONVECTION[name]
    return Schemes(
        linear_weight,
        gradient_weight,
        name == "linearUpwindV",
        max(float(argument), 1e-9) if name == "limitedLinearV" else 0.0,
        _gradient_limit(chosen, argument if gradient_weight else "grad(U)"),
        _gradient_limit(chosen, "grad(U)"),
        _gradient_limit(chosen, "grad(p)"),
        _correction_limit(chosen),
        _relaxation(layout.required("system", "fvSolution")),
    )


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
    controls = layout.dictionary("system", "controlDict") or Dictionary(layout.root)
    solver = controls.word("solver", "") or controls.word("application", "")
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


def _convection(chosen: Dictionary) -> tuple[str, Any]:
    """The scheme's name, and the gradient or the coefficient that it takes."""
    match [word for word in _scheme(chosen, "divSchemes", "div(phi,U)") if word != "bounded"]:
        case ["Gauss", "upwind" | "linear" as name, *_]:
            return name, None
        case ["Gauss", "linearUpwind" | "linearUpwindV" | "LUST" as name, str(gradient), *_]:
            return name, gradient
        case ["Gauss", "limitedLinearV" as name, int(limit) | float(limit), *_]:
            return name, limit
    raise _unsupported(chosen, "div(phi,U)", ", ".join(_CONVECTION))


def _correction_limit(chosen: Dictionary) -> float:
    match _scheme(chosen, "laplacianSchemes", "laplacian(nuEff,U)"):
        case ["Gauss", "linear", "corrected", *_]:
            return 1.0
        case ["Gauss", "linear", "uncorrected" | "orthogonal", *_]:
            return 0.0
        case ["Gauss", "linear", "limited", *_, int(limit) | float(limit)]:
            return float(limit)
    raise _unsupported(chosen, "laplacian(nuEff,U)", "Gauss linear with a usual correction")


def _relaxation(solution: Dictionary) -> float:
    factors = solution
    for name in ("relaxationFactors", "equations"):
        factors = factors.section(name) if name in factors else factors
    return scalar(factors, "U", scalar(factors, "default", 1.0))


def _unsupported(chosen: Dictionary, term: str, supported: str) -> InputError:
    return InputError(chosen.path, f"the scheme for {term} is not one of these: {supported}")


def _scheme(chosen: Dictionary, section: str, term: str) -> list[Any]:
    terms = chosen.section(section)
    return terms.tokens(term if term in terms else "default")


def _gradient_limit(chosen: Dictionary, term: str) -> float:
    match _scheme(chosen, "gradSchemes", term):
        case ["Gauss", "linear"]:
            return 0.0
        case ["cellLimited", "Gauss", "linear", int(limit) | float(limit)]:
            return float(limit)
    raise _unsupported(chosen, term, "Gauss linear, cellLimited Gauss linear")
