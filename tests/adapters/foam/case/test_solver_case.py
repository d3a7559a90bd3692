import shutil

import pytest
import pyvista
from support import write_foam

import adapters
from adapters import InputError, SolverCase
from openfoam_io import Layout


def test_a_case_does_not_change_and_a_reopened_one_shares_its_mesh(step):
    case = adapters.open_case(step)
    shutil.copytree(step / "0", step / "5")
    later = case.reopened()
    assert (case.times, later.times) == ([0], [0, 5])
    assert later.mesh is case.mesh


def test_another_case_on_the_same_mesh_has_its_own_rotating_frame(step, tmp_path):
    other = shutil.copytree(step, tmp_path / "other")
    for folder, omega in ((step, 10), (other, 30)):
        frame = f"rotor {{ selectionMode all; origin (0 0 0); axis (0 0 1); omega {omega}; }}"
        write_foam(folder / "constant/MRFProperties", "dictionary", frame)
    case = adapters.open_case(step)
    slow = case.frame_speed
    assert case.reopened(Layout(other)).frame_speed == pytest.approx(3 * slow)


def test_a_mesh_file_is_no_solver_case():
    mesh = adapters.open_case(pyvista.ImageData(dimensions=(3, 3, 3)))
    with pytest.raises(InputError, match="is not an OpenFOAM case, so it cannot run"):
        SolverCase.of(mesh, "it cannot run")
