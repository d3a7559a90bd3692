"""Nothing that a network sees depends on which way round a file lists a face's points."""

import json

import numpy as np
from small_meshes import SHAPES, at_random
from support import python


def test_normals_on_three_ranks(mpi, tmp_path):
    at_random(SHAPES["two bodies"]).save(path := tmp_path / "bodies.vtp")
    script = (
        "import sys, adapters; ranks = adapters.world()\n"
        "parts = ranks.gather_all(adapters.open_case(sys.argv[1], ranks).normals.tolist())\n"
        "ranks.on_root(lambda: print(sum(parts, [])))"
    )
    printed = python("-c", script, path, ranks=3, timeout=120).stdout
    assert np.allclose(json.loads(printed), SHAPES["two bodies"].cell_normals, atol=1e-5)
