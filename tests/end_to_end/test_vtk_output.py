import json
import shutil

import h5py
import numpy as np
import pytest
import pyvista
from small_cases import two_cells
from support import (
    DEMO,
    FIELDS,
    MODEL,
    cli,
    decompose,
    foam,
    read_cells,
    relative_error,
    run,
    snapshot,
    write_foam,
)

import adapters
import surrogate
from adapters import InputError
from openfoam_io.syntax.scanner import Encoding

PARAVIEW = """
import json, sys
from paraview import servermanager, simple
reader = simple.OpenDataFile(sys.argv[1])
report = []
for time in list(reader.TimestepValues):
    integral = simple.IntegrateVariables(Input=reader)
    reader.UpdatePipeline(time); integral.UpdatePipeline(time)
    grid, totals = servermanager.Fetch(reader), servermanager.Fetch(integral).GetCellData()
    polyhedra = sum(grid.GetCellType(i) == 42 for i in range(grid.GetNumberOfCells()))
    report.append([time, grid.GetNumberOfCells(), polyhedra, totals.GetArray("Volume").GetValue(0)])
print(json.dumps(report))
"""


@pytest.mark.parametrize("file_format", ["pvd", "vtkhdf"])
@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_vtk_reads_back_what_was_predicted(mpi, step, tmp_path, ranks, file_format):
    before = snapshot(step)
    cli("predict", MODEL, step, "-o", tmp_path / "out", "--format", file_format, ranks=ranks)
    assert snapshot(step) == before
    case = adapters.open_case(step)
    expected = surrogate.load(MODEL).predict(case)
    arrays, grid = read_cells(tmp_path / "out" / f"step.{file_format}")
    assert np.array_equal(arrays["cell_id"], case.cell_ids)
    assert np.allclose(grid.compute_cell_sizes()["Volume"], case.volumes[grid["cell_id"]])
    for name in FIELDS:
        assert relative_error(arrays[name], expected[name]) < 1e-5


@pytest.mark.parametrize("ranks", [1, 3])
def test_convert_is_exact_and_has_the_patches(mpi, tmp_path, ranks):
    cli("convert", DEMO / "step", "-o", tmp_path / "step.pvd", ranks=ranks)
    case = adapters.open_case(DEMO / "step")
    assert pyvista.get_reader(tmp_path / "step.pvd").time_values == case.times
    arrays, _ = read_cells(tmp_path / "step.pvd", case.times[-1])
    assert all(np.array_equal(arrays[name], case.field(name)) for name in FIELDS)

    reader = pyvista.get_reader(tmp_path / "step.patches.pvd")
    reader.set_active_time_value(case.times[-1])
    patches = reader.read()[0]
    assert patches.keys() == ["inlet", "outlet", "roof", "floor"]
    assert not patches["floor"]["U"].any()
    assert np.array_equal(patches["floor"]["p"], case.field("p")[patches["floor"]["cell_id"]])
    assert np.allclose(patches["inlet"]["U"][:, 0], case.conditions(["U"]).numbers["inlet.U.x"])
    assert patches["inlet"].area == pytest.approx(0.04 * 0.01)


def test_two_predictions_are_identical(tmp_path, step):
    for name in ("a", "b"):
        cli("predict", MODEL, step, "-o", tmp_path / name, fresh=name == "b")
    first, second = (read_cells(tmp_path / name / "step.pvd")[0] for name in ("a", "b"))
    assert all(np.array_equal(first[name], second[name]) for name in FIELDS)


