"""Damaged cases may only ever raise our own error. FUZZ_RUNS=100000 makes this a long run."""

import os
import random
import time

import numpy as np
import pytest
from support import write_foam

import adapters
from openfoam_io import InputError
from openfoam_io.fields import writer
from openfoam_io.syntax.scanner import Encoding

RUNS = int(os.environ.get("FUZZ_RUNS", 1500))
POINTS = np.array([[x, y, z] for x in (0.0, 1, 2) for y in (0, 1) for z in (0, 1)])
FACES = np.array(
    [
        *([4, 6, 7, 5], [0, 1, 3, 2], [8, 10, 11, 9], [0, 4, 5, 1], [4, 8, 9, 5], [2, 3, 7, 6]),
        *([6, 7, 11, 10], [0, 2, 6, 4], [4, 6, 10, 8], [1, 5, 7, 3], [5, 9, 11, 7]),
    ]
)
FIELD = """speed 2; more { a #eval{ 2*$speed }; "b.*" (1 2); }
#include "<constant>/transportProperties"
#if $speed\n dimensions [0 1 -1 0 0 0 0];\n#else\n dimensions [m/s];\n#endif
internalField nonuniform List<vector> 2((1 0 0) (2 0 0));
boundaryField { in { type fixedValue; value uniform ($more.a 0 0); }
"(out|x)" { type inletOutlet; inletValue nonuniform List<vector> 1{(0 0 0)}; }
wall { type noSlip; } #includeEtc "caseDicts/setConstraintTypes" }"""
BOUNDARY = """3(in { type patch; nFaces 1; startFace 1; } out { type patch; nFaces 1; startFace 2; }
walls { type wall; inGroups List<word> 1(wall); nFaces 8; startFace 3; })"""
WORDS = rb"""( ) { } ; " $ ${ #{ #} /* // [ ] - -1 0 1e999 99999999999 2147483648 List<scalar>
List<label> nonuniform uniform #include #eval #calc #if #ifeq #else #endif #remove #neg $more
$internalField 9999999999{0} 0() \ binary ascii faceCompactList faceList
decomposedBlockData""".split()


def two_cells(case, encoding):
    def listed(values, item):
        opening, closing = writer.list_brackets(len(values), encoding)
        return opening + b"".join(writer.encode_rows(np.array(values), item, encoding)) + closing

    compact = listed(range(0, 45, 4), "label") + listed(FACES.ravel(), "label")
    plain = f"11({' '.join('4({} {} {} {})'.format(*face) for face in FACES)})".encode()
    mesh = case / "constant" / "polyMesh"
    write_foam(mesh / "boundary", "polyBoundaryMesh", BOUNDARY)
    for name, kind, body in [
        ("points", "vectorField", listed(POINTS, "vector")),
        ("faces", *(("faceCompactList", compact) if encoding.binary else ("faceList", plain))),
        ("owner", "labelList", listed([0, 0, 1, *[0, 1] * 4], "label")),
        ("neighbour", "labelList", listed([1], "label")),
    ]:
        (mesh / name).write_bytes(
            writer.header(kind, name, encoding).replace(b"arch", b"note") + body
        )
    write_foam(case / "0" / "U", "volVectorField", FIELD)
    write_foam(case / "constant" / "transportProperties", "dictionary", "nu [0 2 -1 0 0] 1e-5;")


def use(path):
    case = adapters.open_case(path)
    case.info()
    case.conditions(["U"])
    case.patch_values("U", case.field("U"), None, predicted=False)
    return case.grid, case.volumes


def damaged(content, draws):
    content = bytearray(content)
    for _ in range(draws.choice([1, 1, 2, 4])):
        start = draws.randrange(len(content) + 1)
        other = draws.randrange(len(content) + 1)
        content[start : start + draws.choice([0, 0, 1, 1, 3, 12, 10**6])] = draws.choice(
            [b"", draws.randbytes(1), b" %b " % draws.choice(WORDS), content[other : other + 20]]
        )
    return content


@pytest.mark.parametrize("encoding", [Encoding(), Encoding(True), Encoding(True, "<i8", "<f4")])
def test_damage_ends_in_our_own_error(tmp_path, encoding):
    two_cells(tmp_path, encoding)
    assert use(tmp_path)[1].tolist() == pytest.approx([1, 1])
    files = sorted(path for path in tmp_path.rglob("*") if path.is_file())
    files += [tmp_path / "0" / "U"] * 3
    draws, refused = random.Random(str(encoding)), 0
    for _ in range(RUNS):
        path = draws.choice(files)
        sound, started = path.read_bytes(), time.monotonic()
        path.write_bytes(damaged(sound, draws))
        try:
            with np.errstate(all="ignore"):
                use(tmp_path)
        except InputError as error:
            refused += 1
            assert str(tmp_path) in str(error)
        assert time.monotonic() - started < 20
        path.write_bytes(sound)
    assert refused > RUNS / 3
