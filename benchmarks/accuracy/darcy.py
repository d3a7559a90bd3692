"""Darcy flow, from the permeability to the pressure: our model against FNO, in the same time.

The data are those that neuraloperator 0.3.0 ships (Li and others, arXiv 2010.08895): 1,000 training
cases and 50 test cases of 16 x 16 values. Ours gets them as PyVista meshes, and reads those within
its time. Each model trains on one core. Run it on a quiet machine:

    python benchmarks/accuracy/darcy.py
"""

import argparse
from pathlib import Path

import numpy as np
import peers
import pyvista
import torch

import adapters
import surrogate


def load(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The permeability, which is 0 where it is low and 1 where it is high, and the pressure."""
    package = peers.pip_install(folder / "darcy", "neuraloperator==0.3.0")
    data = torch.load(package / "neuralop/datasets/data" / f"darcy_{name}.pt", weights_only=True)
    return data["x"][:, None].double().numpy(), data["y"][:, None].double().numpy()


def mesh(**fields: np.ndarray) -> pyvista.ImageData:
    count = fields["K"].shape[-1]
    image = pyvista.ImageData(dimensions=(count + 1, count + 1, 1), spacing=[1 / count] * 3)
    for name, values in fields.items():
        image.cell_data[name] = values.ravel()
    return image


def ours(x: np.ndarray, y: np.ndarray, minutes: float) -> peers.Predict:
    meshes = [mesh(K=K, p=p) for K, p in zip(x, y, strict=True)]
    model = surrogate.train(meshes, inputs=["K"], minutes=minutes)
    print(f"ours: {model.training['steps']:,} steps", flush=True)
    return lambda x: np.reshape(
        [model.predict(adapters.open_case(mesh(K=K)))["p"] for K in x], x.shape
    )


def fno(x: np.ndarray, y: np.ndarray, minutes: float) -> peers.Predict:
    return peers.train_fno(x, y, None, minutes)


def mean_field(x: np.ndarray, y: np.ndarray, minutes: float) -> peers.Predict:
    return lambda x: np.broadcast_to(y.mean(axis=0), x.shape)


def main() -> None:
    models = {"ours": ours, "fno": fno, "mean": mean_field}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=2, help="for each model; default: 2")
    parser.add_argument("--only", nargs="+", choices=models, default=list(models))
    parser.add_argument("--packages", type=Path, default=peers.FOLDER, help="where the peers go")
    tuning = "test on the last 100 training cases, and leave the test cases unseen"
    parser.add_argument("--tuning", action="store_true", help=tuning)
    options = parser.parse_args()

    torch.set_num_threads(1)
    peers.install(options.packages, *{"fno"}.intersection(options.only))
    x, y = load(options.packages, "train_16")
    if options.tuning:
        (x, test_x), (y, test_y) = np.split(x, [-100]), np.split(y, [-100])
    else:
        test_x, test_y = load(options.packages, "test_16")
    predicted = {name: models[name](x, y, options.minutes)(test_x) for name in options.only}
    print(f"Mean errors on {len(test_x)} unseen cases, after {options.minutes:g} minutes")
    for name, values in predicted.items():
        print(f"{name:6}{peers.relative_errors(values, test_y).mean():8.2%}")


if __name__ == "__main__":
    main()
