"""Animate a rollout beside the solver's frames of the same times.

python examples/wake/animate.py wake.model runs/unseen/wake00 wake.gif [STEPS]
"""

import sys

import numpy as np
from matplotlib.animation import PillowWriter

import adapters
import surrogate
from surrogate.workflows.evaluate.report.pictures import cell_outlines, comparison_figure

model_path, case_path, animation = sys.argv[1:4]
steps = int(sys.argv[4]) if len(sys.argv) > 4 else 17
case = adapters.open_case(case_path)
outlines, cells = cell_outlines(case)

frames = {}
for frame in surrogate.load(model_path).rollout(case, steps, time=case.times[-steps - 1]):
    predicted, solved = frame["U"], case.field("U", frame.time)
    frames[frame.time] = np.linalg.norm([predicted, solved, predicted - solved], axis=2)[:, cells]

figure, panels = comparison_figure(outlines, np.max(list(frames.values()), axis=0))
writer = PillowWriter(fps=6)
with writer.saving(figure, animation, dpi=70):
    for step, (time, sizes) in enumerate(frames.items(), 1):
        for panel, values in zip(panels, sizes, strict=True):
            panel.set_array(values)
        figure.suptitle(f"t = {time} s, frame {step} of the rollout")
        writer.grab_frame()
