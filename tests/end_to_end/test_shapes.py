"""Free-form shapes: flow features on several ranks and against potentialFoam, and mirrors."""

import re
import shutil

import numpy as np
import pytest
from support import append, copy_step, decompose, foam, make_family, on_ranks, relative_error

import adapters
import surrogate
from surrogate.inputs.features import cell_features
from surrogate.steady import cell_table


@pytest.fixture(scope="module")
def channels(openfoam, tmp_path_factory):
    return make_family("obstacles", tmp_path_factory.mktemp("channels"), "-n", 8, "--jobs", 1)


def test_features_do_not_depend_on_the_partition(channels, tmp_path):
    parts = decompose(shutil.copytree(channels[0], tmp_path / "parts"), 2, "-time", "0:")
    shutil.rmtree(parts / "constant/polyMesh")
    cases = [channels[0], parts, copy_step(tmp_path / "step")]
    for folder, shared in zip(cases, on_ranks(3, tmp_path, "-", *cases)[1], strict=True):
        case = adapters.open_case(folder)
        for name, values in cell_features(case).items():
            alone = values[np.argsort(case.cell_ids)]
            assert np.linalg.norm(shared[name] - alone) <= 1e-5 * np.linalg.norm(alone) + 1e-9, name


def test_the_potential_flow_is_that_of_potential_foam(channels, tmp_path):
    folder = shutil.copytree(
        channels[0], tmp_path / "case", ignore=shutil.ignore_patterns("[1-9]*")
    )
    features = cell_features(adapters.open_case(folder))
    solver = "solvers { Phi { solver PCG; preconditioner DIC; tolerance 1e-10; relTol 0; } }"
    append(folder / "system/fvSolution", solver + " potentialFlow { nNonOrthogonalCorrectors 0; }")
    foam(folder, "potentialFoam")
    ours = np.column_stack([features[f"potential_velocity_{axis}"] for axis in "xyz"])
    assert relative_error(ours, adapters.open_case(folder).field("U")) < 1e-4


def test_a_mirrored_sample_is_that_of_the_mirrored_case(channels, tmp_path, monkeypatch):
    tables, make = [], cell_table.CellTable.__init__
    monkeypatch.setattr(
        cell_table.CellTable, "__init__", lambda table, *a: tables.append(table) or make(table, *a)
    )
    model = surrogate.train(channels, steps=1)
    assert model.training["mirrors"] == {"y": 0.5}

    # Its obstacles are drawn upside down, and OpenFOAM solves it anew.
    folder = shutil.copytree(
        channels[0], tmp_path / "mirrored", ignore=shutil.ignore_patterns("[1-9]*", "polyMesh")
    )
    script = folder / "draw_obstacles.py"
    script.write_text(script.read_text().replace("j + 0.5)", "ROWS - j - 0.5)"))
    foam(folder, "sh", "Allmesh")
    foam(folder, "simpleFoam")
    case, original = adapters.open_case(folder), adapters.open_case(channels[0])
    order = np.empty(case.cell_count, int)
    flipped = original.centres * [1, -1, 1]
    order[np.lexsort(flipped.round(6).T)] = np.lexsort(case.centres.round(6).T)
    numbers = model.conditions(case)
    fields = model.encoding.encode_outputs(
        case.finite_fields(model.fields, case.times[-1]), numbers
    )
    x, y = tables[0].image_of([0], [1], np.arange(case.cell_count)[None])
    assert relative_error(y[0], fields[order]) < 2e-3
    differences = abs(x[0].numpy() - model._inputs(case, numbers)[0][order]).mean(axis=0)
    for item, difference in zip(model.encoding.inputs, differences, strict=True):
        # Far walls are grouped on a lattice, which is not symmetric.
        is_rough = re.search("distance|direction", item.name)
        assert difference < (0.02 if is_rough else 1e-4), item.name


def test_a_family_that_leans_to_one_side_is_not_mirrored(channels, tmp_path):
    copies = [shutil.copytree(case, tmp_path / case.name) for case in channels]
    for case in copies:
        append(case / "0/U", "boundaryField { inlet { value uniform (1 0.2 0); } }")
        shutil.rmtree(max(case.glob("[1-9]*")))
        foam(case, "simpleFoam")
    assert surrogate.train(copies, steps=1).training["mirrors"] == {}
