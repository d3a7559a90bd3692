"""Distance to a set of triangles or segments: exact nearby, and from a coarser surface far away.

The result depends only on the geometry, never on the order of the triangles, so it is the same on
any partition.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from openfoam_io import kernel
from openfoam_io.runtime.kernels import helper, inlined

# A group of triangles counts as one point once it spans less than this fraction of its distance.
_COARSENESS = 0.05
_LEAF = 2
_BITS = 21
_CHUNK = 4096
# The gradient is a difference over this fraction of the distance, which blends it where walls tie.
_STEP = 0.25


class DistanceField:
    """The distance to the nearest of some `triangles`, given as (count, 3 corners, 3).

    A segment is a triangle without area. Only the coordinates along `axes` count.
    """

    def __init__(self, triangles: np.ndarray, axes: Sequence[int] = (0, 1, 2)) -> None:
        self._kept = np.isin(range(3), axes).astype(float)
        triangles = triangles * self._kept
        centres = triangles.mean(axis=1)
        low, extent = centres.min(axis=0), np.ptp(centres, axis=0).max() or 1.0
        # The odd shift keeps the lattice off the planes on which structured meshes put their faces.
        lattice = ((centres - low) / extent + 0.0137035999) / 1.0577215664 * 2**_BITS
        codes = _interleave(lattice.astype(np.int64))
        order = np.argsort(codes, kind="stable")
        self._triangles = np.ascontiguousarray(triangles[order])
        self._tree = _build(self._triangles, codes[order])

    def query(self, points: np.ndarray, axes: list[int], threads: int = 1) -> np.ndarray:
        """Rank-local: the distance and its gradient at (count, 3) `points`, as (count, 4).

        The gradient points away from the surface, and is 0 except along `axes`. It is shorter than
        1 where two parts of the surface are about equally near.
        """
        points, result = points * self._kept, np.zeros((len(points), 4))

        def fill(start: int) -> None:
            rows = slice(start, start + _CHUNK)
            _query(self._triangles, *self._tree, points[rows], np.array(axes, int), result[rows])

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, range(0, len(points), _CHUNK)))
        return result


def _interleave(lattice: np.ndarray) -> np.ndarray:
    codes = np.zeros(len(lattice), np.int64)
    for bit in range(_BITS):
        codes |= ((lattice >> bit) & 1) @ (np.array([1, 2, 4]) << (3 * bit))
    return codes


@kernel
def _build(triangles: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A binary tree over Morton codes. Each node has links (first, stop, first child or 0) and a
    box (low corner, high corner, centroid, squared distance from which the centroid stands in)."""
    links = np.zeros((2 * len(codes), 3), np.int64)
    links[0, 1], count, node = len(codes), 1, 0
    while node < count:
        first, stop = links[node, 0], links[node, 1]
        if stop - first > _LEAF and codes[first] != codes[stop - 1]:
            bit = 0
            while (codes[first] ^ codes[stop - 1]) >> (bit + 1):
                bit += 1
            split = first + np.searchsorted(codes[first:stop], codes[stop - 1] >> bit << bit)
            links[node, 2] = count
            links[count, 0], links[count, 1] = first, split
            links[count + 1, 0], links[count + 1, 1] = split, stop
            count += 2
        node += 1

    boxes = np.zeros((count, 10))
    for node in range(count - 1, -1, -1):
        first, stop, child = links[node]
        for axis in range(3):
            low, high, total = np.inf, -np.inf, 0.0
            if child:
                for part in (child, child + 1):
                    low, high = min(low, boxes[part, axis]), max(high, boxes[part, 3 + axis])
                    total += boxes[part, 6 + axis] * (links[part, 1] - links[part, 0])
            else:
                for triangle in range(first, stop):
                    for corner in range(3):
                        value = triangles[triangle, corner, axis]
                        low, high, total = min(low, value), max(high, value), total + value / 3
            boxes[node, axis], boxes[node, 3 + axis] = low, high
            boxes[node, 6 + axis] = total / (stop - first)
            boxes[node, 9] += ((high - low) / _COARSENESS) ** 2
    return links[:count].copy(), boxes


