"""Tables of designs and of conditions."""

import pytest

from adapters import InputError
from adapters.table import conditions_from_table
from surrogate.sweeping.designs import table_designs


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
        ("run,Re\na,1\n", "no line names a column `case`"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, text, cause):
    (table := tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        conditions_from_table(table, [tmp_path / "a"])
