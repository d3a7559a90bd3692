"""Tables of designs and of conditions."""

import pytest

from adapters import InputError
from adapters.files.table.conditions import conditions_from_table
from surrogate.workflows.sweep.designs import table_designs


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
    "text",
    [
        "case,Re,note\na,1500.5,first\nb,2,\n",
        "My runs\n\nRe ; Case\r\n1500,5 ; runs\\a.vtu\r\n;\r\n2 ; B\r\n",
        'case\tRe\na.vtu\t"1.5005e3"\nb\t2\n',
    ],
)
def test_tables_as_they_are_saved(tmp_path, text):
    (table := tmp_path / "t.csv").write_text(text)
    (case := tmp_path / "a.vtu").touch()
    assert conditions_from_table(table, [case, tmp_path / "b"]) == [{"Re": 1500.5}, {"Re": 2}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('case,Re\na,"1,500"\n', "line 2, column Re: '1,500' may or may not be in thousands"),
        ("case;Re\na;1.500\n", "may or may not be in thousands"),
        ("case,Re\na,1,5\n", "line 2 has a value under no heading"),
        ("case,Re\na,5 m/s\n", "'5 m/s' is not a plain number"),
        ("case,Re\na,\nb,1\n", "the cell is empty"),
        ("case,Re\nb,1\n", "has no row for"),
        ("case,Re\na,1\na,2\n", "lines 2 and 3 both describe"),
        ("case,U\na,(1 0 0)\n", "is not a plain number"),
        ("case,Re\n#runs/a,1\nb,2\n", "has no row for"),
        ("run,Re\na,1\n", "no line names a column `case`"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, text, cause):
    (table := tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        conditions_from_table(table, [tmp_path / "a"])


def read_both(tmp_path, text, encoding="utf-8", names=("a", "b")):
    """The values of the column 0/U:x as designs, which must be those as conditions too."""
    (path := tmp_path / "t.csv").write_bytes(text.encode(encoding))
    designs = table_designs(path)
    assert list(designs) == list(names)
    assert conditions_from_table(path, [tmp_path / name for name in names]) == [*designs.values()]
    return [design["0/U:x"] for design in designs.values()]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("mark", ";\t")
def test_encodings(tmp_path, encoding, mark):
    text = "case;0/U:x;note\r\nDüse;12,5;Anströmung\r\nb;3;\r\n".replace(";", mark)
    assert read_both(tmp_path, text, encoding, ("Düse", "b")) == [12.5, 3]


@pytest.mark.parametrize(
    "text",
    [
        "case,0/U:x,about,when\na,1500.5,2nd mesh,2026-01-02\nb,2,3D,31.01.2026 12:30\n",
        "case,0/U:x,note,Run date\na,1500.5,7,46024\nb,2,redone,46025\n",
        "case,0/U:x\n,m/s\na,1500.5\nb,2\nTotal,1502.5\n",
        "case;0/U:x\nunit;[m2/s]\na;1.500,5\n# c;9\nb;2\n\nExported by Al; 3 May 2026\n",
        'Name,Al\nRuns, May; second try\n\ncase,0/U:x\na,"1,500.5"\nThe slow ones\nb,2\n',
        "# case,0/U:x\na,1500.5\n// was 3, then 4, then 2\nb,2",
        "sep=;\ncase;0/U:x\na;1 500,5\ncase;0/U:x\nb;2\n",
        "about,case,0/U:x\n#1 of two,a,1500.5\n#2 of two,b,2\nSum:,,1502.5\n",
    ],
)
def test_only_data_pass_for_data(tmp_path, text):
    assert read_both(tmp_path, text) == [1500.5, 2]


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
