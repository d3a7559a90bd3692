import json

import numpy as np
import pytest
import pyvista
from small_meshes import SPHERE, box
from support import cli, cli_json, foam, program, read_cells, relative_error, run

import adapters
import surrogate

PARAVIEW = """
import json, sys
from paraview import servermanager, simple
grid = servermanager.Fetch(simple.OpenDataFile(sys.argv[1]))
values, count = grid.GetPointData().GetArray("w"), grid.GetNumberOfPoints()
print(json.dumps([[*grid.GetPoint(n), values.GetValue(n)] for n in range(count)]))
"""


def solved(mesh, gain):
    mesh = mesh.cast_to_unstructured_grid()
    mesh.clear_data()
    mesh.point_data["w"] = gain * np.sin(3.0 * mesh.points).sum(axis=1, dtype=float)
    mesh.field_data["gain"] = [gain]
    return mesh


def by_position(points, values):
    """The values in an order that does not depend on the pieces. Copies must be equal."""
    return np.unique(np.c_[points, values], axis=0)[:, 3]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model, and one unseen case in a single file and in two pieces."""
    folder = tmp_path_factory.mktemp("points")
    for gain in (1, 2):
        solved(box(), gain).save(folder / f"train{gain}.vtu")
    surrogate.train(sorted(folder.glob("train*")), steps=10).save(folder / "m.model")
    (mesh := solved(box(), 1.5)).save(folder / "whole.vtu")
    for number, rows in enumerate(np.split(np.arange(120), [47])):
        (piece := mesh.extract_cells(rows)).field_data["gain"] = [1.5]
        piece.save(folder / f"piece{number}.vtu")
    pieces = '<Piece Source="piece0.vtu"/><Piece Source="piece1.vtu"/>'
    (folder / "pieces.pvtu").write_text(f"<VTKFile><P>{pieces}</P></VTKFile>")
    return folder


def expected(folder):
    return surrogate.load(folder / "m.model").predict(adapters.open_case(folder / "whole.vtu"))


@pytest.mark.parametrize("ranks", [2, 3])
def test_each_point_is_one_row_with_the_same_inputs(mpi, folder, tmp_path, ranks):
    halves = [box().extract_cells(rows) for rows in np.split(np.arange(120), 2)]
    meshes = {
        "surface": SPHERE,
        "plane": pyvista.Plane(i_resolution=5, j_resolution=4).triangulate(),
        "cloud": pyvista.PolyData(box().points),
        "cracked": pyvista.merge(halves, merge_points=False),
        "one cell": pyvista.ImageData(dimensions=(2, 2, 2)),
    }
    paths = [folder / "whole.vtu", folder / "pieces.pvtu"]
    for name, mesh in meshes.items():
        solved(mesh, 1).save(path := tmp_path / f"{name}.vtu")
        paths.append(path)
    differences = program("points_on_ranks.py", *paths, ranks=ranks)
    assert len(differences) == len(paths)
    assert all(max(of_case.values()) < 1e-9 for of_case in differences), differences


@pytest.mark.parametrize(("ranks", "ending"), [(2, "vtkhdf"), (3, "pvd")])
def test_every_piece_of_the_output_has_all_its_points(mpi, folder, tmp_path, ranks, ending):
    cases, serial = [folder / "whole.vtu", folder / "pieces.pvtu"], expected(folder)
    wanted = by_position(serial.case.centres, serial["w"])
    for case in cases:
        options = ("-o", tmp_path, "--format", ending, "--csv", tmp_path / "t.csv", "--slices")
        cli("predict", folder / "m.model", case, *options, ranks=ranks)
        cells, grid = read_cells(path := tmp_path / f"{case.stem}.{ending}")
        assert list(cells) == ["cell_id"]
        assert grid.n_points > 210
        assert "strongest_slice" in grid.point_data
        assert relative_error(by_position(grid.points, grid["w"]), wanted) < 1e-5
        assert adapters.open_case(path).on_points().cell_count == 210
        assert case.stem in (tmp_path / "t.csv").read_text()


def test_ranks_that_share_the_cases_learn_on_points(mpi, folder, tmp_path):
    cases = [*sorted(folder.glob("train*")), folder / "pieces.pvtu"]
    assert program("train_briefly.py", tmp_path / "m.model", 1, 3, *cases, ranks=2)
    assert surrogate.load(tmp_path / "m.model").location.kind == "points"


def test_errors_do_not_depend_on_the_ranks(mpi, folder, tmp_path):
    options = ("--report", tmp_path / "r.html")
    result = cli_json("evaluate", folder / "m.model", folder / "pieces.pvtu", *options, ranks=3)
    assert result["errors"] == pytest.approx(expected(folder).errors(), rel=1e-5)
    assert 'alt="Error maps"' in (tmp_path / "r.html").read_text()


def test_paraview_shows_point_data(mpi, pvpython, folder, tmp_path):
    cli("predict", folder / "m.model", folder / "whole.vtu", "-o", tmp_path, ranks=2)
    (tmp_path / "look.py").write_text(PARAVIEW)
    clean = ("env", "-i", "PATH=/usr/bin:/bin", f"HOME={tmp_path}")
    done = run(*clean, pvpython, tmp_path / "look.py", tmp_path / "whole.pvd")
    shown, serial = np.array(json.loads(done.stdout)), expected(folder)
    wanted = by_position(serial.case.centres, serial["w"])
    assert relative_error(by_position(shown[:, :3], shown[:, 3]), wanted) < 1e-5


def test_the_cell_data_of_foam_to_vtk_are_the_originals(openfoam, solved_step):
    foam(solved_step, "foamToVTK", "-latestTime")
    case = adapters.open_case(next(solved_step.glob("VTK/*.vtm")))
    assert "U" in case.point_fields()
    assert surrogate.train([case], steps=1).location.kind == "cells"
