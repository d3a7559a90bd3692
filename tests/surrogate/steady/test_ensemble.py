"""Members that hold back different cases, and meshes of different fineness."""

from dataclasses import replace

import numpy as np
import pytest
import pyvista
import torch

import adapters
import surrogate
from surrogate.steady import batches
from surrogate.training import loop


def square(number, cells=4, grading=1.0, level=0.0):
    edges = np.linspace(0, 1, cells + 1) ** grading
    grid = pyvista.RectilinearGrid(edges, edges, [0.0]).cast_to_unstructured_grid()
    grid.cell_data["c"] = number * grid.cell_centers().points[:, 0] + level
    grid.field_data["Re"] = [float(number)]
    return grid


def weights(model):
    return [torch.nn.utils.parameters_to_vector(m.module.parameters()) for m in model.members]


def test_every_case_is_learned_but_not_by_the_member_that_holds_it_back(monkeypatch, tmp_path):
    drawn, loss = {}, batches.Batches.loss

    def watched(source, network, done):
        allowed = np.array(source.table.numbers)[source.odds > 0]
        drawn.setdefault(network, set()).update(allowed.tolist())
        return loss(source, network, done)

    monkeypatch.setattr(batches.Batches, "loss", watched)
    model = surrogate.train([square(n, level=-9) for n in range(1, 31)], steps=24)
    unseen = [set(range(30)) - drawn[member.module] for member in model.members]
    assert list(map(len, unseen)) == [1, 1, 1]
    assert len(set.union(*unseen)) == len(model.training["held_back"]) == 3
    assert len(model.training["cases"]) == 30

    model.save(tmp_path / "three.model")
    case = adapters.open_case(square(7.5))
    each = [replace(model, members=[member]).predict(case)["c"] for member in model.members]
    assert np.ptp(each, axis=0).max() > 1e-3
    together = surrogate.load(tmp_path / "three.model").predict(case)["c"]
    assert together == pytest.approx(np.mean(each, axis=0), abs=1e-4)


def test_an_interrupted_ensemble_resumes_with_its_own_members(tmp_path, monkeypatch):
    def interrupt(line):
        if "step 19 " in line:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_REPORT_SECONDS", -1)
    cases, options = [square(n) for n in range(1, 21)], {"checkpoint": tmp_path / "c", "steps": 20}
    with pytest.raises(KeyboardInterrupt):
        surrogate.train(cases, progress=interrupt, **options)
    resumed, whole = (
        weights(surrogate.train(cases, **options)),
        weights(surrogate.train(cases, steps=20)),
    )
    apart = (whole[0] - whole[1]).norm()
    assert max((a - b).norm() for a, b in zip(resumed, whole, strict=True)) < apart / 3


def test_slice_tokens_do_not_depend_on_where_the_cells_crowd():
    model = surrogate.train([square(n, 12) for n in (1, 2)], steps=20)

    def change(model):
        tokens = []
        attention = model.network.module.blocks[0].Attn
        attention.tokens = lambda sums: (
            tokens.append(sums) or type(attention).tokens(attention, sums)
        )
        for grading in (1, 2):
            model.predict(adapters.open_case(square(1.5, 60, grading)), force=True)
        even, graded = (sums[..., :-1] / sums[..., -1:] for sums in tokens)
        return float((even - graded).norm() / even.norm())

    assert change(model) < change(replace(model, reach=None)) / 3


def test_a_few_fine_cases_correct_many_coarse_ones():
    coarse = [square(n, 8) for n in np.linspace(1, 2, 7)]
    base = surrogate.train(coarse, steps=60)
    assert "cell_count" not in base.encoding.needs()
    model = surrogate.train([*coarse, square(1.4, 20, level=1)], base=base, steps=250)
    assert "cell_count" in model.encoding.needs()
    for cells, level in ((8, 0), (20, 1), (30, 1)):
        grid = square(1.7, cells, level=level)
        error = model.predict(adapters.open_case(grid))["c"] - grid["c"]
        assert abs(error.mean()) < 0.15


def test_a_run_that_ends_before_the_members_branch_leaves_none_untrained():
    model = surrogate.train([square(n) for n in range(1, 9)], steps=1000, minutes=1, started=-1e6)
    assert torch.equal(*weights(model))


def test_fine_tuning_adds_a_condition_that_followed_another_until_now():
    def cases(lengths):
        grids = [square(n) for n in range(1, 9)]
        for grid, length in zip(grids, lengths, strict=True):
            grid.field_data["length"] = [float(length)]
        return grids

    base = surrogate.train(cases(range(1, 9)), steps=1)
    tuned = surrogate.train(cases([3, 1, 4, 8, 5, 2, 7, 6]), base=base, steps=1)
    assert [len({"Re", "length"} & set(m.encoding.needs())) for m in (base, tuned)] == [1, 2]
