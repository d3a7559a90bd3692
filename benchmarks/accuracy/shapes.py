"""Free-form 2-D shapes: our model against FNO and PhysicsNeMo's Transolver, in the same time.

Each trains on one core for the same wall time. Ours reads the cases within that time, and is judged
without smoothing. The others get the channel's grid ready made, with a mask and the wall distance.
Run it on a quiet machine with OpenFOAM's environment active:

    python examples/make_family.py obstacles runs/train -n 160
    python examples/make_family.py obstacles runs/unseen -n 20 --seed 2
    python benchmarks/accuracy/shapes.py runs/train runs/unseen
"""

import argparse
import dataclasses
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import peers
import torch

import adapters
import surrogate
from adapters.case import relative_errors
from surrogate.networks.transolver.network import Transolver, TransolverConfig

# As in examples/obstacles. The cells' size is in m.
SHAPE, CELL = (96, 32), 1 / 32
PEERS = {
    "fno": peers.train_fno,
    "transolver": peers.train_transolver,
    # Its own recipe is meant for a GPU, and gets through few steps on one core.
    "transolver-small": partial(peers.train_transolver, width=32, slices=32, batch=1),
}


def on_grid(case: adapters.Case) -> tuple[np.ndarray, np.ndarray]:
    """The mask and the wall distance; and the velocity and pressure. All are 0 in obstacles."""
    time = case.solved_time()
    distance = case.to_walls.query(case.centres, [], 1)[:, 0]
    columns = np.c_[np.ones_like(distance), distance, case.field("U", time)[:, :2]]
    grid = np.zeros((5, *SHAPE))
    grid[:, *nodes(case)] = np.c_[columns, case.field("p", time)].T
    return grid[:2], grid[2:]


def nodes(case: adapters.Case) -> np.ndarray:
    """The column and the row of each cell."""
    return (case.centres[:, :2] // CELL).astype(int).T


def ours(training: list[Path], unseen: list[adapters.Case], minutes: float) -> list[dict]:
    model = dataclasses.replace(surrogate.train(training, minutes=minutes), smooths=False)
    print(f"ours: {model.training['steps']:,} steps", flush=True)
    return [model.score(case, force=True).errors for case in unseen]


def without_slices(training: list[Path], unseen: list[adapters.Case], minutes: float) -> list[dict]:
    """Our defaults with no slice attention. The time that this saves goes into more steps."""

    class Pointwise(Transolver):
        def __init__(self, config: TransolverConfig) -> None:
            super().__init__(config)
            for block in self.blocks:
                del block.ln_1, block.Attn

        def forward(self, x: torch.Tensor, *_: object) -> torch.Tensor:
            state = self.lift(x, None)
            for block in self.blocks:
                state = block.mlp(block.ln_2(state)).add_(state)
            return self.head(state)

    predict = torch.no_grad()(lambda network, x, *_: network(x))
    with (
        patch("surrogate.steady.training.Transolver", Pointwise),
        patch("surrogate.steady.sharded.predict_in_tiles", predict),
    ):
        return ours(training, unseen, minutes)


def peer(
    name: str, training: list[Path], unseen: list[adapters.Case], minutes: float
) -> list[dict]:
    grids = (on_grid(adapters.open_case(path)) for path in training)
    x, y = map(np.array, zip(*grids, strict=True))
    predict = PEERS[name](x, y, x[:, 0] > 0, minutes)
    errors = []
    for case in unseen:
        values = predict(on_grid(case)[0][None])[0][:, *nodes(case)].T.astype(float)
        fields = {"U": np.c_[values[:, :2], np.zeros(len(values))], "p": values[:, 2]}
        solved = case.finite_fields(list(fields), case.solved_time())
        errors.append(relative_errors(fields, solved, case.ranks))
    return errors


def main() -> None:
    models = {"ours": ours, "ours-no-slices": without_slices}
    models |= {name: partial(peer, name) for name in PEERS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("training", type=Path, help="a folder of solved cases")
    parser.add_argument("unseen", type=Path, help="another one")
    parser.add_argument("--minutes", type=float, default=4, help="for each model; default: 4")
    parser.add_argument("--only", nargs="+", choices=models, default=list(models))
    parser.add_argument("--packages", type=Path, default=peers.FOLDER, help="where the peers go")
    options = parser.parse_args()

    torch.set_num_threads(1)
    peers.install(options.packages, *(n.partition("-")[0] for n in options.only if n in PEERS))
    training, unseen = (
        sorted(path.parent for path in folder.glob("*/system"))
        for folder in (options.training, options.unseen)
    )
    cases = [adapters.open_case(path) for path in unseen]
    results = {name: models[name](training, cases, options.minutes) for name in options.only}
    print(f"Mean errors on {len(cases)} unseen cases, after {options.minutes:g} minutes")
    print(f"{'':18}{'U':>8}{'p':>8}")
    for name, errors in results.items():
        print(f"{name:18}" + "".join(f"{np.mean([e[f] for e in errors]):8.2%}" for f in "Up"))


if __name__ == "__main__":
    main()
