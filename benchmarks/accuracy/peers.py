"""Other people's networks, installed from PyPI and trained for a set time on a regular grid.

Arrays are (cases, channels, nx, ny). Call `install` once, and then:

    predict = train_fno(x, y, mask, minutes)
    errors = relative_errors(predict(unseen_x), unseen_y)
"""

import importlib
import math
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import torch
from torch import Tensor

# For each peer: what would bring another PyTorch with it, and so is installed without its
# dependencies; and what else it needs in order to be imported.
_PACKAGES = {
    "fno": ("neuraloperator==2.0.0 tensorly tensorly-torch opt-einsum", ""),
    "transolver": (
        "nvidia-physicsnemo==2.3.0 tensordict pyvers warp-lang",
        "cloudpickle einops gitpython importlib-metadata jaxtyping nvtx omegaconf psutil s3fs"
        " termcolor tqdm treelib",
    ),
}

# Where the benchmarks keep what they install, unless they are told otherwise.
FOLDER = Path("runs", "peers")

Predict = Callable[[np.ndarray], np.ndarray]


def pip_install(folder: Path, packages: str, dependencies: bool = False) -> Path:
    """Put packages into `folder`, unless an earlier run did. This environment stays as it is."""
    if not (done := folder / "installed").exists():
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--upgrade"]
        options = ["--target", str(folder), *([] if dependencies else ["--no-deps"])]
        subprocess.run([*command, *options, *packages.split()], check=True)
        done.touch()
    return folder


def install(folder: Path, *peers: str) -> None:
    """Make `peers` importable, which may be "fno" and "transolver". They are kept in `folder`."""
    for peer in peers:
        bare, others = _PACKAGES[peer]
        sys.path.append(str(pip_install(folder / peer, bare)))
        if others:
            sys.path.append(str(pip_install(folder / f"{peer}-needs", others, dependencies=True)))
    importlib.invalidate_caches()


def relative_errors(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Each case's relative L2 error, over all channels and nodes."""
    difference, true = (a.reshape(len(true), -1) for a in (predicted - true, true))
    return np.linalg.norm(difference, axis=1) / np.linalg.norm(true, axis=1)


def train_fno(
    x: np.ndarray,
    y: np.ndarray,
    mask: np.ndarray | None,
    minutes: float,
    width: int = 24,
    modes: int = 12,
    batch: int | None = None,
    rate: float = 8e-3,
    decay: float = 0.1,
) -> Predict:
    """neuraloperator's FNO, which adds the grid's coordinates by itself.

    It has the four layers, the optimiser and the learning rate of that library's Darcy example.
    `modes` are kept along the shorter side, and more along the longer one. The domain is padded,
    since it is not periodic. `mask` is true at the nodes that count, as (cases, nx, ny).
    """
    from neuralop.models import FNO

    shape = x.shape[2:]
    kept = tuple(min(n, 2 * round(modes * math.sqrt(n / min(shape)) / 2)) for n in shape)
    torch.manual_seed(0)
    network = FNO(kept, x.shape[1], y.shape[1], width, domain_padding=0.125)
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay)
    # On a CPU, many small steps get further than a few large ones.
    batch = batch or min(max(4096 // math.prod(shape), 2), 32)
    return _train(network, network, optimiser, x, y, mask, minutes, batch, warm_up=0.03)


def train_transolver(
    x: np.ndarray,
    y: np.ndarray,
    mask: np.ndarray | None,
    minutes: float,
    width: int = 128,
    slices: int = 64,
    batch: int = 8,
) -> Predict:
    """PhysicsNeMo's Transolver, with the size and the recipe of its example darcy_transolver.

    That is its form for grids, AdamW, and one cycle of the learning rate up to 1e-3. The arguments
    are those of `train_fno`.
    """
    # PhysicsNeMo imports timm for its other networks. That would bring torchvision, and so another
    # PyTorch. Its Transolver uses none of it.
    unused = ("timm.layers", "timm.layers.attention", "timm.models.swin_transformer")
    sys.modules.update(dict.fromkeys(unused, MagicMock()))
    from physicsnemo.models.transolver import Transolver

    shape = x.shape[2:]
    size = {"n_layers": 4, "n_hidden": width, "n_head": 4, "mlp_ratio": 4, "slice_num": slices}
    torch.manual_seed(0)
    network = Transolver(x.shape[1], y.shape[1], 2, structured_shape=shape, use_te=False, **size)
    nodes = torch.cartesian_prod(*(torch.linspace(0, 1, count) for count in shape))

    def forward(fields: Tensor) -> Tensor:
        rows = network(fields.flatten(2).mT, nodes.expand(len(fields), -1, -1))
        return rows.mT.unflatten(2, shape)

    optimiser = torch.optim.AdamW(network.parameters(), 1e-3, weight_decay=1e-5)
    return _train(network, forward, optimiser, x, y, mask, minutes, batch, warm_up=0.3)


def _train(
    network: torch.nn.Module,
    forward: Callable[[Tensor], Tensor],
    optimiser: torch.optim.Optimizer,
    x: np.ndarray,
    y: np.ndarray,
    mask: np.ndarray | None,
    minutes: float,
    batch: int,
    warm_up: float,
) -> Predict:
    """Standardise each channel, and minimise the relative L2 error until the time is up.

    The learning rate rises during the first `warm_up` of that time, and then falls to zero.
    """
    started, peak = time.monotonic(), optimiser.defaults["lr"]
    inputs, targets = (torch.tensor(a, dtype=torch.float32) for a in (x, y))
    counts = torch.ones_like(targets[:, :1])
    if mask is not None:
        counts = counts * torch.tensor(mask).reshape(-1, 1, *y.shape[2:])
    x_mean, x_scale = _scaling(inputs, torch.ones_like(counts))
    y_mean, y_scale = _scaling(targets, counts)
    inputs, targets = (inputs - x_mean) / x_scale, (targets - y_mean) / y_scale
    sizes = ((targets + y_mean / y_scale) * counts).flatten(1).norm(dim=1)

    steps, waiting = 0, torch.empty(0, dtype=torch.long)
    while (done := (time.monotonic() - started) / (60 * minutes)) < 1:
        falling = (1 + math.cos(math.pi * max(done - warm_up, 0) / (1 - warm_up))) / 2
        optimiser.param_groups[0]["lr"] = peak * min(0.04 + done / warm_up, falling)
        if len(waiting) < batch:
            waiting = torch.randperm(len(inputs))
        cases, waiting = waiting[:batch], waiting[batch:]
        misses = (forward(inputs[cases]) - targets[cases]) * counts[cases]
        optimiser.zero_grad()
        (misses.flatten(1).norm(dim=1) / sizes[cases]).mean().backward()
        optimiser.step()
        steps += 1
    print(f"{type(network).__name__}: {steps:,} steps of {batch} cases", flush=True)
    network.eval()

    @torch.no_grad()
    def predict(x: np.ndarray) -> np.ndarray:
        scaled = (torch.tensor(x, dtype=torch.float32) - x_mean) / x_scale
        return (torch.cat([*map(forward, scaled.split(batch))]) * y_scale + y_mean).numpy()

    return predict


def _scaling(values: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and standard deviation over the nodes that count."""
    mean = (values * counts).sum((0, 2, 3), keepdim=True) / counts.sum()
    variance = ((values - mean) ** 2 * counts).sum((0, 2, 3), keepdim=True) / counts.sum()
    return mean, torch.where(variance > 0, variance.sqrt(), 1)
