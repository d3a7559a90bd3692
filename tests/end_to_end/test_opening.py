import shutil
import sys

import numpy as np
import pytest
from support import (
    FIELDS,
    MODEL,
    ROOT,
    append,
    cli_json,
    copy_step,
    decompose,
    foam,
    on_ranks,
    python,
    relative_error,
)

import adapters
import surrogate


def test_centres_and_volumes_are_openfoams_on_a_snappy_mesh(snappy):
    case = adapters.open_case(snappy)
    assert np.count_nonzero(case.grid.types == 42) > 100
    assert np.abs(case.centres - case.field("C")).max() < 1e-12
    assert np.abs(case.volumes / case.field("V") - 1).max() < 1e-12


@pytest.mark.parametrize("ranks", [2, 3])
def test_cells_and_features_do_not_depend_on_the_partition(mpi, snappy, tmp_path, ranks):
    cases = [snappy]
    for parts in (2, 3, 5):
        cases.append(
            decompose(shutil.copytree(snappy, tmp_path / str(parts)), parts, method="scotch")
        )
    (whole,) = on_ranks(1, tmp_path, "-", snappy)[1]
    counts, gathered = on_ranks(ranks, tmp_path, "-", *cases)
    for cell_counts, arrays in zip(counts, gathered, strict=True):
        assert max(cell_counts) < 1.2 * min(cell_counts)
        assert np.array_equal(arrays["ids"], np.arange(len(whole["ids"])))
        for name, values in whole.items():
            assert np.allclose(arrays[name], values, rtol=1e-9, atol=1e-9), name


@pytest.fixture(scope="module")
def layouts(openfoam, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")
    names = ("binary", "ascii", "gzip", "decomposed", "collated")
    cases = {name: copy_step(folder / name, solved=True) for name in names}
    for name, case in cases.items():
        text = name in ("ascii", "gzip")
        compression = "on" if name == "gzip" else "off"
        append(
            case / "system/controlDict",
            f"writeFormat {'ascii' if text else 'binary'}; writeCompression {compression};",
        )
        foam(case, "foamFormatConvert", "-noZero")
    decompose(cases["decomposed"], 2, "-time", "0:")
    decompose(cases["collated"], 4, "-time", "0:", "-fileHandler", "collated", split="(2 2 1)")
    return cases


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_every_layout_gives_the_same_prediction(mpi, layouts, tmp_path, ranks):
    case = adapters.open_case(layouts["binary"])
    expected = surrogate.load(MODEL).predict(case)
    assert (layouts["gzip"] / "constant/polyMesh/faces.gz").exists()
    assert adapters.open_case(layouts["collated"]).partitions == 4
    for arrays in on_ranks(ranks, tmp_path, MODEL, *layouts.values())[1]:
        for name in FIELDS:
            assert relative_error(arrays[name], case.field(name)) < 1e-10
            assert relative_error(arrays[f"predicted {name}"], expected[name]) < 1e-5


def test_stale_addressing_is_not_used(openfoam, step):
    decompose(step, 2)
    addressing = "constant/polyMesh/cellProcAddressing"
    assert not np.array_equal(
        adapters.open_case(step).cell_ids, np.sort(adapters.open_case(step).cell_ids)
    )
    shutil.copy(step / "processor0" / addressing, step / "processor1" / addressing)
    case = adapters.open_case(step)
    assert np.array_equal(case.cell_ids, np.arange(case.cell_count))


@pytest.mark.alone
def test_a_case_meshed_in_parallel_opens_as_its_processor_meshes(mpi, snappy, tmp_path):
    case = tmp_path / "sphere"
    shutil.copytree(snappy / "system", case / "system")
    foam(case, "blockMesh")
    foam(decompose(case, 2), "snappyHexMesh", "-overwrite", ranks=2)
    info = cli_json("info", case, ranks=3)
    assert (info["partitions"], info["opened"]) == (2, "2 processor meshes")
    assert info["volume"] == pytest.approx(64 - 4 / 3 * np.pi * 0.8**3, rel=1e-3)
    assert cli_json("info", case, "--reconstructed")["cells"] == 9 * 8 * 7


def test_a_few_tutorials(openfoam):
    sys.path.insert(0, str(ROOT / "scripts"))
    from check_tutorials import check_mesh, parse_fields, tutorials

    parsed, errors = parse_fields(tutorials() / "incompressible" / "simpleFoam")
    assert parsed > 50
    assert errors == []
    for name in (
        "incompressible/simpleFoam/pitzDaily",
        "incompressible/pimpleFoam/laminar/movingCone",
        "incompressible/pimpleFoam/RAS/oscillatingInletACMI2D",
        "multiphase/interFoam/laminar/damBreak/damBreak",
        "compressible/rhoCentralFoam/forwardStep",
        "heatTransfer/chtMultiRegionFoam/multiRegionHeater",
    ):
        error, note = check_mesh(tutorials() / name)
        assert error is not None, note
        assert error < 1e-9, name


def test_info_needs_neither_torch_nor_vtk_nor_mpi(step):
    script = (
        "import sys, adapters, surrogate.cli.main; adapters.open_case(sys.argv[1]).info();"
        "print([m for m in ('torch', 'pyvista', 'vtkmodules', 'mpi4py') if m in sys.modules])"
    )
    assert python("-c", script, step, fresh=True).stdout.strip() == "[]"


def test_training_imports_without_vtk():
    script = (
        "import sys, surrogate; surrogate.train, surrogate.load, surrogate.import_network;"
        "print([m for m in ('pyvista', 'vtkmodules', 'meshio', 'h5py') if m in sys.modules])"
    )
    assert python("-c", script, fresh=True).stdout.strip() == "[]"
