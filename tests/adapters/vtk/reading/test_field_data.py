import pyvista

import adapters


def test_a_multiblock_file_with_field_data_and_a_patch(tmp_path):
    cube = pyvista.ImageData(dimensions=(4, 4, 4))
    wall = pyvista.Plane().cast_to_unstructured_grid()
    for conditions in ({}, {"Re": 5.0}):
        blocks = pyvista.MultiBlock({"fluid": cube.cast_to_unstructured_grid(), "wall": wall})
        blocks.field_data.update({name: [value] for name, value in conditions.items()})
        blocks.save(tmp_path / "b.vtm")
        case = adapters.open_case(tmp_path / "b.vtm")
        assert (case.cell_count, case.conditions([]).numbers) == (27, conditions)
