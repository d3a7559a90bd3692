"""Potential flow round a body, from sources on its surface: a smoothed panel method.

The potential of a source is written as a sum of Gaussians of doubling radii. So each iteration
takes a few `gaussian_sums`, at a cost linear in the faces, and the result does not depend on how
the surface is cut into faces.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adapters.geometry.neighbourhood import gaussian_sums
from adapters.parallel import Ranks

_ITERATIONS = 6


class Panels(NamedTuple):
    """This rank's faces of a body, with unit normals that point into the fluid.

    `mirrors` are planes that the flow cannot cross, each as an axis and a position along it. The
    flow is resolved from the length `finest` up to `largest`, and only along `axes`.
    """

    centres: np.ndarray
    normals: np.ndarray
    areas: np.ndarray
    mirrors: Sequence[tuple[int, float]]
    finest: float
    largest: float
    axes: Sequence[int]


def slip_velocities(
    panels: Panels, stream: np.ndarray, solidity: np.ndarray, ranks: Ranks
) -> np.ndarray:
    """Collective: the velocity along each face in a uniform `stream`, as (faces, 3, flows).

    `solidity` is (faces, flows). It is 1 where a face turns the flow aside, and 0 where it lets the
    flow through, as the base of a bluff body does to its wake. In 2-D, `areas` are lengths.
    """
    normals = panels.normals[:, :, None]
    velocity = np.broadcast_to(stream[:, None], (len(solidity), 3, solidity.shape[1]))
    strengths = np.zeros_like(solidity)
    for _ in range(_ITERATIONS):
        # A sheet of sources blows half of its strength out of either side.
        wanted = -2 * solidity * np.sum(velocity * normals, axis=1)
        strengths += 2 / 3 * (wanted - strengths)
        velocity = stream[:, None] + _induced(panels, strengths, ranks)
    return velocity - normals * np.sum(velocity * normals, axis=1, keepdims=True)


def _induced(panels: Panels, strengths: np.ndarray, ranks: Ranks) -> np.ndarray:
    sources, flows = panels.centres, strengths * panels.areas[:, None]
    for axis, position in panels.mirrors:
        images = sources.copy()
        images[:, axis] = 2 * position - images[:, axis]
        sources, flows = np.r_[sources, images], np.r_[flows, flows]
    velocity = np.zeros((len(strengths), 3, strengths.shape[1]))
    radius = panels.finest
    for _ in range(int(np.log2(panels.largest / panels.finest)) + 1):
        # These weights add up to 1 / (4 pi r) in 3-D, and to -ln(r) / (2 pi) in 2-D.
        weight = np.log(2) / (2 * np.pi)
        if len(panels.axes) == 3:
            weight /= np.sqrt(2 * np.pi) * radius
        sums = gaussian_sums(sources, flows, panels.centres, radius, panels.axes, ranks)
        velocity -= weight / radius * sums[:, 1:]
        radius *= 2
    return velocity
