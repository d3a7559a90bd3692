import adapters


def test_a_later_attempt_that_crashes_leaves_the_result_alone(solved_step):
    steps = "".join(f"Time = {n}\nSolving for Ux\n" for n in (227, 228))
    (solved_step / "log.again").write_text(f"{steps}#1  Foam::sigFpe::sigHandler(int)\n")
    assert adapters.summarise(adapters.open_case(solved_step))["forces"]["total"]
