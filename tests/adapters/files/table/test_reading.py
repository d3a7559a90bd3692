import pytest

from adapters import InputError
from adapters.files.table.conditions import conditions_from_table
from surrogate.workflows.sweep.designs import table_designs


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
    ("text", "line"),
    [
        ("0/U:x\n1\n\n3\n", 3),
        ('0/U:x\r\n1\r\n""\r\n3\r\n', 3),
        ("0/U:x\n\n2\n", 2),
        ("0/U:x;\n1;\n;\n3;\n", 3),
    ],
)
def test_a_hole_in_a_single_column_is_named(tmp_path, text, line):
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    with pytest.raises(InputError, match=f"line {line} is empty, but values follow"):
        table_designs(path)


@pytest.mark.parametrize(
    "text",
    [
        "\n0/U:x\n1\n3\n\n\n",
        "0/U:x\r\r\n1\r\r\n3\r\r\n",
        "0/U:x\n1\n\n# the fast one\n3\n\nMade by Al\n",
        "0/U:x,note\n1,a\n\n3,b\n",
    ],
)
def test_other_empty_lines_are_nothing(tmp_path, text):
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    assert [design["0/U:x"] for design in table_designs(path).values()] == [1, 3]
