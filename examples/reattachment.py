"""Where does the flow behind a step reattach? A post-processing script, serial or under mpirun.

mpirun -n 2 python examples/reattachment.py step.model runs/unseen/step00 out
"""

import sys

import numpy as np

import adapters
import surrogate

model_path, case_path, folder = sys.argv[1:]
ranks = adapters.world()
case = adapters.open_case(case_path, comm=ranks)
prediction = surrogate.load(model_path).predict(case)
prediction.write_vtk(f"{folder}/{case.name}.pvd")


def reattachment(velocity: np.ndarray) -> float:
    """The last point beside the floor at which the flow runs backwards, over all ranks."""
    floor = next(patch for patch in case.patches if patch.name == "floor").cells
    backwards = floor[velocity[floor, 0] < 0]
    return max(ranks.gather_all(case.centres[backwards, 0].max(initial=0)))


predicted, solved = reattachment(prediction["U"]), reattachment(case.field("U"))
if ranks.is_root:
    print(f"reattachment at x = {predicted:.4f} m predicted, {solved:.4f} m solved")
