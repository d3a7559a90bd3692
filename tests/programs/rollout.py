"""Prints the error of the BCAT reference rollout, and how many patches each rank's layers saw."""

import json
from pathlib import Path

from safetensors.torch import load_file

import adapters
import surrogate

ranks, data = adapters.world(), Path(__file__).parent.parent / "data"
network, io = (
    surrogate.import_network(data / "bcat.weights.safetensors"),
    load_file(data / "bcat.io.safetensors"),
)
seen = set()
network.module.transformer["layers"][0].register_forward_pre_hook(
    lambda _, x: seen.add(x[0].shape[2])
)
frames = network.rollout(io["frames"], steps=10, comm=ranks.comm)
error = float((frames - io["rollout"]).norm() / io["rollout"].norm())
in_half = network.rollout(io["frames"], steps=1, comm=ranks.comm, half=True)[0]
half_error = float((in_half - io["rollout"][0]).norm() / io["rollout"][0].norm())
report = ranks.gather_all({"error": error, "half error": half_error, "patches": max(seen)})
if ranks.is_root:
    print(json.dumps(report))
