"""Which fields a time folder holds, and which folder stands in for time 0."""

from openfoam_io import Layout, Partition, Time
from openfoam_io.case.layout import TEMPLATE_FOLDERS
from openfoam_io.fields.field import MESH_FIELDS, field_class
from openfoam_io.syntax.files import stated_class


def cell_fields(partition: Partition, instance: str) -> list[str]:
    """The cell fields in one folder. A file with half a header counts, so that reading it fails."""
    paths = {name: partition.locate(instance, name) for name in partition.file_names(instance)}
    classes = {name: stated_class(path) for name, path in paths.items() if path}
    return [
        name
        for name, kind in classes.items()
        if kind is None or (kind.startswith("vol") and field_class(kind))
    ]


def template_folder(layout: Layout) -> str | None:
    """The root folder that stands in for time 0 until a script copies it there, if one does."""
    if any(flow_fields(layout, time) for time in layout.times if time == 0):
        return None
    folders = (*TEMPLATE_FOLDERS, *["0"] * layout.decomposed)
    return next(
        (folder for folder in folders if set(cell_fields(layout.whole, folder)) - MESH_FIELDS), None
    )


def flow_fields(layout: Layout, time: Time) -> list[str]:
    """The cell fields of a time, without what meshing tools leave there."""
    names = cell_fields(layout.partitions[0], time.name)
    return [name for name in names if name not in MESH_FIELDS]
