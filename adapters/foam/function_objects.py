"""The function objects of a case. Rank-local."""

from openfoam_io import Dictionary, Layout


def function_objects(layout: Layout, kind: str) -> list[Dictionary]:
    functions = layout.required("system", "controlDict").get("functions")
    items = (
        [e.value for e in functions.entries.values()] if isinstance(functions, Dictionary) else []
    )
    return [item for item in items if isinstance(item, Dictionary) and item.get("type") == kind]
