import pytest
from small_cases import speeds

from adapters import InputError
from surrogate.workflows.sweep.designs import sobol_designs, spread_out, table_designs


def test_the_extremes_are_solved_first():
    designs = sobol_designs(["a/b:c=1:2", "a/b:d=(0 0 0):(4 0 0)", "a/b:e=7"], 16)
    assert sorted(int(16 * (own["a/b:c"] - 1)) for own in designs.values()) == list(range(16))
    assert {own["a/b:e"] for own in designs.values()} == {7}
    assert spread_out(speeds(3, 4, 9, 1, 5)) == (["at9", "at1", "at5", "at3", "at4"], 1)


@pytest.mark.parametrize(
    "text",
    [
        "system/a:b,0/U:c\n1.5,2\n2.5,3\n",
        "\ufeffDesigns;\r\n\r\nsystem/a:b;0/U:c;Note\r\n1,5;2;first\r\n;;\r\n2,5;3;\r\n",
        'Case\tsystem/a:b\t0/U:c\ncase000\t"1.5"\t2\ncase001\t 2.5 \t3.0\n',
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    expected = [{"system/a:b": 1.5, "0/U:c": 2}, {"system/a:b": 2.5, "0/U:c": 3}]
    assert table_designs(path) == dict(zip(("case000", "case001"), expected, strict=True))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0/U:a\n1\n$(touch x)\n", "line 3, column 0/U:a: .* is not a plain number"),
        ("case,0/U:a\n../up,1\n", "cannot name a folder"),
        ("case,0/U:a\nb,1\nB,2\n", "taken twice"),
        ("0/U:a,speed\n1,2\n", "column speed has numbers"),
        ("case,0/U:a\na,1\nb,\n", "line 3, column 0/U:a: the cell is empty"),
        ("0/U:a\nn/a\n1\n", "line 2, column 0/U:a: 'n/a' is not"),
        ("0/U:a\n1\n#DIV/0!\n", "line 3, column 0/U:a: '#DIV/0!' is not"),
        ("0/U:a\n1\nabout 2\n", "line 3, column 0/U:a: 'about 2' is not"),
        ('0/U:a\n"1,500"\n', "may or may not be in thousands"),
        ("0/U:a\t0/U:b\n1.500\t2,5\n", "'1.500' may or may not be in thousands"),
        ('0/U:a,note\n1,"open\n2,x\n', "line 2 opens a quotation"),
        ("0/U:a,0/U:b\n1,5\n2,7\n4,1\n7,13\n", "line 5 seems to sum up"),
        ("case,0/U:a\na,1\nb,2\nc,6\nAverage,3\n", "line 5 seems to sum up"),
        ("speed\n1\n", "no line names a column FILE:ENTRY"),
    ],
)
def test_bad_tables(tmp_path, text, cause):
    (path := tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        table_designs(path)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0/U:x\n1,5\n2,125\n", [1.5, 2.125]),
        ("0/U:x,0/U:y\n0,0\n5,1\n10,2\n15,3\n", [0, 5, 10, 15]),
        ("case,0/U:x\nmin,1\nmax,3\nmean,2\n", [1, 3, 2]),
        ("run,0/U:x\n1,4\n2,5\n", [4, 5]),
    ],
)
def test_designs_that_only_look_odd(tmp_path, text, values):
    (path := tmp_path / "t.csv").write_text(text)
    assert [design["0/U:x"] for design in table_designs(path).values()] == values
