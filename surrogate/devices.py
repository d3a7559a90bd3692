"""Where a rank computes, and how its tensors meet the other ranks'."""

import os

import torch
from torch import Tensor

from adapters import Ranks
from surrogate.networks.bcat import GatherAcross
from surrogate.networks.transolver import SumAcross


def claim_device(ranks: Ranks) -> torch.device:
    """Collective: this rank's GPU, by its number on the node, or else its share of the cores."""
    if ranks.size > 1:
        torch.set_num_threads(ranks.threads())
    on_node = ranks.on_this_node()[0]
    if torch.cuda.is_available():
        return torch.device("cuda", on_node % torch.cuda.device_count())
    return torch.device("cpu")


def free_memory(device: torch.device, ranks: Ranks) -> int:
    """Collective: the bytes that this rank may count on."""
    sharing = ranks.on_this_node()[1]
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // -(-sharing // torch.cuda.device_count())
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // (2 * sharing)


def summing(ranks: Ranks) -> SumAcross | None:
    """Sums go through the host: they are a few kilobytes, and not every MPI takes GPU memory."""

    def sum_across(own: Tensor) -> Tensor:
        return torch.from_numpy(ranks.sum(own.detach().cpu().numpy())).to(own)

    return sum_across if ranks.size > 1 else None


def gathering(ranks: Ranks) -> GatherAcross | None:
    def gather_across(own: Tensor) -> Tensor:
        parts = ranks.gather_all(own.cpu().numpy())
        return torch.cat([torch.from_numpy(part) for part in parts], -2).to(own.device)

    return gather_across if ranks.size > 1 else None
