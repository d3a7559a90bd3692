import numpy as np
import pytest
import pyvista
from small_meshes import SPHERE, at_random, box
from support import read_cells

import adapters
from adapters import InputError
from surrogate.inputs.features import cell_features


def wavy(mesh):
    """With a field that averaging over cells would change."""
    mesh.clear_data()
    mesh.point_data["w"] = np.sin(5.0 * mesh.points).sum(axis=1, dtype=float)
    return mesh


def points_of(source):
    return adapters.open_case(source).on_points()


MESHES = {
    "hexahedra": box,
    "tetrahedra": lambda: box().triangulate(),
    "plane": lambda: pyvista.Plane(i_resolution=4, j_resolution=3).triangulate(),
    "surface": lambda: at_random(SPHERE),
    "line": lambda: pyvista.lines_from_points(box().points[:7]),
    "cloud": lambda: pyvista.PolyData(box().points),
    "cloud without cells": lambda: pyvista.PointSet(box().points),
}


@pytest.mark.parametrize("name", MESHES)
def test_rows_are_the_points_in_their_order(name, tmp_path):
    mesh = wavy(MESHES[name]())
    points = points_of(mesh)
    assert np.array_equal(points.centres, mesh.points)
    assert np.array_equal(points.field("w"), mesh["w"])
    assert points.cell_ids.tolist() == points.point_ids.tolist() == list(range(mesh.n_points))
    assert points.volumes.sum() == pytest.approx(points.cells.volumes.sum())
    assert all(np.isfinite(values).all() for values in cell_features(points).values())
    assert mesh.array_names == ["w"]
    adapters.convert(points.cells, tmp_path / "out.pvd")
    assert np.array_equal(read_cells(tmp_path / "out.pvd")[1].point_data["w"], mesh["w"])


def test_a_point_has_a_part_of_each_cell_and_of_its_normal():
    volumes = points_of(box()).volumes.reshape(5, 6, 7) / (0.5 * 0.2 * 0.25)
    assert [volumes[0, 0, 0], volumes[0, 1, 1], volumes[1, 1, 1]] == pytest.approx([1 / 8, 0.5, 1])
    sphere = points_of(at_random(SPHERE))
    assert np.sum(sphere.normals * sphere.centres / 0.5, axis=1).min() > 0.99


def test_points_on_a_wall_have_its_direction_and_the_least_distance():
    plane = pyvista.ImageData(dimensions=(9, 9, 1), origin=(-4, -4, 0))
    features = cell_features(points_of(plane))
    x, y, _ = plane.points.T
    distance = 4 - np.maximum(np.abs(x), np.abs(y))
    assert np.array_equal(features["at_wall"], distance == 0)
    assert np.allclose(features["wall_distance"][distance > 0], distance[distance > 0])
    on_floor = (y == -4) & (np.abs(x) < 4)
    assert np.allclose(features["wall_distance"][on_floor], 0.5)
    assert np.allclose(features["wall_direction_y"][on_floor], 1)
    assert np.allclose(features["wall_direction_x"][on_floor], 0)


@pytest.mark.parametrize("name", ["tetrahedra", "plane"])
def test_the_midside_points_of_quadratic_cells_are_on_the_wall_too(name):
    from vtkmodules.vtkFiltersGeometry import vtkLinearToQuadraticCellsFilter

    quadratic = vtkLinearToQuadraticCellsFilter()
    quadratic.SetInputData(MESHES[name]().cast_to_unstructured_grid())
    quadratic.Update()
    points = points_of(mesh := wavy(pyvista.wrap(quadratic.GetOutput())))
    assert np.array_equal(points.field("w"), mesh["w"])
    on_sides = np.isclose(points.centres[:, None], points.bounds)[..., points.axes]
    assert np.array_equal(cell_features(points)["at_wall"], on_sides.any(axis=(1, 2)))


def test_a_point_that_no_cell_uses_is_no_row():
    grid = box().cast_to_unstructured_grid()
    cells = (grid.cell_connectivity + 1).reshape(-1, 8)
    mesh = wavy(
        pyvista.UnstructuredGrid({grid.celltypes[0]: cells}, np.r_[[[9, 9, 9]], grid.points])
    )
    points = points_of(mesh)
    assert points.point_ids.tolist() == list(range(1, 211))
    assert np.array_equal(points.field("w"), mesh["w"][1:])


def test_blocks_share_their_points_but_the_sides_of_a_crack_do_not():
    grid = wavy(box().cast_to_unstructured_grid())
    halves = [grid.extract_cells(rows) for rows in np.split(np.arange(120), 2)]
    assert points_of(pyvista.MultiBlock(halves)).cell_count == grid.n_points
    halves[1]["w"] += 1
    cracked = pyvista.merge(halves, merge_points=False)
    assert np.array_equal(points_of(cracked).field("w"), cracked["w"])


def test_fields_on_the_cells_serve_as_inputs_but_never_as_results():
    mesh = box()
    mesh.point_data["both"], mesh.cell_data["both"] = mesh.points[:, 1], np.full(120, 7.0)
    points = points_of(mesh)
    assert points.point_fields() == {"V3": True, "both": False}
    assert np.array_equal(points.field("both"), mesh.points[:, 1])
    assert (points.cells.field("both") == 7).all()
    assert np.allclose(points.field("T"), mesh.points[:, 0].clip(0.25, 2.75))
    with pytest.raises(InputError, match="has T on its cells, but the model has it on the points"):
        points.finite_fields(["T"], 0)


@pytest.mark.parametrize("name", ["out.pvd", "out.vtkhdf"])
def test_convert_keeps_each_field_where_it_lies_at_each_time(name, tmp_path):
    for gain in (1, 2):
        mesh = box(gain)
        if gain == 2:
            mesh.point_data["stress"] = np.arange(6.0) * mesh.points[:, :1]
        mesh.save(tmp_path / f"{gain}.vti")
    entries = "".join(f'<DataSet timestep="{gain}" file="{gain}.vti"/>' for gain in (1, 2))
    (tmp_path / "in.pvd").write_text(f"<VTKFile><Collection>{entries}</Collection></VTKFile>")
    adapters.convert(adapters.open_case(tmp_path / "in.pvd"), tmp_path / name)
    cells, grid = read_cells(tmp_path / name, 2)
    assert sorted(cells) == ["T", "cell_id"]
    assert np.array_equal(grid.point_data["stress"], mesh["stress"])
    again = points_of(tmp_path / name)
    assert again.field_names(1) == ["T", "V3"]
    assert np.array_equal(again.field("V3", 1), box(1)["V3"])


def test_an_openfoam_case_has_no_point_data(step):
    with pytest.raises(InputError, match="has no point data"):
        points_of(step)
