import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import (
    FIELDS,
    MODEL,
    append,
    cli,
    cli_json,
    copy_step,
    decompose,
    edit,
    entry,
    foam,
    iterations,
    relative_error,
    snapshot,
    warm,
    write_foam,
)

import adapters
from adapters import warm_start_status
from adapters.foam.warm_start.start import write_start
from openfoam_io import Field, Layout


@pytest.fixture(scope="module")
def cold(openfoam, tmp_path_factory):
    case = copy_step(tmp_path_factory.mktemp("cold") / "step")
    return iterations(foam(case, "simpleFoam")), adapters.open_case(case).field("U")


@pytest.mark.parametrize(
    ("layout", "parts", "ranks"),
    [
        ("ascii", 0, 1),
        ("binary", 0, 3),
        ("gzip", 0, 2),
        ("binary", 2, 1),
        ("ascii", 2, 3),
        ("collated", 2, 3),
        ("collated ascii", 2, 2),
        ("0.orig", 0, 1),
        ("0.orig", 2, 3),
    ],
)
def test_the_solver_converges_sooner_in_every_layout(mpi, cold, step, layout, parts, ranks):
    handler = ["-fileHandler", "collated"] * ("collated" in layout)
    if "ascii" in layout:
        append(step / "system/controlDict", "writeFormat ascii;")
    for path in list(step.glob("0/*")):
        if layout == "binary":
            edit(path, "ascii;", "binary;")
        elif layout == "gzip":
            Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()
    if layout == "0.orig":
        (step / "0").rename(step / "0.orig")
    if parts:
        decompose(step, parts, *handler)
    before = snapshot(step)
    for _ in range(2):
        report = cli_json("warm-start", MODEL, step, ranks=ranks)
    assert report["fields"] == [*FIELDS, "phi"]
    assert warm_start_status(step).in_place
    assert (step / "0" / "U.gz").exists() == (layout == "gzip")

    solving = shutil.copytree(step, step.with_name("solving"))
    assert iterations(foam(solving, "simpleFoam", *handler, ranks=parts)) < cold[0] / 2
    solved = adapters.open_case(solving)
    assert relative_error(solved.field("U"), cold[1][solved.cell_ids]) < 3e-3
    assert solved.solved_time() == solved.times[-1]

    cli("warm-start", step, "--undo", ranks=ranks)
    assert snapshot(step) == before


def stored(case, name):
    """Each partition's internal and processor values of a field at time 0."""
    values = {}
    for piece in adapters.open_case(case).mesh.pieces:
        field, mesh = Field(piece.partition_in(Layout(case)).open("0", name), case), piece.mesh
        values[piece.cell_range.partition] = field.internal(
            len(mesh.neighbour if name == "phi" else mesh.cells)
        )
        for patch in (patch for patch in mesh.patches if patch.is_processor):
            values[patch.name] = field.stored_values(patch, np.arange(patch.size))
    return values


@pytest.mark.parametrize("ranks", [1, 3])
def test_processor_patches_are_what_decompose_par_writes(openfoam, mpi, step, tmp_path, ranks):
    other = decompose(copy_step(tmp_path / "other"), 4, split="(2 2 1)")
    cli("warm-start", MODEL, other, ranks=ranks)
    cli("warm-start", MODEL, step, ranks=4 - ranks)
    decompose(step, 4, split="(2 2 1)")
    for name in ("U", "k", "phi"):
        ours, theirs = stored(other, name), stored(step, name)
        assert ours.keys() == theirs.keys()
        assert len(ours) > 8
        assert all(relative_error(ours[key], theirs[key]) < 1e-4 for key in ours)


