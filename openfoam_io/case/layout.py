"""Where a case keeps things: times, regions, and whole, per-rank or collated partitions."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from openfoam_io.runtime.errors import InputError
from openfoam_io.syntax.dictionary import Dictionary
from openfoam_io.syntax.files import FoamFile, collated_blocks, locate, open_file
from openfoam_io.syntax.parser import read_dictionary

TEMPLATE_FOLDERS = ("0.orig", "0.org", "0_org")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_PER_RANK = re.compile(r"processor(\d+)")
_COLLATED = re.compile(r"processors(?:(\d+)(?:_(\d+)-(\d+))?)?")
_MAX_PARTITIONS = 1_000_000


class Time(float):
    """A time as a number. `str()` gives its folder's name, exactly as it is spelled."""

    name: str

    def __new__(cls, name: str) -> Time:
        time = super().__new__(cls, name)
        time.name = name
        return time

    def __str__(self) -> str:
        return self.name

    __repr__ = __str__


def times_in(folder: Path) -> list[Time]:
    """The times whose folders lie directly in `folder`, in order."""
    names = (entry.name for entry in os.scandir(folder) if entry.is_dir())
    return sorted(Time(name) for name in names if _NUMBER.fullmatch(name))


def time_holders(root: Path) -> list[Path]:
    """The folders of a case in which times may lie, whichever decomposition they belong to."""
    return [path for path in (root, *root.glob("processor*")) if path.is_dir()]


def remove_times(root: Path, is_unwanted: Callable[[Time], bool]) -> None:
    """Delete the folders of the unwanted times, in the case and in its processor folders."""
    for holder in time_holders(root):
        for time in filter(is_unwanted, times_in(holder)):
            shutil.rmtree(holder / time.name)


@dataclass(frozen=True)
class Store:
    """A folder that holds times and `constant`. A collated one keeps a partition in `block`."""

    folder: Path
    block: int | None = None


@dataclass(frozen=True)
class Partition:
    """One mesh with its fields: a whole case, or what one solver rank holds.

    An `instance` is, as in OpenFOAM, the name of a time folder or "constant".
    """

    case: Path
    stores: tuple[Store, ...]
    region: str = ""

    def find(self, instance: str, name: str) -> Store | None:
        """The store that has the file `name` in a time folder or in `constant`."""
        return next((s for s in self.stores if locate(self.path(instance, name, s))), None)

    def path(self, instance: str, name: str = "", store: Store | None = None) -> Path:
        """Where a file would lie in `store`, by default the first, whether it exists or not."""
        return (store or self.stores[0]).folder / instance / self.region / name

    def locate(self, instance: str, name: str) -> Path | None:
        """The file that `open` would read."""
        return locate(self.path(instance, name, self.find(instance, name)))

    def open(self, instance: str, name: str) -> FoamFile:
        """Open a file, or this partition's block of it. Raises `InputError` if it is missing."""
        holders = (store for store in self.stores if (store.folder / instance).is_dir())
        store = self.find(instance, name) or next(holders, self.stores[0])
        return open_file(self.path(instance, name, store), store.block)

    def file_names(self, instance: str) -> list[str]:
        """The names that `open` takes in one folder, without editors' backups."""
        folders = (self.path(instance, store=store) for store in self.stores)
        files = (path for folder in folders if folder.is_dir() for path in folder.iterdir())
        names = {f.name.removesuffix(".gz").removesuffix(".orig") for f in files if not f.is_dir()}
        return sorted(name for name in names if not re.search(r"^[.#]|[~ ]|\.(bak|old|org)$", name))

    @cached_property
    def times(self) -> list[Time]:
        """The times of all its stores, in order."""
        return sorted({time for store in self.stores for time in times_in(store.folder)})

    @cached_property
    def _mesh_times(self) -> list[Time]:
        return [
            time
            for time in self.times
            if any(self.path(time.name, "polyMesh", store).is_dir() for store in self.stores)
        ]

    def mesh_instance(self, name: str, time: float | None = None) -> str | None:
        """The folder whose polyMesh holds `name` for a time: the latest up to it, else constant."""
        earlier = [t.name for t in reversed(self._mesh_times) if time is None or t <= time]
        return next((i for i in [*earlier, "constant"] if self.find(i, f"polyMesh/{name}")), None)

    def has_mesh(self) -> bool:
        """Whether `constant` or any time holds mesh files."""
        return any(self.mesh_instance(name) for name in ("faces", "owner", "points"))


