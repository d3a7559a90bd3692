"""The parsed field files behind this rank's pieces of a case."""

from functools import cached_property

import numpy as np

from adapters.foam.reading.mesh import FoamMesh
from adapters.foam.reading.pieces import Piece, join
from openfoam_io import Field, InputError, Layout, Time
from openfoam_io.case.field_files import cell_fields, template_folder
from openfoam_io.runtime.parse_cache import remembered

# One field's file for each of this rank's pieces.
PieceFields = dict[Piece, Field]


def cell_values(fields: PieceFields) -> np.ndarray:
    """Rank-local: a field in this rank's cells, in SI units: (cells,) or (cells, components)."""
    return join([f.internal(p.mesh.partition_size, p.partition_rows) for p, f in fields.items()])


class FieldFiles:
    """Opens the field files of the case at `layout`, for this rank's pieces of `mesh`.

    Methods are collective. Times are stored ones, as `Case.find_time` gives them.
    """

    def __init__(self, layout: Layout, mesh: FoamMesh) -> None:
        self.layout, self.mesh = layout, mesh
        self._last: dict[tuple[str, Time], PieceFields] = {}

    @cached_property
    def template_folder(self) -> str | None:
        """The folder, such as 0.orig, that stands in for a time 0 which has no fields yet."""
        return self.mesh.ranks.on_root(lambda: template_folder(self.layout))

    def names(self, time: Time) -> list[str]:
        """The names of the cell fields of a time, sorted."""
        places = [(self.layout.partitions[0], time.name)]
        if time == 0 and (folder := self.template_folder):
            places.append((self.layout.whole, folder))

        def listed() -> list[str]:
            return sorted({name for place in places for name in cell_fields(*place)})

        return self.mesh.ranks.on_root(lambda: list(remembered((self, time), listed)))

    def open(self, name: str, time: Time) -> PieceFields:
        """Parse a cell field. Raises `InputError` if it is missing, damaged or of another class."""
        folder = self.template_folder if time == 0 else None
        return remembered((self, name, time), lambda: self._parse(name, time, folder))

    def open_cached(self, name: str, time: Time, afresh: bool = False) -> PieceFields:
        """As `open`, but reuses the files of the previous call unless `afresh` is set.

        That spares a second parse when a field's dimensions or patch values follow its values.
        """
        if afresh or (name, time) not in self._last:
            self._last.clear()
            self._last[name, time] = self.open(name, time)
        return self._last[name, time]

    def _parse(self, name: str, time: Time, folder: str | None) -> PieceFields:
        layout, fields = self.layout, {}
        for piece in self.mesh.pieces:
            if folder and not layout.partitions[0].find(time.name, name):
                file = layout.whole.open(folder, name)
            else:
                file = piece.partition_in(layout).open(time.name, name)
            fields[piece] = field = Field(file, layout.root)
            if field.location != "vol":
                raise InputError(file.path, f"is a {file.kind}, not a cell field")
        return fields