@pytest.fixture(scope="module")
def converted(mpi, snappy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    case = shutil.copytree(snappy, folder / "sphere")
    shutil.copytree(case / "0", case / "0.5")
    decompose(case, 2, "-time", "0:", method="scotch")
    for name in ("sphere.pvd", "sphere.vtkhdf"):
        cli("convert", case, "-o", folder / name, ranks=3)
    return folder, adapters.open_case(snappy)


@pytest.mark.parametrize("name", ["sphere.pvd", "sphere.vtkhdf"])
def test_polyhedra_stay_whole_and_in_order(converted, name):
    folder, case = converted
    for time in (0, 0.5):
        arrays, grid = read_cells(folder / name, time)
        assert np.array_equal(arrays["V"], case.field("V"))
        assert np.array_equal(grid.celltypes, case.grid.types[grid["cell_id"]])
        # VTK's own sizes are too large for concave cells, so these come from its faces.
        again = adapters.open_case(grid)
        assert np.allclose(again.volumes, grid["V"], rtol=1e-9)
        assert grid.volume == pytest.approx(case.volumes.sum(), rel=2e-3)
    with h5py.File(folder / "sphere.vtkhdf") as file:
        assert len(file["VTKHDF/Types"]) == case.cell_count


def test_paraview_opens_every_time_and_polyhedron(converted, pvpython):
    folder, case = converted
    (folder / "look.py").write_text(PARAVIEW)
    clean = ("env", "-i", "PATH=/usr/bin:/bin", f"HOME={folder}")
    report = json.loads(run(*clean, pvpython, folder / "look.py", folder / "sphere.pvd").stdout)
    polyhedra = np.count_nonzero(case.grid.types == 42)
    volume = pytest.approx(case.volumes.sum(), rel=2e-3)
    assert report == [[time, case.cell_count, polyhedra, volume] for time in (0, 0.5)]


@pytest.mark.parametrize("name", ["out.pvd", "out.vtkhdf"])
def test_an_empty_rank_symmetric_tensors_and_a_late_field(mpi, tmp_path, name):
    two_cells(case := tmp_path / "case", Encoding())
    text = "dimensions []; internalField uniform (11 12 13 22 23 33); boundaryField {}"
    write_foam(case / "1" / "R<&>", "volSymmTensorField", text)
    cli("convert", case, "-o", tmp_path / name, ranks=3)
    assert read_cells(tmp_path / name, 0)[0]["U"].tolist() == [[1, 0, 0], [2, 0, 0]]
    assert read_cells(tmp_path / name, 1)[0]["R<&>"].tolist() == [[11, 22, 33, 12, 23, 13]] * 2
    assert adapters.open_case(tmp_path / name).field("R<&>")[0].tolist() == [11, 12, 13, 22, 23, 33]


@pytest.mark.parametrize("name", ["out.pvd", "out.vtkhdf"])
def test_a_moving_mesh_is_written_as_it_moves(openfoam, step, tmp_path, name):
    before = adapters.open_case(step).volumes.sum()
    shutil.copytree(step / "0", step / "1")
    scaled = shutil.copytree(step, tmp_path / "scaled")
    foam(scaled, "transformPoints", "-scale", "2")
    (step / "1" / "polyMesh").mkdir()
    shutil.copy(scaled / "constant/polyMesh/points", step / "1" / "polyMesh")
    adapters.convert(adapters.open_case(step), tmp_path / name)
    volumes = [read_cells(tmp_path / name, time)[1].volume for time in (0, 1)]
    assert volumes == pytest.approx([before, 8 * before])


@pytest.mark.parametrize("parts", [0, 2])
def test_the_prediction_as_a_case_of_its_own(openfoam, mpi, solved_step, tmp_path, parts):
    if parts:
        decompose(solved_step, parts, "-time", "0:")
    before, new = snapshot(solved_step), tmp_path / "new"
    cli("predict", MODEL, solved_step, "--openfoam", new, ranks=3)
    assert snapshot(solved_step) == before
    expected = surrogate.load(MODEL).predict(adapters.open_case(solved_step))
    assert relative_error(adapters.open_case(new).field("U"), expected["U"]) < 1e-5
    log = foam(new, "postProcess", "-func", "patchAverage(name=outlet,U)", ranks=parts)
    mean = float(log.split("of U = (")[1].split()[0])
    assert 5 < mean < 25
    with pytest.raises(InputError, match="has no solver results"):
        adapters.open_case(new).solved_time()
    with pytest.raises(InputError, match="never replaced"):
        expected.write_openfoam(solved_step)
