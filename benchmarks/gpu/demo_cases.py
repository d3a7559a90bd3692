"""Predicting the demo's cases and training on them: on the CPU, on a GPU, and on two ranks.

Each of the three is a process that runs this file, and saves its results in the file that it names.
"""

import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import adapters
import surrogate

DEMO = Path(surrogate.__file__).parent / "demo_data"
# Devices draw other batches, so a model's error may be up to this many times the CPU's.
_LUCK = 2


def compare(small: bool) -> bool:
    """Whether the GPU's predictions are the CPU's, and its training is as good."""
    places = f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"
    settings = {"CPU": ([], {"CUDA_VISIBLE_DEVICES": ""})}
    if torch.cuda.is_available():
        settings["GPU"] = ([], {})
    if launcher := shutil.which("mpiexec", path=places):
        settings["two ranks"] = ([launcher, "-n", "2"], {})
    expected, agree = None, True
    common = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
    for name, (words, variables) in settings.items():
        with tempfile.NamedTemporaryFile() as file:
            words = [*words, sys.executable, __file__, file.name, str(2 if small else 300)]
            subprocess.run(words, env=common | variables, check=True, timeout=300)
            fields, trained = pickle.load(file)
        expected = expected or (fields, trained)
        print(f"The demo's cases, {name}")
        for task, (values, seconds) in fields.items():
            exact = expected[0][task][0]
            difference = np.linalg.norm(values - exact) / np.linalg.norm(exact)
            agree &= bool(difference < 1e-3)
            print(f"  {task:24} {seconds:8.3f} s, differs by {difference:.0e}")
        for task, (error, seconds) in trained.items():
            agree &= error < _LUCK * expected[1][task][0]
            print(f"  {task:24} {seconds:8.3f} s, velocity error {error:.2%}", flush=True)
    return agree


def _predicted(name: str, steps: int | None) -> tuple[np.ndarray, float]:
    """The last velocity field, and the time of a second prediction."""
    model = surrogate.load(DEMO / f"{name}.model")
    for _ in range(2):
        started = time.perf_counter()
        case = adapters.open_case(DEMO / name, adapters.world())
        *_, last = model.predictions(case, steps)
    seconds, whole = time.perf_counter() - started, np.zeros((case.cell_count, 3))
    whole[case.cell_ids] = last["U"]
    return case.ranks.sum(whole), seconds


def _trained(name: str, steps: int) -> tuple[float, float]:
    """The velocity error on the training case, which all ranks share, and the time of training."""
    started, ranks = time.perf_counter(), adapters.world()
    model = surrogate.train([DEMO / name], ranks, steps=steps, shard_from=1)
    seconds = time.perf_counter() - started
    return model.score(adapters.open_case(DEMO / name, ranks)).errors["U"], seconds


if __name__ == "__main__":
    steps = int(sys.argv[2])
    fields = {"step": _predicted("step", None), "wake, 50 frames": _predicted("wake", 50)}
    trained = {
        f"{name}, {steps} training steps": _trained(name, steps) for name in ("step", "wake")
    }
    if adapters.world().is_root:
        Path(sys.argv[1]).write_bytes(pickle.dumps((fields, trained)))
