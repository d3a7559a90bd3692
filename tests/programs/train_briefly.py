"""Usage: MODEL SHARD_FROM STEPS CASE... Prints whether all ranks end with the same weights."""

import json
import sys

import torch

import adapters
import surrogate

ranks = adapters.world()
model = surrogate.train(
    sys.argv[4:], ranks.comm, steps=int(sys.argv[3]), shard_from=int(sys.argv[2])
)
weights = ranks.gather_all(
    torch.cat([p.detach().cpu().flatten() for p in model.network.module.parameters()])
)
if ranks.is_root:
    model.save(sys.argv[1])
    print(json.dumps(all(torch.equal(weights[0], other) for other in weights)))
