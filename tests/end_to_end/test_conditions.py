"""Whatever sets a run apart is either seen by the model or refused."""

import numpy as np
import pytest
from support import MODEL, cli, decompose, edit, foam, one_error, warm

import adapters
import surrogate
from adapters import InputError


def test_a_prediction_stays_one_through_decomposition_and_conversion(openfoam, step, tmp_path):
    warm(step)
    for name in ("out.pvd", "out.vtkhdf"):
        adapters.convert(adapters.open_case(step), tmp_path / name)
        with pytest.raises(InputError, match="holds a prediction"):
            surrogate.train([tmp_path / name], steps=1)
    assert adapters.open_case(decompose(step, 2)).holds_prediction(0)
    assert "no run would be cold" in one_error(
        cli("evaluate", MODEL, step, "--solver", check=False)
    )
    assert "decomposePar -force" in adapters.undo_warm_start(step).warnings[0]


@pytest.mark.parametrize("kind", ["nutk", "nutU", "nutUSpalding"])
def test_an_exported_case_has_the_solvers_wall_viscosity(openfoam, step, tmp_path, kind):
    edit(step / "0/nut", "nutkWallFunction", f"{kind}WallFunction")
    foam(step, "simpleFoam")
    case = adapters.open_case(step)
    fields = {name: case.field(name) for name in ("U", "k", "nut")}
    prediction = surrogate.Prediction(case, case.times[0], fields, [])
    assert prediction.write_openfoam(tmp_path / "new") == []
    ours = adapters.open_case(tmp_path / "new").patch_values("nut", fields["nut"], 0, False)
    theirs = case.patch_values("nut", fields["nut"], None, False)
    for wall in ("roof", "floor"):
        assert np.allclose(ours[wall], theirs[wall], atol=0.01 * theirs[wall].max())
