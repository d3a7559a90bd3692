from support import append, edit

from openfoam_io import Layout
from openfoam_io.case.controls import solver_name


def test_several_region_solvers_name_their_program(step):
    edit(step / "system/controlDict", "application", "//")
    append(step / "system/controlDict", "regionSolvers { air fluid; metal solid; }")
    assert solver_name(Layout(step)) == "foamMultiRun"
