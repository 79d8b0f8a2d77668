"""The nearest point of the five presets' convex hull: the best that a linear blend can do."""

import numpy as np

from wbedge.imaging.arrays import Doubles
from wbedge.imaging.kernels.compiler import helper, kernel

_TOLERANCE = 1e-9
"""A squared distance in 8-bit codes, above what rounding leaves of a flat face's height."""


@kernel
def nearest_blends(corners: Doubles, targets: Doubles) -> Doubles:
    """N x 3 points, for N x K x 3 `corners` and N x 3 `targets`.

    The answer lies on some face of up to four corners, so each face is tried.
    """
    count = corners.shape[1]
    nearest = np.empty_like(targets)
    basis, point = np.empty((3, 3)), np.empty(3)
    steps = np.empty((3, 4))
    for pixel in range(len(targets)):
        least = 0.0
        for members in range(1, 1 << count):
            if _project(corners[pixel], members, targets[pixel], basis, steps, point):
                distance = 0.0
                for axis in range(3):
                    distance += (point[axis] - targets[pixel, axis]) ** 2
                if members == 1 or distance < least:
                    least = distance
                    for axis in range(3):
                        nearest[pixel, axis] = point[axis]
    return nearest


@helper
def _project(
    corners: Doubles, members: int, target: Doubles, edges: Doubles, system: Doubles, point: Doubles
) -> bool:
    """Project onto the flat through the corners whose bits are set in `members`. False if the
    `point` falls outside them, or they do not span a face."""
    origin, rank = -1, 0
    for corner in range(len(corners)):
        if members >> corner & 1 and origin < 0:
            origin = corner
        elif members >> corner & 1:
            if rank == 3:
                return False
            for axis in range(3):
                edges[rank, axis] = corners[corner, axis] - corners[origin, axis]
            rank += 1
    for row in range(rank):
        system[row, 3] = 0.0
        for axis in range(3):
            system[row, 3] += edges[row, axis] * (target[axis] - corners[origin, axis])
        for column in range(rank):
            system[row, column] = 0.0
            for axis in range(3):
                system[row, column] += edges[row, axis] * edges[column, axis]
    if not _solve(system, rank):
        return False
    for axis in range(3):
        point[axis] = corners[origin, axis]
    total = 0.0
    for row in range(rank):
        share = system[row, 3] / system[row, row]
        total += share
        if share < 0 or total > 1:
            return False
        for axis in range(3):
            point[axis] += share * edges[row, axis]
    return True


@helper
def _solve(system: Doubles, rank: int) -> bool:
    """Gauss-Jordan to a diagonal. The matrix is a Gram matrix, so it needs no pivoting."""
    for pivot in range(rank):
        if system[pivot, pivot] < _TOLERANCE:
            return False
        for row in range(rank):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot + 1, rank):
                    system[row, column] -= factor * system[pivot, column]
                system[row, 3] -= factor * system[pivot, 3]
    return True
