"""A rollout never passes over a change in the set-up, nor gains or loses what is conserved."""

import gzip
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
from small_cases import dam_break
from support import DEMO, append, write_foam

import adapters
import surrogate
from adapters import InputError
from adapters.foam.setup.constancy import constant_until
from openfoam_io import Time, read_dictionary
from surrogate.transient.conservation import Account, GasMass

WAKE = DEMO / "wake.model"
LONG = " ".join(f"({time} (1 0 {max(time - 30, 0)}))" for time in range(40))
CSV = "nHeaderLine 1; refColumn 0; componentColumns (2); mergeSeparators no;"


@pytest.mark.parametrize(
    ("entry", "end"),
    [
        ("a constant 3; b uniform (1 0 0); c 4; d { type constant; value 1; }", math.inf),
        ("a table ((0 1) (5 2));", math.inf),
        ("a table 3((0 1) (12 1) (20 2));", 12),
        ("a table ((15 1) (20 2));", 15),
        ("a table ((0 1) (20 2));", 10),
        (f"a {{ type table; values ({LONG}); }}", 30),
        ("a table ((0 1) (3 1) (4 2)); aCoeffs { outOfBounds repeat; }", 11),
        ('a tableFile; aCoeffs { file "<case>/rows"; }', 14),
        (f'a {{ type csvFile; file "<case>/rows.csv"; {CSV} }}', 16),
        ('a { type table; file "<case>/missing"; }', 10),
        ("a polynomial ((2 0));", math.inf),
        ("a polynomial ((2 0) (1 1));", 10),
        ("a sine; frequency 1;", 10),
        ("a { type scale; value 3; scale { type linearRamp; duration 8; } }", math.inf),
        ("a { type scale; value 3; scale { type linearRamp; start 13; duration 8; } }", 13),
        ("code #{ operator==(patch().Cf().component(1)); // no time() #};", math.inf),
        ("code #{ operator==(this->db().time().value()); #};", 10),
        ("a { type coded; code #{ return 2*x; #}; }", 10),
        ('a { type expression; expression "sin(time())"; }', 10),
        ("fanCurve table ((0 9) (20 0));", math.inf),
    ],
)
def test_how_long_an_entry_rests(tmp_path, entry, end):
    (tmp_path / "rows").write_text("// measured\n3((0 1) (14 1) (15 2))")
    (tmp_path / "rows.csv").write_text("t,other,value\n0,1,5\n16,2,5\n17,3,6\n")
    entries = read_dictionary(write_foam(tmp_path / "entries", "dictionary", entry), tmp_path)
    assert constant_until(entries, tmp_path, 10)[0] == end


@pytest.fixture
def wake(tmp_path):
    return shutil.copytree(DEMO / "wake", tmp_path / "wake")


def rollout(case, steps=10, **options):
    return list(surrogate.load(WAKE).rollout(adapters.open_case(case), steps, **options))


def edit_field(path, text):
    packed = path.with_suffix(".gz")
    packed.write_bytes(gzip.compress(gzip.decompress(packed.read_bytes()) + text.encode()))


def test_a_rollout_ends_where_a_source_starts(wake):
    model, source = surrogate.load(WAKE), "push { timeStart 213; duration 9; }"
    model.training_range = replace(model.training_range, settings=None)
    write_foam(wake / "constant/fvOptions", "dictionary", source)
    assert list(model.rollout(adapters.open_case(wake), 4))[-1].warnings == []
    with pytest.raises(InputError, match=r"fvOptions\.push changes with time from 213 on"):
        model.rollout(adapters.open_case(wake), 5)


def test_accelerate_leaves_a_changing_value_to_the_solver(openfoam, wake, tmp_path):
    rows = " ".join(f"({200 + 3 * row} {0.1 * max(row - 4, 0):g})" for row in range(20))
    outlet = f"type uniformFixedValue; uniformValue table ({rows}); value uniform 0;"
    edit_field(wake / "210/p", f"boundaryField {{ outlet {{ {outlet} }} }}")
    model = surrogate.load(WAKE)
    model.encoding = replace(
        model.encoding, outputs=[replace(output, level=None) for output in model.encoding.outputs]
    )
    with pytest.raises(InputError, match=r"outlet\.p\.uniformValue changes with time from 212"):
        model.rollout(adapters.open_case(wake), 10)
    report = surrogate.accelerate(model, adapters.open_case(wake), tmp_path / "a", 215, force=True)
    assert (report["predicted"], report["solved"]) == (0, 7)
    assert "outlet.p.uniformValue changes with time" in report["warnings"][0]


def test_a_boundary_value_that_was_changed_at_a_restart(wake):
    edit_field(wake / "210/U", "boundaryField { inlet { value uniform (1.02 0 0); } }")
    with pytest.raises(InputError, match=r"inlet\.U was changed between times 203\.25 and 210"):
        rollout(wake)


def test_a_viscosity_that_was_changed_at_a_restart(wake, tmp_path):
    fresh = shutil.copytree(wake, tmp_path / "fresh", copy_function=shutil.copy)
    append(wake / "system/controlDict", "endTime 999;")
    assert rollout(wake, 1)[0].warnings == rollout(fresh, 1)[0].warnings == []
    append(wake / "system/design", "nu 0.009;")
    with pytest.raises(InputError, match=r"system/design was edited after time 203\.25"):
        rollout(wake)
    assert "system/design" in rollout(wake, 1, force=True)[0].outside_range[0]


def test_a_rollout_keeps_its_water(openfoam, tmp_path):
    case = adapters.open_case(dam_break(tmp_path))
    model, water = surrogate.train([case], steps=1), case.volumes @ case.field("alpha.water")
    # A network that drifts towards a tank with more water in it.
    model.mean_frame[:, -2] += 0.2
    model.network.module.embedder.head.weight.data *= 0
    for frame in model.rollout(case, 5):
        assert case.volumes @ frame["alpha.water"] == pytest.approx(water, rel=0.01)
        assert 0 <= frame["alpha.water"].min() <= frame["alpha.water"].max() <= 1
    model.conserves = False
    with pytest.raises(InputError, match=r"the volume of alpha\.water is off by \+"):
        list(model.rollout(case, 5))


def test_a_shut_in_gas_keeps_its_mass():
    case = adapters.open_case(DEMO / "wake")
    ones, slope = np.ones(case.cell_count), case.centres[:, 0]
    budget = GasMass(case)
    budget.history[Time("1")] = budget.measure({"p": 1e5 * ones, "T": 300 * ones})
    fields = {"p": 1e5 + slope, "p_rgh": 1e5 * ones, "T": 330 * ones}
    assert Account(budget, Time("1")).advance(fields, 2, hold=True) == pytest.approx(0, abs=1e-12)
    assert np.average(fields["p"], weights=case.volumes) == pytest.approx(1.1e5)
    assert np.allclose(fields["p"] - fields["p_rgh"], slope)
