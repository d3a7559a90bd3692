"""Bundle a solved case and its model for `foam-surrogate demo`, within 3 MB.

The model must not have learned from the case, so the case comes from another seed:

    python examples/make_family.py step runs/train -n 30
    python examples/make_family.py step runs/unseen -n 1 --seed 2
    foam-surrogate train runs/train/* -o step.model --steps 16000
    python examples/make_demo_data.py step runs/unseen/step00 step.model

    python examples/make_family.py wake runs/wakes -n 10
    python examples/make_family.py wake runs/new -n 1 --seed 2 --set frames=280
    foam-surrogate train runs/wakes/* -o wake.model --steps 6000
    python examples/make_demo_data.py wake runs/new/wake00 wake.model
"""

import gzip
import shutil
import sys
from pathlib import Path

import numpy as np

import adapters
import surrogate
from openfoam_io.fields import writer
from openfoam_io.syntax.scanner import Encoding

name, source, model_path = sys.argv[1:]
folder = Path(surrogate.__file__).parent / "demo_data" / name
case, model = adapters.open_case(source), surrogate.load(model_path)
# The training cases are not bundled, so the model must not look for them.
model.training.pop("sources", None)
shutil.rmtree(folder, ignore_errors=True)

if name == "step":
    unwanted = ["log.*", "phi", "functionObjects"]
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns(*unwanted))
    model.save(folder.with_suffix(".model"))
else:
    # The last twenty times, to four decimals, under the initial boundary conditions.
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("log.*", "[0-9]*"))
    template = Path(__file__).parent / name / "template" / "0"
    shutil.copytree(template, folder / "0")
    for time in case.times[-20:]:
        (folder / str(time)).mkdir()
        for field in model.fields:
            values = np.round(case.field(field, time), 4) + 0.0
            listed = writer.nonuniform(values, writer.item_of(values), Encoding())
            initial = (template / field).read_bytes()
            (folder / str(time) / field).write_bytes(
                initial + b"\ninternalField " + listed + b";\n"
            )
    model.save(folder.with_suffix(".model"), half=True)

for path in [path for path in folder.rglob("*") if path.stat().st_size > 20_000]:
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    path.unlink()