class Layout:
    """The partitions of a case, given as its folder, its .foam file or its controlDict.

    Processor folders are preferred, since after parallel meshing the root holds only the background
    mesh. The root is taken where it has later times. `decomposed` forces either choice. `whole` is
    always the root's partition. Raises `InputError` if there is no mesh. Rank-local.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        region: str | None = None,
        decomposed: bool | None = None,
    ) -> None:
        self.root = case_folder(Path(path))
        self.region = "" if region in (None, "region0") else str(region)
        self.whole = whole = Partition(self.root, (Store(self.root),), self.region)
        parts = [] if decomposed is False else self._decomposition()
        if not any(part.has_mesh() for part in parts):
            parts = []
        if parts and decomposed is None and whole.has_mesh():
            latest = max(max(part.times, default=0.0) for part in parts)
            parts = [] if max(whole.times, default=0.0) > latest else parts
        if not parts and (decomposed or not whole.has_mesh()):
            raise self._no_mesh(decomposed)
        self.decomposed = bool(parts)
        self.partitions = parts or [whole]
        self.times = sorted({time for part in self.partitions for time in part.times})

    def regions(self) -> list[str]:
        """The names of the regions that have a mesh, without the default region."""
        patterns = ("constant/*/polyMesh", "processor*/constant/*/polyMesh")
        return sorted({path.parent.name for p in patterns for path in self.root.glob(p)})

    def dictionary(self, folder: str, name: str) -> Dictionary | None:
        """A file of `system` or `constant` for this region, or None if it is missing."""
        return self.required(folder, name) if locate(self._path(folder, name)) else None

    def required(self, folder: str, name: str) -> Dictionary:
        """A file of `system` or `constant` for this region; an `InputError` if it is missing."""
        return read_dictionary(self._path(folder, name), self.root)

    def _path(self, folder: str, name: str) -> Path:
        return self.root / folder / ("" if name == "controlDict" else self.region) / name

    def _no_mesh(self, decomposed: bool | None) -> InputError:
        if decomposed:
            return InputError(self.root, "has no processor folders with a mesh; run decomposePar")
        if regions := self.regions():
            return InputError(self.root, f"choose one of its regions: --region {'|'.join(regions)}")
        folder = self.whole.path("constant", "polyMesh")
        return InputError(folder, "no mesh was found; run blockMesh or the case's mesher first")

    def _decomposition(self) -> list[Partition]:
        # By partition count, since collated folders of several decompositions may coexist.
        by_count: dict[int, dict[int, list[Store]]] = {}
        folders = sorted(path for path in self.root.glob("processor*") if path.is_dir())
        for folder in folders:
            if match := _COLLATED.fullmatch(folder.name):
                count = int(match[1]) if match[1] else self._block_count(folder)
                if count > _MAX_PARTITIONS:
                    raise InputError(folder, f"over {_MAX_PARTITIONS} partitions are not supported")
                first, last = (int(match[2]), int(match[3])) if match[2] else (0, count - 1)
                for rank in range(first, min(last + 1, count)):
                    stores = by_count.setdefault(count, {}).setdefault(rank, [])
                    stores.append(Store(folder, rank - first))
        ranks = {int(m[1]): f for f in folders if (m := _PER_RANK.fullmatch(f.name))}
        for rank, folder in ranks.items():
            by_count.setdefault(max(ranks) + 1, {}).setdefault(rank, []).append(Store(folder))
        if not by_count:
            return []
        count = next(iter(by_count))
        if len(by_count) > 1:
            settings = self.dictionary("system", "decomposeParDict")
            count = int(settings.number("numberOfSubdomains")) if settings else 0
            if count not in by_count:
                counts = " and ".join(map(str, by_count))
                cause = f"is decomposed for {counts} ranks; remove the processor folders not in use"
                raise InputError(self.root, cause)
        for rank in range(count):
            if rank not in by_count[count]:
                raise InputError(self.root / f"processor{rank}", "the folder is missing")
        return [Partition(self.root, tuple(by_count[count][r]), self.region) for r in range(count)]

    def _block_count(self, folder: Path) -> int:
        boundary = folder / "constant" / self.region / "polyMesh" / "boundary"
        return len(collated_blocks(open_file(boundary))) if locate(boundary) else 0


def case_folder(path: Path) -> Path:
    """The folder of a case that is given as its folder, its .foam file or its controlDict."""
    if path.suffix in (".foam", ".OpenFOAM") and not path.is_dir() and path.parent.is_dir():
        return path.parent
    if not path.exists():
        raise InputError(path, "no such case")
    if path.is_dir():
        return path
    if path.name == "controlDict":
        return path.absolute().parent.parent
    raise InputError(path, "is not a case: give its folder, its .foam file or its controlDict")
