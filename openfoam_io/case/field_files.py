"""Which fields a time folder holds, and which folder stands in for time 0."""

from openfoam_io.case.layout import TEMPLATE_FOLDERS, Layout, Partition, Time
from openfoam_io.fields.field import MESH_FIELDS, field_class
from openfoam_io.syntax.files import stated_class


def cell_fields(partition: Partition, instance: str) -> list[str]:
    """The cell fields in one folder. A file with half a header counts, so that reading it fails."""
    names = []
    for name in partition.file_names(instance):
        kind = stated_class(path) if (path := partition.locate(instance, name)) else ""
        if kind is None or (kind.startswith("vol") and field_class(kind)):
            names.append(name)
    return names


def template_folder(layout: Layout) -> str | None:
    """The root folder that stands in for time 0 until a script copies it there, if one does."""
    if any(flow_fields(layout, time) for time in layout.times if time == 0):
        return None
    folders = (*TEMPLATE_FOLDERS, "0") if layout.decomposed else TEMPLATE_FOLDERS
    filled = (folder for folder in folders if set(cell_fields(layout.whole, folder)) - MESH_FIELDS)
    return next(filled, None)


def flow_fields(layout: Layout, time: Time) -> list[str]:
    """The cell fields of a time, without what meshing tools leave there."""
    names = cell_fields(layout.partitions[0], time.name)
    return [name for name in names if name not in MESH_FIELDS]