@pytest.mark.alone
def test_vectors_turn_across_a_rotational_cyclic(openfoam, step):
    sector = """vertices ((1 0 0) (2 0 0) (1.6 1.2 0) (0.8 0.6 0)
    (1 0 1) (2 0 1) (1.6 1.2 1) (0.8 0.6 1));
    blocks (hex (0 1 2 3 4 5 6 7) (3 4 2) simpleGrading (1 1 1));
    defaultPatch { name walls; type wall; }
    turn { type cyclic; transform rotational;
    rotationAxis (0 0 1); rotationCentre (0 0 0); }
    boundary (a { $turn; neighbourPatch b; faces ((0 1 5 4)); }
    b { $turn; neighbourPatch a; faces ((3 7 6 2)); });"""
    write_foam(step / "system/blockMeshDict", "dictionary", sector)
    foam(step, "blockMesh")
    shutil.rmtree(step / "0")
    conditions = 'boundaryField { walls { type slip; } #includeEtc "caseDicts/setConstraintTypes" }'
    write_foam(
        step / "0/U",
        "volVectorField",
        f"dimensions [0 1 -1 0 0]; internalField uniform (0 0 0); {conditions}",
    )
    case = adapters.open_case(decompose(step, 2, split="(1 2 1)"))
    spiral = np.array([[1, 2, 0], [-2, 1, 0], [0, 0, 1]])
    write_start(case, {"U": case.centres @ spiral})
    foam(step, "postProcess", "-func", "mag(U)", ranks=2)
    piece = case.mesh.pieces[0]
    patch = next(patch for patch in piece.mesh.patches if patch.name.endswith("througha"))
    # The field is axisymmetric, and the cells across the cyclic mirror those beside it.
    beside = piece.cells_at(piece.mesh.patch_faces(patch)[0])
    across = case.centres[beside] * [1, -1, 1]
    assert np.allclose(stored(step, "U")[patch.name], across @ spiral)


def test_the_flux_conserves_mass(openfoam, step):
    warm(step)
    foam(step, "postProcess", "-func", "div(phi)")
    case = adapters.open_case(step)
    inflow = case.conditions(["U"]).numbers["speed"] * 0.04 * 0.01
    assert np.abs(case.field("div(phi)") * case.volumes).max() < 1e-5 * inflow


def test_macros_keep_their_meaning_and_their_link_to_the_settings(openfoam, step):
    prediction, _ = warm(step)
    assert np.array_equal(adapters.open_case(step).field("k"), prediction["k"])
    append(step / "system/design", "inletSpeed 20;")
    assert entry(step, "0/U", "boundaryField.inlet.value") == "uniform ( 20 0 0 )"
    assert entry(step, "0/k", "boundaryField.inlet.value") == "uniform 1.5"


def test_an_included_file_may_refer_to_the_internal_field(cold, step):
    (step / "0/include").mkdir()
    (step / "0/include/inlet").write_text("inlet { type fixedValue; value $internalField; }")
    edit(
        step / "0/k",
        "inlet   { type fixedValue; value $internalField; }",
        '#include "include/inlet"',
    )
    original = entry(step, "0/k", "boundaryField.inlet.value")
    for _ in range(2):
        prediction, _ = warm(step)
    assert entry(step, "0/k", "boundaryField.inlet.value") == original
    assert np.array_equal(adapters.open_case(step).field("k"), prediction["k"])
    assert iterations(foam(step, "simpleFoam")) < cold[0] / 2


def test_a_script_that_would_undo_it_is_named(step):
    (step / "Allrun").write_text(
        "# setFields\nrestore0Dir\nrunApplication potentialFoam\nsimpleFoam\n"
    )
    printed = cli("warm-start", MODEL, step).stderr
    assert "since it runs restore0Dir, potentialFoam" in printed
    assert f"foam-surrogate warm-start {MODEL} ." in printed
    assert cli_json("warm-start", MODEL, step, "--status")["in_place"]


def test_status_sees_a_new_mesh_and_a_new_decomposition(openfoam, step):
    warm(decompose(step, 2))
    foam(step, "decomposePar", "-force")
    assert "overwritten" in warm_start_status(step).message
    warm(step)
    append(step / "processor1/constant/polyMesh/points", "")
    assert "mesh has changed" in warm_start_status(step).message


@pytest.mark.alone
def test_collated_files_of_several_io_ranks(openfoam, mpi, step, monkeypatch):
    monkeypatch.setenv("FOAM_IORANKS", "(0 2)")
    monkeypatch.setenv("FOAM_FILEHANDLER", "collated")
    foam(decompose(step, 3), "renumberMesh", "-overwrite", ranks=3)
    assert (step / "processors3_0-1").is_dir()
    cli("warm-start", MODEL, step, ranks=2)
    append(step / "system/controlDict", "endTime 1;")
    residual = foam(step, "simpleFoam", ranks=3).split("Ux, Initial residual = ")[1].split(",")[0]
    assert float(residual) < 0.01
