import numpy as np
import pytest

import adapters
from adapters import InputError

CASE = """FORMAT
type: ensight gold
GEOMETRY
model: a.geo
VARIABLE
scalar per element: T T.scalar
"""
CUBE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)] * 2, float)
CUBE[4:, 2] = 1


def encoded(items, binary):
    """Words, whole numbers, arrays of values, and tables with a row for each element."""
    chunks = []
    for item in items:
        if isinstance(item, str):
            chunks.append(item.encode().ljust(80, b"\0") if binary else f"{item}\n".encode())
        elif binary:
            chunks.append(np.array(item, "f4" if np.ndim(item) == 1 else "i4").tobytes())
        elif np.ndim(item) == 1:
            chunks += [b"%12.5e\n" % value for value in item]
        else:
            chunks += [b"".join(b"%10d" % n for n in row) + b"\n" for row in np.atleast_2d(item)]
    return b"".join(chunks)


def write_case(folder, binary):
    """Two parts, each of three unit cubes. Returns the .case file and its geometry file."""
    geometry = ["C Binary"] if binary else []
    geometry += ["cubes", "in a row", "node id off", "element id off"]
    field = ["T"]
    for part in (1, 2):
        points = np.concatenate([CUBE + np.array([x, 2 * part, 0]) for x in range(3)])
        geometry += ["part", part, f"row{part}", "coordinates", 24, points.T.ravel()]
        geometry += ["hexa8", 3, np.arange(1, 25).reshape(3, 8)]
        field += ["part", part, "hexa8", np.full(3, 300.0)]
    (folder / "a.case").write_text(CASE)
    (folder / "a.geo").write_bytes(encoded(geometry, binary))
    (folder / "T.scalar").write_bytes(encoded(field, binary))
    return folder / "a.case", folder / "a.geo"


@pytest.mark.parametrize("binary", [False, True])
def test_a_geometry_file_that_is_cut_off_is_refused(tmp_path, binary):
    path, geometry = write_case(tmp_path, binary)
    case = adapters.open_case(path)
    assert (case.volumes.sum(), case.field("T").tolist()) == (pytest.approx(6), [300] * 6)
    whole = geometry.read_bytes()
    # At most of these lengths VTK would crash, and at some it would make up the missing cells.
    between_lists = whole.rindex(b"hexa8")
    for length in range(0, len(whole) - 90, 37):
        # A cut between the last part's points and its elements leaves a valid file.
        if -30 < length - between_lists < 90:
            continue
        geometry.write_bytes(whole[:length])
        with pytest.raises(InputError, match="is cut off"):
            adapters.open_case(path)
