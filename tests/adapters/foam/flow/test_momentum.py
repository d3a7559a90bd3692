from support import MODEL

import adapters
import surrogate
from adapters.foam.flow.flow import Flow
from adapters.fv.smoothing import Momentum


def residual(case, fields, time):
    return Momentum.of(Flow(case, fields, time)).residual()


def test_the_solvers_answer_satisfies_our_equation_and_smoothing_approaches_it(solved_step):
    case, model = adapters.open_case(solved_step), surrogate.load(MODEL)
    plain = model.predict(case)
    model.residual = residual(case, {n: case.field(n) for n in plain}, case.times[-1])
    assert model.residual < 2e-5
    swept = model.predict(case)
    assert residual(case, swept, swept.time) < residual(case, plain, plain.time) / 4
    assert swept.errors()["U"] < 0.002
