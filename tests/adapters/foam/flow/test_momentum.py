import pytest
from support import MODEL, append

import adapters
import surrogate
from adapters.foam.flow.flow import Flow


def residual(case, fields, time):
    return Flow(case, fields, time).momentum().residual()


def test_the_solvers_answer_satisfies_our_equation_and_smoothing_approaches_it(solved_step):
    case, model = adapters.open_case(solved_step), surrogate.load(MODEL)
    model.residual = None
    plain = model.predict(case)
    model.residual = residual(case, {n: case.field(n) for n in plain}, case.times[-1])
    assert model.residual < 2e-5
    smoothed = model.predict(case).smoothed()
    assert residual(case, smoothed, smoothed.time) < residual(case, plain, plain.time) / 4
    assert smoothed.errors()["U"] < 0.002


@pytest.mark.parametrize(
    ("entry", "term"),
    [
        ("divSchemes { div(phi,U) bounded Gauss QUICK; }", "div(phi,U)"),
        ("gradSchemes { grad(p) leastSquares; }", "grad(p)"),
        ("laplacianSchemes { default Gauss harmonic corrected; }", "laplacian(nuEff,U)"),
    ],
)
def test_a_scheme_that_smoothing_cannot_follow_is_named(step, entry, term):
    append(step / "system/fvSchemes", entry)
    start = surrogate.load(MODEL).predict(adapters.open_case(step)).warm_start()
    (warning,) = (warning for warning in start.warnings if warning.code == "no-smoothing")
    assert term in warning and "fvSchemes" in warning
    assert "phi" in start.fields
