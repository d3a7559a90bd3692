import gzip
import shutil

import numpy as np
import pytest
from support import MODEL, copy_step

import adapters
import surrogate
from adapters import InputError


def test_ways_to_name_and_to_save_a_case(tmp_path, step):
    model = surrogate.load(MODEL)
    expected = model.predict(adapters.open_case(step))["U"]
    other = copy_step(tmp_path / "my étape (2)")
    for path in [*other.glob("0/*"), *other.glob("system/*"), *other.glob("constant/*Properties")]:
        path.write_bytes(
            b"\xef\xbb\xbf// d\xe9j\xe0\r\n" + path.read_bytes().replace(b"\n", b"\r\n")
        )
    (other / "0" / "k.gz").write_bytes(gzip.compress((other / "0" / "k").read_bytes()))
    (other / "0" / "k").unlink()
    (other / "0" / "U").rename(other / "0" / "U.orig")
    (other / "0").rename(other / "0.orig")
    (other / "case.foam").touch()
    for path in (other, other / "case.foam", other / "system" / "controlDict"):
        case = adapters.open_case(path)
        assert case.name == "my étape (2)"
        assert np.array_equal(model.predict(case)["U"], expected)


def test_times_keep_their_spelling(step):
    for name in ("1e-05", "0.010", "-2", "0.orig"):
        shutil.copytree(step / "0", step / name)
    case = adapters.open_case(step)
    assert case.times == [-2, 0, 1e-5, 0.01]
    assert [str(time) for time in case.times] == ["-2", "0", "1e-05", "0.010"]
    assert case.field("p", time="0.01").shape == (case.cell_count,)
    with pytest.raises(InputError, match="has no time 7"):
        case.field("p", time=7)


@pytest.mark.parametrize(
    ("name", "cells", "partitions", "field"),
    [
        ("binary-no-arch", 64, 1, "U"),
        ("gzip-ascii", 64, 1, "U"),
        ("gzip-binary", 64, 1, "U"),
        ("decomposed-ascii", 20, 4, "alpha"),
        ("decomposed-binary", 20, 4, "alpha"),
        ("collated-org5", 20, 4, "alpha"),
        ("tensor-fields-v2106", 32, 1, "turbulenceProperties:R"),
    ],
)
def test_other_peoples_cases(shared_cases, tmp_path, name, cells, partitions, field):
    case = adapters.open_case(shared_cases / name)
    assert (case.cell_count, case.partitions) == (cells, partitions)
    assert np.ptp(case.field(field)) > 0
    if "C" in case.field_names():
        assert np.allclose(case.field("C"), case.centres, rtol=1e-5, atol=1e-12)
    assert adapters.convert(case, tmp_path / "out.pvd") == case.times