Vector = tuple[float, float, float]


@inlined
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def _row(table: np.ndarray, row: int, column: int) -> Vector:
    return table[row, column], table[row, column + 1], table[row, column + 2]


@helper
def _to_segment(offset: Vector, edge: Vector) -> float:
    along = min(max(_dot(offset, edge) / max(_dot(edge, edge), 1e-300), 0.0), 1.0)
    rest = _minus(offset, (along * edge[0], along * edge[1], along * edge[2]))
    return _dot(rest, rest)


@helper
def _to_triangle(point: Vector, a: Vector, b: Vector, c: Vector) -> float:
    """The squared distance."""
    ab, ac, ap = _minus(b, a), _minus(c, a), _minus(point, a)
    bb, bc, cc, pb, pc = _dot(ab, ab), _dot(ab, ac), _dot(ac, ac), _dot(ap, ab), _dot(ap, ac)
    area, u, v = bb * cc - bc * bc, cc * pb - bc * pc, bb * pc - bc * pb
    if area > 1e-14 * bb * cc and u >= 0 and v >= 0 and u + v <= area:
        normal = (
            ab[1] * ac[2] - ab[2] * ac[1],
            ab[2] * ac[0] - ab[0] * ac[2],
            ab[0] * ac[1] - ab[1] * ac[0],
        )
        return _dot(ap, normal) ** 2 / _dot(normal, normal)
    third_edge = _to_segment(_minus(point, b), _minus(c, b))
    return min(_to_segment(ap, ab), _to_segment(ap, ac), third_edge)


@inlined
def _to_box(point: Vector, boxes: np.ndarray, node: int) -> float:
    below, above = _minus(_row(boxes, node, 0), point), _minus(point, _row(boxes, node, 3))
    gap = max(below[0], above[0], 0.0), max(below[1], above[1], 0.0), max(below[2], above[2], 0.0)
    return _dot(gap, gap)


@helper
def _nearest(
    corners: np.ndarray, links: np.ndarray, boxes: np.ndarray, point: Vector, stack: np.ndarray
) -> float:
    best, depth = np.inf, 1
    stack[0] = 0
    while depth:
        depth -= 1
        node = stack[depth]
        gap = _to_box(point, boxes, node)
        if gap >= best:
            continue
        child = links[node, 2]
        if gap > boxes[node, 9]:
            offset = _minus(point, _row(boxes, node, 6))
            best = min(best, _dot(offset, offset))
        elif child:
            nearer = child + (_to_box(point, boxes, child + 1) < _to_box(point, boxes, child))
            stack[depth], stack[depth + 1] = 2 * child + 1 - nearer, nearer
            depth += 2
        else:
            for row in range(links[node, 0], links[node, 1]):
                a, b, c = _row(corners, row, 0), _row(corners, row, 3), _row(corners, row, 6)
                best = min(best, _to_triangle(point, a, b, c))
    return np.sqrt(best)


@kernel
def _query(
    triangles: np.ndarray,
    links: np.ndarray,
    boxes: np.ndarray,
    points: np.ndarray,
    axes: np.ndarray,
    result: np.ndarray,
) -> None:
    corners, stack = triangles.reshape(-1, 9), np.empty(4 * _BITS, np.int64)
    for row in range(len(points)):
        point = _row(points, row, 0)
        result[row, 0] = _nearest(corners, links, boxes, point, stack)
        step = _STEP * result[row, 0]
        for axis in axes:
            for signed in (step, -step):
                shift = signed * (axis == 0), signed * (axis == 1), signed * (axis == 2)
                if step > 0:
                    moved = _nearest(corners, links, boxes, _minus(point, shift), stack)
                    result[row, 1 + axis] -= moved / (2 * signed)
