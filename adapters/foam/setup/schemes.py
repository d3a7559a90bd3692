"""What fvSchemes and fvSolution say, above all about the momentum equation. Rank-local."""

from typing import Any

from adapters.case import Conditions
from adapters.foam.setup.entries import scalar
from adapters.fv import Schemes
from openfoam_io import Dictionary, InputError, Layout, is_transient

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
    """The schemes and relaxation of the momentum equation, given the case's physical `settings`.

    None unless the flow is steady and incompressible, with no sources but rotating frames.
    Raises `InputError`, naming the entry, for a scheme that smoothing cannot follow.
    """
    if not _is_plain_flow(layout, settings):
        return None
    schemes = layout.required("system", "fvSchemes")
    name, argument = _convection(schemes)
    linear_weight, gradient_weight = _CONVECTION[name]
    return Schemes(
        linear_weight,
        gradient_weight,
        name == "linearUpwindV",
        max(float(argument), 1e-9) if name == "limitedLinearV" else 0.0,
        _gradient_limit(schemes, argument if gradient_weight else "grad(U)"),
        _gradient_limit(schemes, "grad(U)"),
        _gradient_limit(schemes, "grad(p)"),
        _correction_limit(schemes),
        _relaxation(layout.required("system", "fvSolution")),
    )


def velocity_gradient_scheme(layout: Layout) -> tuple[float, bool]:
    """The coefficient that limits grad(U), or 0, and whether the scheme is leastSquares.

    Every limiter counts as cellLimited, and every other scheme as Gauss linear. On a wall they
    affect only the tangential gradient, since the normal one follows from the wall's value.
    """
    schemes = layout.dictionary("system", "fvSchemes")
    if schemes is None or "gradSchemes" not in schemes:
        return 0.0, False
    terms = schemes.section("gradSchemes")
    is_stated = "grad(U)" in terms or "default" in terms
    words = _scheme(schemes, "gradSchemes", "grad(U)") if is_stated else []
    is_limited = words and "Limited" in str(words[0]) and isinstance(words[-1], int | float)
    return float(words[-1]) if is_limited else 0.0, "leastSquares" in words


def linear_solvers(layout: Layout) -> Dictionary | None:
    """The `solvers` of fvSolution, or None if the case has none."""
    solution = layout.dictionary("system", "fvSolution")
    return solution.section("solvers") if solution and "solvers" in solution else None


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


def _convection(schemes: Dictionary) -> tuple[str, Any]:
    """The scheme's name, and the gradient or the coefficient that it takes."""
    match [word for word in _scheme(schemes, "divSchemes", "div(phi,U)") if word != "bounded"]:
        case ["Gauss", "upwind" | "linear" as name, *_]:
            return name, None
        case ["Gauss", "linearUpwind" | "linearUpwindV" | "LUST" as name, str(gradient), *_]:
            return name, gradient
        case ["Gauss", "limitedLinearV" as name, int(limit) | float(limit), *_]:
            return name, limit
    raise _unsupported(schemes, "div(phi,U)", ", ".join(_CONVECTION))


def _correction_limit(schemes: Dictionary) -> float:
    match _scheme(schemes, "laplacianSchemes", "laplacian(nuEff,U)"):
        case ["Gauss", "linear", "corrected", *_]:
            return 1.0
        case ["Gauss", "linear", "uncorrected" | "orthogonal", *_]:
            return 0.0
        case ["Gauss", "linear", "limited", *_, int(limit) | float(limit)]:
            return float(limit)
    supported = "Gauss linear with corrected, uncorrected, orthogonal or limited"
    raise _unsupported(schemes, "laplacian(nuEff,U)", supported)


def _relaxation(solution: Dictionary) -> float:
    factors = solution
    for name in ("relaxationFactors", "equations"):
        factors = factors.section(name) if name in factors else factors
    return scalar(factors, "U", scalar(factors, "default", 1.0))


def _unsupported(schemes: Dictionary, term: str, supported: str) -> InputError:
    return InputError(schemes.path, f"the scheme for {term} is not one of these: {supported}")


def _scheme(schemes: Dictionary, section: str, term: str) -> list[Any]:
    terms = schemes.section(section)
    return terms.tokens(term if term in terms else "default")


def _gradient_limit(schemes: Dictionary, term: str) -> float:
    match _scheme(schemes, "gradSchemes", term):
        case ["Gauss", "linear"]:
            return 0.0
        case ["cellLimited", "Gauss", "linear", int(limit) | float(limit)]:
            return float(limit)
    raise _unsupported(schemes, term, "Gauss linear, cellLimited Gauss linear")
