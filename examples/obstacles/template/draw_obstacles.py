"""Write the cell set `fluid`: the channel's cells outside one to three random obstacles."""

import cmath
import random
import re
from pathlib import Path

COLUMNS, ROWS, CELL = 96, 32, 1 / 32
# The narrowest passage beside an obstacle, in m.
GAP = 0.1


class Obstacle:
    """A blob whose radius varies with the angle by a few random waves."""

    def __init__(self) -> None:
        self.radius = random.uniform(0.08, 0.2)
        self.waves = [(n, random.uniform(0, 0.6 / n), random.uniform(0, 6.3)) for n in (2, 3, 4)]
        self.reach = self.radius * (1 + sum(size for _, size, _ in self.waves))
        margin = self.reach + GAP
        self.centre = complex(random.uniform(0.5, 2), random.uniform(margin, 1 - margin))

    def covers(self, point: complex) -> bool:
        distance, angle = cmath.polar(point - self.centre)
        ripple = sum(cmath.rect(size, n * angle + phase).real for n, size, phase in self.waves)
        return distance < self.radius * (1 + ripple)

    def is_clear_of(self, other: "Obstacle") -> bool:
        return abs(self.centre - other.centre) > self.reach + other.reach + GAP


random.seed(float(re.search(r"^seed\s+([^;]+);", Path("system/design").read_text(), re.M)[1]))
obstacles, wanted = [], random.randint(1, 3)
for candidate in (Obstacle() for _ in range(100)):
    if len(obstacles) < wanted and all(map(candidate.is_clear_of, obstacles)):
        obstacles.append(candidate)

centres = [CELL * complex(i + 0.5, j + 0.5) for j in range(ROWS) for i in range(COLUMNS)]
fluid = [n for n, centre in enumerate(centres) if not any(o.covers(centre) for o in obstacles)]
folder = Path("constant/polyMesh/sets")
folder.mkdir(exist_ok=True)
header = "FoamFile { version 2.0; format ascii; class cellSet; object fluid; }"
(folder / "fluid").write_text(f"{header}\n{len(fluid)} ({' '.join(map(str, fluid))})\n")
