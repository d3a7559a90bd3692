"""Usage: CASE... Prints how far all ranks' rows on the points differ from those of one rank."""

import json
import sys

import numpy as np

import adapters
from surrogate.inputs.features import cell_features


def rows(path, ranks):
    points = adapters.open_case(path, ranks).on_points()
    arrays = {"ids": points.cell_ids, "numbers": points.point_ids, "volumes": points.volumes}
    parts = ranks.gather_all(arrays | {"w": points.field("w")} | cell_features(points))
    order = np.argsort(np.concatenate([part["ids"] for part in parts]))
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


ranks, differences = adapters.world(), []
for path in sys.argv[1:]:
    shared, whole = rows(path, ranks), rows(path, adapters.Ranks())
    differences.append({name: float(np.abs(shared[name] - whole[name]).max()) for name in whole})
if ranks.is_root:
    print(json.dumps(differences))
