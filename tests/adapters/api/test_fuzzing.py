"""Damaged cases may only ever raise our own error. FUZZ_RUNS=100000 makes this a long run."""

import os
import random
import time

import numpy as np
import pytest
from small_cases import two_cells

import adapters
from openfoam_io import InputError
from openfoam_io.syntax.scanner import Encoding

RUNS = int(os.environ.get("FUZZ_RUNS", 1500))
WORDS = rb"""( ) { } ; " $ ${ #{ #} /* // [ ] - -1 0 1e999 99999999999 2147483648 List<scalar>
List<label> nonuniform uniform #include #eval #calc #if #ifeq #else #endif #remove #neg $more
$internalField 9999999999{0} 0() \ binary ascii faceCompactList faceList
decomposedBlockData""".split()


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
