import numpy as np
import pytest
import pyvista
from scipy.spatial import KDTree
from small_meshes import box
from support import (
    FIELDS,
    cli,
    cli_json,
    foam,
    on_ranks,
    one_error,
    read_cells,
    relative_error,
    run,
    write_foam,
)

import adapters
import surrogate
from adapters import InputError
from adapters.files.table.conditions import conditions_from_table


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_pieces_go_to_ranks_and_ghosts_count_once(mpi, tmp_path, ranks):
    grid = box().cast_to_unstructured_grid()
    grid["cell_id"] = np.arange(120)
    grid.save(tmp_path / "whole.vtu")
    for number, (rows, owned) in enumerate(
        [(range(90), range(60)), (range(30, 120), range(60, 120))]
    ):
        piece = grid.extract_cells(rows)
        piece.cell_data["vtkGhostType"] = np.isin(rows, owned, invert=True).astype(np.uint8)
        piece.save(tmp_path / f"{number}.vtu")
    pieces = '<Piece Source="0.vtu"/><Piece Source="1.vtu"/>'
    (tmp_path / "box.pvtu").write_text(
        f"<VTKFile><PUnstructuredGrid>{pieces}</PUnstructuredGrid></VTKFile>"
    )
    (whole,) = on_ranks(1, tmp_path, "-", tmp_path / "whole.vtu")[1]
    counts, gathered = on_ranks(ranks, tmp_path, "-", tmp_path / "box.pvtu", tmp_path / "whole.vtu")
    assert counts == [[120 // ranks] * ranks] * 2
    assert whole["wall_distance"].min() == pytest.approx(0.1)
    for arrays in gathered:
        assert all(np.allclose(arrays[name], values) for name, values in whole.items())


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
        relative_error(read_cells(tmp_path / "unseen.pvd")[1].point_data["p"], unseen["p"]) < 0.03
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
