from surrogate.workflows.sweep import schedule
from surrogate.workflows.sweep.state import CaseResult, Round

COLD = CaseResult(seconds=60)
ROUNDS = [Round(cases=4, left=50, seconds=200)]


def test_slow_blends_give_the_network_a_trial():
    def is_next(blend, *networks):
        cases = [COLD] + [CaseResult(model=1, source="blend", seconds=blend)] * 3
        cases += [CaseResult(model=1, source="network", seconds=seconds) for seconds in networks]
        return schedule.blend_is_next(cases, ROUNDS)

    assert [is_next(5), is_next(30), is_next(30, 40), is_next(30, 20)] == [True, False, True, False]


def test_training_stops_once_it_has_not_paid():
    def solved(seconds):
        return [COLD] * 4 + [CaseResult(model=1, seconds=seconds)] * 4

    assert schedule.training_seconds(solved(20), ROUNDS, 46, 4) > 0
    assert schedule.training_seconds(solved(59), ROUNDS, 46, 4) == 0
    assert schedule.training_seconds(solved(20), ROUNDS, 1, 4) == 0
    assert schedule.warm_starts_harm(solved(90), ROUNDS)
