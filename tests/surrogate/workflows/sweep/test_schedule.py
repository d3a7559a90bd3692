from surrogate.workflows.sweep import schedule


def test_slow_blends_give_the_network_a_trial():
    def is_next(blend, *networks):
        rows = [{"model": 0, "seconds": 60}] + [
            {"model": 1, "source": "blend", "seconds": blend}
        ] * 3
        rows += [{"model": 1, "source": "network", "seconds": seconds} for seconds in networks]
        return schedule.blend_is_next(rows, [{}])

    assert [is_next(5), is_next(30), is_next(30, 40), is_next(30, 20)] == [True, False, True, False]


def test_training_stops_once_it_has_not_paid():
    def solved(seconds):
        return [{"model": 0, "seconds": 60}] * 4 + [{"model": 1, "seconds": seconds}] * 4

    rounds = [{"cases": 4, "left": 50, "seconds": 200}]
    assert schedule.training_seconds(solved(20), rounds, 46, 4) > 0
    assert schedule.training_seconds(solved(59), rounds, 46, 4) == 0
    assert schedule.training_seconds(solved(20), rounds, 1, 4) == 0
    assert schedule.warm_starts_harm(solved(90), rounds)
