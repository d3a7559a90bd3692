import gzip
import json

import meshio
import numpy as np
import pytest
import pyvista
from scipy.spatial import KDTree
from support import (
    FIELDS,
    cli,
    cli_json,
    foam,
    one_error,
    read_cells,
    relative_error,
    run,
    write_foam,
)
from test_opening import on_ranks

import adapters
import surrogate
from adapters import InputError
from adapters.files.table.conditions import conditions_from_table


def box(gain=1.0):
    image = pyvista.ImageData(dimensions=(7, 6, 5), spacing=(0.5, 0.2, 0.25))
    image.cell_data["T"] = gain * image.cell_centers().points[:, 0]
    image.point_data["V3"] = gain * image.points
    return image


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


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_pieces_go_to_ranks_and_ghosts_count_once(mpi, tmp_path, ranks):
    grid = box().cast_to_unstructured_grid()
    grid["cell_id"] = np.arange(120)
    grid.save(tmp_path / "whole.vtu")
    for number, (rows, own) in enumerate(
        [(range(90), range(60)), (range(30, 120), range(60, 120))]
    ):
        piece = grid.extract_cells(rows)
        piece.cell_data["vtkGhostType"] = np.isin(rows, own, invert=True).astype(np.uint8)
        piece.save(tmp_path / f"{number}.vtu")
    pieces = '<Piece Source="0.vtu"/><Piece Source="1.vtu"/>'
    (tmp_path / "box.pvtu").write_text(
        f"<VTKFile><PUnstructuredGrid>{pieces}</PUnstructuredGrid></VTKFile>"
    )
    (whole,) = on_ranks(1, tmp_path, "-", tmp_path / "whole.vtu")[1]
    counts, found = on_ranks(ranks, tmp_path, "-", tmp_path / "box.pvtu", tmp_path / "whole.vtu")
    assert counts == [[120 // ranks] * ranks] * 2
    assert whole["wall_distance"].min() == pytest.approx(0.1)
    for arrays in found:
        assert all(np.allclose(arrays[name], values) for name, values in whole.items())


def test_a_flat_mesh_has_walls_and_corners_at_its_rim():
    from surrogate.inputs.features import cell_features

    plane = pyvista.ImageData(dimensions=(9, 9, 1), origin=(-4, -4, 0))
    x, y, _ = plane.cell_centers().points.T
    case = adapters.open_case(plane.extract_cells((x < 0) | (y < 0)))
    features = cell_features(case)
    assert case.flat_axis == 2
    assert features["wall_distance"].min() == pytest.approx(0.5)
    assert np.allclose(features["edge_distance"], np.linalg.norm(case.centres, axis=1))


def test_foam_to_vtk_series(openfoam, solved_step):
    foam(solved_step, "foamToVTK")
    source, case = (
        adapters.open_case(solved_step),
        adapters.open_case(next(solved_step.glob("VTK/*.series"))),
    )
    assert (case.name, case.times, case.flat_axis) == ("solved", source.times, 2)
    assert case.solved_fields(case.solved_time()) == FIELDS
    assert relative_error(case.field("U"), source.field("U")) < 1e-6


def test_openfoams_exports_hold_the_case(openfoam, solved_step):
    source = adapters.open_case(solved_step)
    zones = (
        f"{{ name {name}; type cellZoneSet; action new; source boxToCell; box {box}; }}"
        for name, box in (("left", "(-9 -9 -9) (0.1 9 9)"), ("low", "(-9 -9 -9) (9 0.01 9)"))
    )
    write_foam(solved_step / "system/topoSetDict", "dictionary", f"actions ({' '.join(zones)});")
    for command in ("topoSet", "foamToEnsight", "foamMeshToFluent", "foamToVTK -legacy"):
        foam(solved_step, *command.split())
    for name in ("EnSight/solved.case", "VTK/solved.vtk.series", "fluentInterface/solved.msh"):
        case = adapters.open_case(solved_step / name)
        assert case.cell_count == source.cell_count
        assert case.volumes.sum() == pytest.approx(source.volumes.sum())
        if not name.endswith(".msh"):
            assert (case.times, case.solved_fields(case.solved_time())) == (source.times, FIELDS)
            same = KDTree(source.centres).query(case.centres)[1]
            assert relative_error(case.field("U"), source.field("U")[same]) < 1e-6
            assert not case.field("p", 0).any()
    mesh = solved_step / "fluentInterface/solved.msh"
    mesh.write_bytes(mesh.read_bytes()[:-2000])
    with pytest.raises(InputError, match="is cut off"):
        adapters.open_case(mesh)


def test_cgns_from_paraview(pvpython, tmp_path):
    box().cast_to_structured_grid().cast_to_unstructured_grid().save(tmp_path / "box.vtu")
    script = "from paraview.simple import *; SaveData('box.cgns', OpenDataFile('box.vtu'))"
    run(pvpython, "-c", script, cwd=tmp_path, timeout=120)
    case = adapters.open_case(tmp_path / "box.cgns")
    assert (case.cell_count, case.volumes.sum()) == (120, pytest.approx(3))
    assert np.allclose(case.field("T"), case.centres[:, 0])
    assert case.conditions([]).numbers == {}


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


@pytest.mark.parametrize("suffix", [".vtu", ".vtk", ".vtkhdf"])
def test_a_cut_off_file_is_refused(tmp_path, suffix):
    box().cast_to_unstructured_grid().save(path := tmp_path / f"box{suffix}")
    path.write_bytes(path.read_bytes()[:-400])
    assert f"{path}: is cut off" in one_error(cli("info", path, check=False))


def test_surfaces_with_conditions_from_a_table_field_data_or_an_option(tmp_path):
    def sphere(name, gain):
        surface = pyvista.Sphere(theta_resolution=12, phi_resolution=12)
        surface.point_data["p"] = gain * (2 + surface.points[:, 0])
        surface.save(tmp_path / f"{name}.vtp")
        return surface

    gains = [1, 1.5, 2, 2.5, 3, 3.5, 4]
    for number, gain in enumerate(gains):
        sphere(f"s{number}", gain)
    rows = "".join(
        f"s{number};{str(gain).replace('.', ',')}\r\n" for number, gain in enumerate(gains)
    )
    (tmp_path / "table.csv").write_text(f"\ufeffCase;gain\r\n{rows};\r\n")
    files = sorted(tmp_path.glob("*.vtp"))
    model = tmp_path / "m.model"
    surrogate.train(
        files, conditions=conditions_from_table(tmp_path / "table.csv", files), steps=250
    ).save(model)

    unseen, path = sphere("unseen", 2.2), tmp_path / "unseen.vtp"
    assert "needs the condition gain" in one_error(cli("evaluate", model, path, check=False))
    assert cli_json("evaluate", model, path, "--condition", "gain=2.2")["errors"]["p"] < 0.1
    unseen.field_data["gain"] = [2.2]
    unseen.save(path)
    cli("predict", model, path, "-o", tmp_path)
    assert (
        relative_error(
            read_cells(tmp_path / "unseen.pvd")[0]["p"], adapters.open_case(path).field("p")
        )
        < 0.03
    )
    with pytest.raises(InputError, match="holds a prediction"):
        surrogate.train([tmp_path / "unseen.pvd"], steps=1)


def test_an_ensight_field_that_is_cut_off_is_refused(openfoam, solved_step):
    foam(solved_step, "foamToEnsight", "-ascii")
    path, expected = solved_step / "EnSight/solved.case", adapters.open_case(solved_step).field("p")
    assert np.allclose(adapters.open_case(path).field("p"), expected, atol=1e-3)
    field = max(solved_step.glob("EnSight/data/*/p"))
    field.write_bytes(field.read_bytes()[:50_000])
    with pytest.raises(InputError, match="p: is cut off"):
        adapters.open_case(path).field("p")
