"""Prints each rank's GPU and its share of 80 bytes, on nodes whose GPUs are mocked."""

import json
from types import SimpleNamespace

import torch

from adapters import Ranks, world
from surrogate.cli.job import job
from surrogate.models.devices import claim_device, free_memory


def show(*gpus):
    torch.cuda.is_available = lambda: True
    torch.cuda.device_count = lambda: len(gpus)
    torch.cuda.set_device = lambda _: None
    torch.cuda.mem_get_info = lambda _: (80, 80)
    torch.cuda.memory_reserved = torch.cuda.memory_allocated = lambda _: 0
    torch.cuda.get_device_properties = lambda device: SimpleNamespace(uuid=gpus[device.index])


def alone():
    device = claim_device(Ranks())
    return device.index, free_memory(device, Ranks())


ranks = world()
show("a", "b")
claims = {"two GPUs, never together": alone()}
for node, gpus in {"two GPUs": "ab", "a GPU a task": "ab"[ranks.rank], "one GPU": "a"}.items():
    show(*gpus)
    with job():
        claims[node] = alone()
everyone = ranks.gather_all(claims)
if ranks.is_root:
    print(json.dumps(everyone))
