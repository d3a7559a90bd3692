import math

import pytest
from support import write_foam

from adapters.foam.setup.constancy import constant_until
from adapters.foam.setup.time_functions import TimeFunctions
from openfoam_io import InputError, read_dictionary

CSV = 'type csvFile; file "<case>/rows.csv"; refColumn 0;'


@pytest.fixture
def read(tmp_path):
    (tmp_path / "rows.csv").write_text("t,a,b\n0,9,1\n4,9,5\n")
    return lambda text: read_dictionary(write_foam(tmp_path / "f", "dictionary", text), tmp_path)


def at_time_3(entries, components=1):
    return TimeFunctions(entries.path.parent, lambda: 3.0).value(entries, "a", components)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 5;", [5]),
        ("a a [0 0 -1 0 0 0 0] 5;", [5]),
        ("a constant 5 [mm];", [0.005]),
        ("a { type constant; value (1 2 3); }", [1, 2, 3]),
        ("a zero;", [0, 0, 0]),
        ("a table ((0 (0 0 0)) (6 (2 4 6)));", [1, 2, 3]),
        ("a table ((0 1) (2 5));", [5]),
        ("a table ((0 1) (2 5)); outOfBounds repeat;", [3]),
        ("a table; aCoeffs { values ((0 1) (4 5)); interpolationScheme step; }", [1]),
        ("a { type table; units ([s] [mm]); values ((0 0) (6 2)); }", [0.001]),
        (f"a {{ {CSV} nHeaderLine 1; componentColumns (2); }}", [4]),
        ("a polynomial ((2 0) (3 2));", [29]),
        ("a polynomial 2((2 0) (3 2));", [29]),
        ("a polynomial (((1 2 3) (0 1 2)));", [1, 6, 27]),
        ("a { type polynomial; coeffs (2 0 3); }", [29]),
        ("a { type sine; period 12; amplitude 2; scale (1 0 0); level (0 1 0); }", [2, 1, 0]),
        ("a { type scale; value (4 0 0); scale { type linearRamp; duration 6; } }", [2, 0, 0]),
    ],
)
def test_values(read, text, expected):
    assert at_time_3(read(text), len(expected)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a table ();", "must be numbers"),
        ("a table 5;", "must be numbers"),
        ("a table ((0 1) (2));", "as many in every row"),
        ("a table ((0 1) (2 high));", "must be numbers"),
        ("a { type table; values; }", "a/fileName is missing"),
        ("a { type polynomial; }", "must be numbers"),
        ("a { type scale; scale 2; }", "a/value is missing"),
        (f"a {{ {CSV} nHeaderLine 0; componentColumns (2); }}", "rows.csv must have numbers"),
        (f"a {{ {CSV} nHeaderLine 1; componentColumns (7); }}", "rows.csv must have numbers"),
        ("a { type coded; }", "the type 'coded' is not supported"),
    ],
)
def test_what_cannot_be_read_has_no_value_and_may_change_at_once(read, tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        at_time_3(read(text))
    assert constant_until(read(text), tmp_path, 3) == (3, "a")


def test_a_value_of_the_wrong_kind_is_refused(read):
    with pytest.raises(InputError, match="3 components instead of 1"):
        at_time_3(read("a (1 0 0);"))


def test_a_polynomial_of_degree_zero_is_constant_in_openfoam_org_s_form(read, tmp_path):
    assert constant_until(read("a polynomial (2 0 0);"), tmp_path, 3)[0] == math.inf


def test_a_fault_of_ours_is_not_blamed_on_the_input(read, tmp_path):
    with pytest.raises(TypeError):
        TimeFunctions(tmp_path, lambda: None).value(read("a polynomial ((2 1));"), "a")
