"""Where a rank computes, and how its tensors meet the other ranks'."""

import math
import os
from dataclasses import dataclass

import torch
from torch import Tensor

from adapters import Ranks
from adapters.parallel import Launch, launch
from surrogate.networks.bcat.network import GatherAcross
from surrogate.networks.transolver.network import SumAcross


@dataclass(frozen=True)
class _Claim:
    """A rank's device, with the number of ranks on its node and on that device."""

    device: torch.device
    on_node: int
    on_device: int


# A device belongs to the process: a rank that goes on to work alone still has its neighbours.
_claim: _Claim | None = None


def claim_device(ranks: Ranks) -> torch.device:
    """Collective: this rank's GPU, by its number on the node, or else its part of the cores."""
    if ranks.size > 1:
        torch.set_num_threads(ranks.threads())
    return _claimed(ranks).device


def free_memory(device: torch.device, ranks: Ranks) -> int:
    """Collective: the bytes that this rank may count on."""
    claim = _claimed(ranks)
    if device.type == "cuda":
        # The driver counts as used what torch only keeps for later.
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] // claim.on_device + cached
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // (2 * claim.on_node)


def _claimed(ranks: Ranks) -> _Claim:
    """Collective: choose this rank's device, and count the ranks that compete for it."""
    global _claim
    if ranks.size == 1 and _claim is not None:
        return _claim
    local_rank, known = ranks.on_this_node()[:2]
    # The launcher also counts the ranks outside this communicator.
    place, on_node = launch() or Launch(), known
    if place.local_size > known:
        local_rank, on_node = place.local_rank, place.local_size

    device, gpu, on_device = torch.device("cpu"), None, on_node
    if torch.cuda.is_available():
        device = torch.device("cuda", local_rank % torch.cuda.device_count())
        on_device = math.ceil(on_node / torch.cuda.device_count())
        if on_node > 1:
            # CUDA graphs and compiled kernels run on the current device.
            torch.cuda.set_device(device)
            # A scheduler may show each rank another GPU as cuda:0, so numbers tell nothing.
            gpu = os.uname().nodename, str(torch.cuda.get_device_properties(device).uuid)
    gpus = ranks.gather_all(gpu)
    if gpu is not None and known == on_node:
        on_device = gpus.count(gpu)

    claim = _Claim(device, on_node, on_device)
    if known == on_node and ranks.size > 1:
        _claim = claim
    return claim


def summing(ranks: Ranks) -> SumAcross | None:
    """A collective function that sums a tensor over the ranks, or None for a single rank.

    Sums go through the host: they are a few kilobytes, and not every MPI takes GPU memory.
    """

    def sum_across(part: Tensor) -> Tensor:
        return torch.from_numpy(ranks.sum(part.detach().cpu().double().numpy())).to(part)

    return sum_across if ranks.size > 1 else None


def gathering(ranks: Ranks) -> GatherAcross | None:
    """A collective function that joins the ranks' patches, or None for a single rank."""

    def gather_across(part: Tensor) -> Tensor:
        # NumPy has no bfloat16, and float32 holds each of its values exactly.
        sent = part.cpu().to(torch.promote_types(part.dtype, torch.float32))
        parts = ranks.gather_all(sent.numpy())
        return torch.cat([torch.from_numpy(other) for other in parts], -2).to(part)

    return gather_across if ranks.size > 1 else None
