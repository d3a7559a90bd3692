"""Bundle a solved case and a model for `foam-surrogate demo`, with the large files gzipped.

python examples/step/make_demo_data.py runs/unseen/step00 step.model
"""

import gzip
import shutil
import sys
from pathlib import Path

DATA = Path(__file__).parents[2] / "surrogate" / "demo_data"

case, model = sys.argv[1:]
shutil.rmtree(DATA / "step", ignore_errors=True)
shutil.copytree(
    case, DATA / "step", ignore=shutil.ignore_patterns("log.*", "phi", "functionObjects")
)
shutil.copy(model, DATA / "step.model")
for path in [path for path in (DATA / "step").rglob("*") if path.stat().st_size > 20_000]:
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    path.unlink()
