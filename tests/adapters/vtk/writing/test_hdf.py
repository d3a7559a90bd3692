import h5py

import adapters


def test_vtkhdf_offsets_have_the_shapes_of_the_specification(solved_step, tmp_path):
    adapters.convert(adapters.open_case(solved_step), path := tmp_path / "a.vtkhdf")
    with h5py.File(path) as file:
        names = ("CellOffsets", "ConnectivityIdOffsets", "PointOffsets", "PartOffsets")
        assert [file["VTKHDF/Steps"][name].shape for name in names] == [(2, 1), (2, 1), (2,), (2,)]
