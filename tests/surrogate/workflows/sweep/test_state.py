import json

from adapters import InputError
from surrogate.workflows.sweep.state import CaseResult, SweepState

COLD = {"status": "converged", "start": "cold", "iterations": 9, "seconds": 1.5}
COLD |= {"mesh_seconds": 0.2, "ranks": 1, "time": 9.0, "mesh": "m1", "forces": {}, "model": 0}
WARM = COLD | {"start": "warm"}


def opened(folder, stored):
    (path := folder / ".sweep.json").write_text(json.dumps({"state": stored}))
    return SweepState(path, {}, [])


def test_a_row_keeps_its_columns_and_their_order():
    assert list(CaseResult.from_row(COLD).as_row().items()) == list(COLD.items())


def test_a_journal_is_written_as_it_was_read(tmp_path):
    stored = {"rows": {"a": COLD}, "rounds": [{"cases": 2, "left": 1, "seconds": 8}], "format": 2}
    stored |= {"unconfirmed": [], "ends": {"a": 9.0}, "disagreement": None}
    stored["baseline"] = {"iterations": 9, "limits": {"U": 0.1}}
    state = opened(tmp_path, stored)
    assert state.migrate(read_again=None) == []
    state.journal.state = {}
    state.save()
    assert json.loads(state.journal.path.read_text())["state"] == stored


def test_format_1_gets_new_numbers_where_its_cases_can_be_read(tmp_path):
    def read_again(name, result):
        if name == "gone":
            raise InputError(name, "no such case")
        result.summary = {"forces": {"area": 2}}

    state = opened(tmp_path, {"rows": {"a": WARM, "gone": COLD}, "rounds": [], "ends": {}})
    codes = [warning.code for warning in state.migrate(read_again)]
    assert codes == ["earlier-results", "earlier-warm-runs"]
    stored = json.loads(state.journal.path.read_text())["state"]
    assert stored["rows"] == {"a": WARM | {"forces": {"area": 2}}, "gone": COLD}
    assert stored["format"] == 2
