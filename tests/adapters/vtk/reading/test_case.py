import gzip
import json

import meshio
import numpy as np
import pytest
import pyvista
from small_meshes import box
from support import read_cells

import adapters
from adapters import InputError


@pytest.mark.parametrize("suffix", [".vtu", ".vtk", ".vti", ".vtm", ".vtkhdf", ".xdmf", "memory"])
def test_formats(tmp_path, suffix):
    source, grid = tmp_path / f"box{suffix}", box().cast_to_unstructured_grid()
    if suffix == "memory":
        source = grid
    elif suffix == ".xdmf":
        meshio.write(source, pyvista.to_meshio(grid))
    else:
        halves = [grid.extract_cells(rows) for rows in np.split(np.arange(120), 2)]
        {".vti": box(), ".vtm": pyvista.MultiBlock(halves)}.get(suffix, grid).save(source)
    case = adapters.open_case(source)
    info = case.info()
    assert (info["cells"], info["fields"]) == (120, ["T", "V3"])
    assert info["volume"] == pytest.approx(3)
    assert info["patches"]["boundary"]["faces"] == 2 * (30 + 24 + 20)
    assert np.allclose(case.field("T"), case.centres[:, 0])
    assert np.allclose(case.field("V3"), case.centres)


def test_a_flat_mesh_has_walls_and_corners_at_its_rim():
    from surrogate.inputs.features import cell_features

    plane = pyvista.ImageData(dimensions=(9, 9, 1), origin=(-4, -4, 0))
    x, y, _ = plane.cell_centers().points.T
    case = adapters.open_case(plane.extract_cells((x < 0) | (y < 0)))
    features = cell_features(case)
    assert case.flat_axis == 2
    assert features["wall_distance"].min() == pytest.approx(0.5)
    assert np.allclose(features["edge_distance"], np.linalg.norm(case.centres, axis=1))


@pytest.mark.parametrize("suffix", [".obj", ".stl", ".vtp"])
def test_gzipped_surfaces(tmp_path, suffix):
    pyvista.Cube(x_length=2).triangulate().save(plain := tmp_path / f"cube{suffix}")
    (packed := tmp_path / f"cube{suffix}.gz").write_bytes(gzip.compress(plain.read_bytes()))
    case = adapters.open_case(packed)
    assert (case.name, case.cell_count, case.volumes.sum()) == ("cube", 12, pytest.approx(10))


def test_times_inside_a_file(tmp_path, monkeypatch):
    # meshio puts the arrays in the working directory.
    monkeypatch.chdir(tmp_path)
    mesh = pyvista.to_meshio(box().cast_to_unstructured_grid())
    with meshio.xdmf.TimeSeriesWriter("box.xdmf") as writer:
        writer.write_points_cells(mesh.points, mesh.cells)
        for time in (0.1, 0.3):
            writer.write_data(time, cell_data={"T": [np.full(120, time)]})
    case = adapters.open_case("box.xdmf")
    assert (case.cell_count, case.times) == (120, [0.1, 0.3])
    assert [case.field("T", time).mean() for time in case.times] == pytest.approx([0.1, 0.3])


def test_a_time_that_a_restart_lists_again_counts_once(tmp_path):
    for gain in (1, 2):
        box(gain).save(tmp_path / f"{gain}.vti")
    files = [{"name": f"{gain}.vti", "time": 5} for gain in (1, 2)]
    (tmp_path / "a.vti.series").write_text(json.dumps({"files": files}))
    entries = 2 * '<DataSet timestep="5" file="2.vti"/>'
    (tmp_path / "a.pvd").write_text(f"<VTKFile><Collection>{entries}</Collection></VTKFile>")
    for name in ("a.vti.series", "a.pvd"):
        assert np.array_equal(adapters.open_case(tmp_path / name).field("T"), box(2)["T"])


@pytest.mark.parametrize("name", ["a.pvd", "a.vtkhdf"])
def test_conditions_that_could_not_be_converted_are_missed(solved_step, tmp_path, name):
    (solved_step / "constant/transportProperties").write_text("FoamFile { } nu { 1")
    adapters.convert(adapters.open_case(solved_step), path := tmp_path / name)
    with pytest.raises(InputError, match="conditions could not be read"):
        adapters.open_case(path).conditions([])
    assert adapters.open_case(path, conditions={"Re": 3}).conditions([]).numbers == {"Re": 3}


def test_a_mesh_in_memory_is_left_as_it_was():
    grid = box().cast_to_unstructured_grid()
    grid.point_data["vtkValidPointMask"] = np.ones(grid.n_points, np.int8)
    grid.field_data.update({"Re": [5.0], "title": ["a run"]})
    before = grid.copy()
    assert adapters.open_case(grid).conditions([]).numbers == {"Re": 5}
    assert grid == before


def test_points_without_data_are_left_out():
    def check(mesh, cells):
        case = adapters.open_case(mesh)
        assert (case.cell_count, case.field_names()) == (cells, ["V3"])
        assert np.allclose(case.field("V3"), case.centres, atol=1e-6)
        assert case.bounds[1, 0] == pytest.approx(3)

    del (source := box()).cell_data["T"]
    wider = pyvista.ImageData(dimensions=(10, 6, 5), spacing=source.spacing)
    check(wider.sample(source), 120)
    check(pyvista.PolyData(wider.points).sample(source), 210)

    wider.point_data["V3"] = np.where(outside := wider.points[:, :1] > 3.1, -999, wider.points)
    blanked = wider.cast_to_structured_grid()
    blanked.hide_points(outside[:, 0])
    check(blanked, 120)

    grid = source.cast_to_unstructured_grid()
    stray = pyvista.UnstructuredGrid(grid.cells, grid.celltypes, np.r_[grid.points, [[50, 0, 0]]])
    stray.point_data["V3"] = stray.points
    check(stray, 120)


def test_other_peoples_vtk_files(shared_cases, tmp_path):
    files = sorted((shared_cases / "vtk").glob("*.vt?"))
    assert files
    for path in files:
        case = adapters.open_case(path)
        adapters.convert(case, tmp_path / "out.pvd")
        grid, original = read_cells(tmp_path / "out.pvd")[1], pyvista.read(path)
        assert case.cell_count == grid.n_cells == original.n_cells
        assert grid.volume == pytest.approx(original.volume)


def test_a_field_named_volume_is_not_taken_for_the_volumes():
    mesh = pyvista.ImageData(dimensions=(3, 2, 2), spacing=(2, 1, 1))
    mesh.cell_data["Volume"] = [7.0, 8.0]
    case = adapters.open_case(mesh)
    assert case.volumes == pytest.approx([2, 2])
    assert case.field("Volume").tolist() == [7, 8]
