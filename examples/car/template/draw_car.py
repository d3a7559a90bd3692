"""Write constant/triSurface/car.stl: a closed, car-like body with the shape in system/design."""

import math
import re
from itertools import pairwise
from pathlib import Path

SECTIONS, AROUND = 60, 48
# The gap above the floor, in m.
CLEARANCE = 0.075
# The exponent of the cross-section: 2 is an ellipse, and a large one a rectangle.
SQUARENESS = 3.5

entries = re.findall(r"^(\w+)\s+([^;]+);", Path("system/design").read_text(), re.M)
design = {name: float(value) for name, value in entries}


def ramp(x: float, start: float, end: float) -> float:
    """0 before `start`, 1 after `end`, and linear between them."""
    return min(max((x - start) / (end - start), 0), 1)


def section(x: float) -> list[tuple[float, float, float]]:
    """The outline at `x`, which is 0 at the tip and 1 at the flat tail."""
    rounding = math.sqrt(1 - (1 - ramp(x, 0, design["nose"])) ** 2)
    screen = ramp(x, design["windscreen"] - 0.17, design["windscreen"] + 0.17)
    cabin = 1 - (1 - design["bonnet"]) * (1 + math.cos(math.pi * screen)) / 2
    fall = design["slant"] * ramp(x, design["roofEnd"], 1) ** 1.7
    top = CLEARANCE + design["height"] * (cabin - fall)
    bottom = CLEARANCE + design["diffuser"] * ramp(x, 0.65, 1) ** 1.7
    half_width = design["width"] / 2 * (1 - design["boatTail"] * ramp(x, 0.55, 1) ** 1.7)
    points = []
    for step in range(AROUND):
        angle = 2 * math.pi * step / AROUND
        across, up = math.cos(angle), math.sin(angle)
        radius = rounding / (abs(across) ** SQUARENESS + abs(up) ** SQUARENESS) ** (1 / SQUARENESS)
        z = (top + bottom) / 2 + radius * up * (top - bottom) / 2
        lean = 1 - design["tumblehome"] * ramp(z, CLEARANCE, CLEARANCE + design["height"]) ** 2
        points.append((x, radius * across * half_width * lean, z))
    return points


# The sections crowd at the nose. The first is a single point, as is the one that shuts the tail.
rings = [section((number / SECTIONS) ** 1.6) for number in range(SECTIONS + 1)]
rings.append([(1, 0, sum(z for _, _, z in rings[-1]) / AROUND)] * AROUND)

lines = ["solid car"]
for front, back in pairwise(rings):
    for step in range(AROUND):
        a, b, c, d = front[step - 1], front[step], back[step], back[step - 1]
        # The diagonals on the left mirror those on the right.
        for corners in [(a, b, c), (a, c, d)] if c[1] + a[1] > 0 else [(a, b, d), (b, c, d)]:
            if len(set(corners)) == 3:
                vertices = ["vertex {:.6f} {:.6f} {:.6f}".format(*point) for point in corners]
                lines += ["facet normal 0 0 0", "outer loop", *vertices, "endloop", "endfacet"]
Path("constant/triSurface").mkdir(exist_ok=True)
Path("constant/triSurface/car.stl").write_text("\n".join([*lines, "endsolid car\n"]))
