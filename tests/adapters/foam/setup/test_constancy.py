import math

import pytest
from support import write_foam

from adapters.foam.setup.constancy import constant_until
from openfoam_io import read_dictionary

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
