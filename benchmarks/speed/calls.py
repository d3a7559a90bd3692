"""One timing of a Python call on a case, after one on a tiny case. Usage: WORK CASE [MODEL]"""

import sys
import tempfile
from pathlib import Path

from cases import DEMO
from timing import report

import adapters
import surrogate

work, path, *model_path = sys.argv[1:]
ranks = adapters.world()
model = surrogate.load(model_path[0]) if model_path else None


def pyvista_read(source: Path) -> object:
    import pyvista

    reader = pyvista.OpenFOAMReader(source / "case.foam")
    reader.disable_all_patch_arrays()
    reader.enable_patch_array("internalMesh")
    reader.cell_to_point_creation = False
    mesh = reader.read()["internalMesh"]
    volumes = mesh.compute_cell_sizes(length=False, area=False)["Volume"]
    return mesh.cell_centers().points, volumes, mesh.cell_data["U"], mesh.cell_data["p"]


def call(source: Path, out: str) -> object:
    if work == "pyvista":
        return pyvista_read(source)
    case = adapters.open_case(source, ranks)
    match work:
        case "read":
            return case.centres, case.volumes, case.field("U"), case.field("p")
        case "info":
            return case.info()
        case "convert":
            return adapters.convert(case, f"{out}/out.pvd")
        case "predict":
            return model.predict(case, force=True).write_vtk(f"{out}/out.pvd")
        case "warm-start":
            return model.predict(case, force=True).warm_start()
        case "rollout":
            return [frame["U"] for frame in model.rollout(case, 100)]
    raise SystemExit(f"unknown work {work}")


with tempfile.TemporaryDirectory(dir=Path(path).parent if work != "rollout" else None) as own:
    scratch = ranks.on_root(lambda: own)
    tiny = Path(path).with_name("tiny-results" if model is None else "tiny")
    call(DEMO / "wake" if work == "rollout" else tiny, scratch)
    report(lambda: call(Path(path), scratch), 3 if work in ("read", "pyvista") else 1)
    ranks.barrier()
