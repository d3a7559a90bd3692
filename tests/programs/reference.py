"""Each rank takes the given number of the reference rows. Prints errors against the references."""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file

import adapters
import surrogate
from surrogate.models.devices import summing
from surrogate.networks.transolver.noise import keyed_noise

ranks = adapters.world()
counts = [int(count) for count in sys.argv[1:]]
rows = slice(sum(counts[: ranks.rank]), sum(counts[: ranks.rank + 1]))
data, errors = Path(__file__).parent.parent / "data", {}


def error(part, expected):
    return float((torch.cat(ranks.gather_all(part)) - expected).norm() / expected.norm())


def gradient(module, x, y, condition, ids, sum_across):
    noise = keyed_noise(ids, 48) if module.config.plus else None
    loss = (module(x[None], condition, noise, sum_across)[0] - y).square().sum()
    return torch.cat([g.flatten() for g in torch.autograd.grad(loss, list(module.parameters()))])


for name in ("transolver", "transolver_plus"):
    network = surrogate.import_network(data / f"{name}.weights.safetensors")
    io = load_file(data / f"{name}.io.safetensors")
    x, condition, ids = io["x"], io.get("condition"), torch.arange(len(io["x"]))
    errors[name] = error(network.predict(x[rows], condition, ranks.comm, noise=False), io["y"])
    if "uniform" in io:
        given = network.predict(x[rows], condition, ranks.comm, io["uniform"][:, :, rows])
        errors["given noise"] = error(given, io["y_noisy"])
        keyed = network.predict(x[rows], condition, ranks.comm)
        errors["keyed noise"] = error(keyed, network.predict(x, condition))

    module, target = network.module.cpu(), io["y"].flip(0)
    condition = None if condition is None else condition[None]
    whole = gradient(module, x, target, condition, ids, None)
    part = gradient(module, x[rows], target[rows], condition, ids[rows], summing(ranks))
    errors[f"{name} gradient"] = float(
        (torch.tensor(ranks.sum(part.numpy())) - whole).norm() / whole.norm()
    )
if ranks.is_root:
    print(json.dumps(errors))
