"""Usage: OUT.npz MODEL|- CASE... Saves what all ranks hold of each case, by cell_id."""

import json
import sys

import numpy as np

import adapters
import surrogate
from surrogate.inputs.features import cell_features

ranks = adapters.world()
output, model, *paths = sys.argv[1:]
saved, counts = {}, []
for number, path in enumerate(paths):
    case = adapters.open_case(path, comm=ranks.comm)
    arrays = {"ids": case.cell_ids, "centres": case.centres, "volumes": case.volumes}
    arrays |= {name: case.field(name) for name in case.field_names()}
    if model == "-":
        arrays |= cell_features(case)
    else:
        arrays |= {f"predicted {n}": v for n, v in surrogate.load(model).predict(case).items()}
    parts = ranks.gather_all(arrays)
    order = np.argsort(np.concatenate([part["ids"] for part in parts]))
    saved |= {f"{number} {n}": np.concatenate([p[n] for p in parts])[order] for n in arrays}
    counts.append([len(part["ids"]) for part in parts])
if ranks.is_root:
    np.savez(output, **saved)
    print(json.dumps(counts))
