import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import write_foam

from openfoam_io import Field, InputError, Patch
from openfoam_io.fields import writer
from openfoam_io.syntax.files import open_file
from openfoam_io.syntax.lists import COMPONENTS
from openfoam_io.syntax.scanner import Encoding

VELOCITY = (0, 1, -1, 0, 0, 0, 0)


@pytest.fixture
def field(tmp_path):
    def parse(internal="uniform 0", boundary="", kind="Scalar", dimensions="[0 0 0 0 0 0 0]"):
        text = f"dimensions {dimensions}; internalField {internal}; boundaryField {{ {boundary} }}"
        return Field(open_file(write_foam(tmp_path / "f", f"vol{kind}Field", text)), tmp_path)

    return parse


def patch(name, kind="patch", groups=()):
    return Patch(name, kind, 0, 2, groups, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("uniform 2", [2, 2]),
        ("nonuniform List<scalar> 2(1 2)", [1, 2]),
        ("nonuniform List<scalar>\r\n2\r\n(\r\n1. // a\r\n/* ) */ +.2e1\r\n)", [1, 2]),
        ("nonuniform List<scalar> 2{4}", [4, 4]),
        ("nonuniform List<scalar> (1 2)", [1, 2]),
        ("nonuniform 2(1 2)", [1, 2]),
        ("nonuniform List<scalar> 0()", []),
        ("nonuniform 0()", []),
        ("uniform 1 [bar]", [1e5]),
        ("[mm] uniform 3", [3e-3]),
        ("uniform 1; referenceLevel 100", [101]),
    ],
)
def test_list_forms_and_units(field, text, expected):
    assert field(text).internal(len(expected)).tolist() == expected


@pytest.mark.parametrize(
    "text", ["[0 1 -1 0 0 0 0]", "[0 1 -1 0 0]", "[m s^-1]", "[m/s]", "[velocity]", "[length/time]"]
)
def test_dimensions(field, text):
    assert field(dimensions=text).dimensions == VELOCITY


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nonuniform List<scalar> 2(1 2)", "has 2 values, but the mesh needs 3"),
        ("uniform (1 2 3)", "does not hold scalar values"),
        ("uniform 1 [furlong]", "unknown unit 'furlong'"),
    ],
)
def test_wrong_values_name_the_entry(field, text, cause):
    with pytest.raises(InputError, match=f"f: internalField .*{cause}"):
        field(text).internal(3)


def test_which_entry_applies_to_a_patch(field, monkeypatch):
    monkeypatch.delenv("WM_PROJECT_DIR", raising=False)
    entries = {'".*"': "any", '"in.*"': "pattern", "wall": "wall", "hot": "hot", "lid": "named"}
    boundary = " ".join(f"{key} {{ type {kind}; }}" for key, kind in entries.items())
    parsed = field(boundary=boundary + ' #includeEtc "caseDicts/setConstraintTypes"')
    expected = {
        patch("lid", "wall", ("wall",)): "named",
        patch("inner", "wall", ("hot", "wall")): "hot",
        patch("inlet"): "pattern",
        patch("outlet"): "any",
        patch("sides", "empty"): "empty",
        patch("axis", "wedge", ("wedge",)): "wedge",
    }
    assert {each: parsed.condition(each).word("type") for each in expected} == expected
    with pytest.raises(InputError, match="boundaryField/outlet is missing"):
        field().condition(patch("outlet"))


@st.composite
def stored_fields(draw):
    item = draw(st.sampled_from(["scalar", "vector", "symmTensor", "tensor"]))
    width = draw(st.sampled_from([4, 8]))
    encoding = Encoding(draw(st.booleans()), draw(st.sampled_from(["<i4", "<i8"])), f"<f{width}")
    shape = (draw(st.integers(0, 12)), *[COMPONENTS[item]] * (item != "scalar"))
    numbers = st.floats(allow_nan=False, allow_infinity=False, width=8 * width)
    values = draw(arrays(np.float64, shape, elements=numbers))
    kind = f"vol{item[0].upper()}{item[1:]}Field"
    patches = {"wall": ("fixedValue", values[:2])}
    head, tail = writer.around_new_field(kind, "f", VELOCITY, len(values), patches, encoding)
    return head + b"".join(writer.encode_rows(values, item, encoding)) + tail, values


@given(stored_fields(), st.booleans())
@settings(max_examples=400)
def test_what_is_written_is_read_back_exactly(tmp_path_factory, stored, states_widths):
    content, values = stored
    path = tmp_path_factory.getbasetemp() / "round-trip"
    path.write_bytes(content if states_widths else content.replace(b"arch ", b"note ", 1))
    parsed = Field(open_file(path), path.parent)
    assert parsed.dimensions == VELOCITY
    assert np.array_equal(parsed.internal(len(values)), values)


@given(st.lists(st.from_regex(r"-?[0-9]{1,30}(\.[0-9]{0,30})?(e[-+]?[0-9]{1,2})?", fullmatch=True)))
def test_any_spelling_of_a_number_rounds_as_python_does(tmp_path_factory, numbers):
    listed = f"nonuniform List<scalar> ({' '.join(numbers)})"
    text = f"dimensions []; internalField {listed}; boundaryField {{}}"
    path = write_foam(tmp_path_factory.getbasetemp() / "numbers", "volScalarField", text)
    assert Field(open_file(path), path.parent).internal(len(numbers)).tolist() == [
        *map(float, numbers)
    ]
