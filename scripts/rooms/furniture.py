"""Furniture of boxes and balls, in metres. A piece stands on y = 0 with its back toward -z."""

import numpy as np
from tracer import BALL, BOX


class Spot:
    """A place and a bearing at which to build."""

    def __init__(self, parts, origin=(0, 0, 0), turn=0.0):
        self.parts, self.origin, self.turn = parts, origin, turn

    def direction(self, x, y, z):
        cosine, sine = np.cos(self.turn), np.sin(self.turn)
        return np.array([cosine * x - sine * z, y, sine * x + cosine * z])

    def point(self, x, y, z):
        return self.origin + self.direction(x, y, z)

    def moved(self, x, y, z, turn=0.0):
        return Spot(self.parts, self.point(x, y, z), self.turn + turn)

    def box(self, base, size, surface, kind=BOX, casts_shadow=True):
        """`base` is the middle of its underside."""
        centre = self.point(base[0], base[1] + size[1] / 2, base[2])
        bearing = np.cos(self.turn), np.sin(self.turn)
        self.parts.append(((centre, 2 / np.array(size), *bearing, kind, casts_shadow), surface))

    def ball(self, base, size, surface, casts_shadow=True):
        self.box(base, size, surface, BALL, casts_shadow)


def clutter(spot, reach, sizes, count, paint, rng):
    for _ in range(count):
        x, z = rng.uniform(-0.5, 0.5, 2) * reach
        size = rng.uniform(*sizes) * rng.uniform(0.4, 1.4, 3)
        kind = BALL if rng.random() < 0.35 else BOX
        surface = paint.pick(2, 1, 2, 1, 3, 2)
        spot.moved(x, 0, z, rng.uniform(0, 3)).box((0, 0, 0), size, surface, kind)


def sofa(spot, paint, rng):
    width, cloth = rng.uniform(0.8, 2.6), paint.pick(3, 0.4, 4, 1.5, 1)
    spot.box((0, 0.08, 0), (width, 0.34, 0.9), cloth)
    spot.box((0, 0.3, -0.36), (width, rng.uniform(0.4, 0.65), 0.2), cloth)
    for side in (-0.5, 0.5):
        spot.box((side * width, 0.08, 0), (0.18, 0.52, 0.92), cloth)
    for _ in range(rng.integers(4)):
        cushion = paint.pick(2, 0, 2, 1, 2, 0.5, patterned=0.4)
        spot.ball((rng.uniform(-0.4, 0.4) * width, 0.38, -0.18), (0.5, 0.45, 0.22), cushion)


def bed(spot, paint, rng):
    width, linen = rng.uniform(1, 1.9), paint.pick(5, 0, 1.5, 1, 0.5, 0.3)
    spot.box((0, 0.1, 0.55), (width, 0.45, 2), linen)
    spot.box((0, 0, -0.45), (width + 0.1, 1.1, 0.08), paint.pick(1, 2, 2, 1))
    spot.box((0, 0.3, 1), (width + 0.04, 0.28, rng.uniform(0.4, 1)), paint.pick(1, 0, 2, 1, 1, 1))
    for side in (-0.25, 0.25):
        spot.ball((side * width, 0.5, -0.2), (0.6, 0.3, 0.45), linen)


def table(spot, paint, rng):
    width, depth, height = rng.uniform((0.5, 0.5, 0.35), (2, 1, 0.8))
    top, seat = paint.pick(3, 3, 2, 0.3, 0.2), paint.pick(3, 2, 3, 0.5, 1)
    spot.box((0, height, 0), (width, 0.04, depth), top)
    for side in (-0.45, 0.45):
        spot.box((side * width, 0, 0), (0.05, height, rng.choice([0.06, 0.8 * depth])), top)
    for _ in range(rng.integers(4) if height > 0.6 else 0):
        chair = spot.moved(rng.uniform(-0.4, 0.4) * width, 0, 0, rng.choice([0, np.pi]))
        chair.box((0, 0.42, -0.7 * depth), (0.44, 0.05, 0.44), seat)
        chair.box((0, 0.42, -0.7 * depth - 0.22), (0.44, 0.45, 0.04), seat)
        chair.box((0, 0, -0.7 * depth), (0.06, 0.42, 0.06), top)
    clutter(
        spot.moved(0, height + 0.04, 0), (width, depth), (0.1, 0.3), rng.integers(5), paint, rng
    )


def cabinet(spot, paint, rng):
    width, height = rng.uniform(0.5, 2.8), rng.choice([0.45, 0.9, 0.9, 2.1])
    doors = paint.pick(4, 3, 2, 0.7, 0.4, patterned=0.3)
    spot.box((0, 0.06, -0.15), (width, height, 0.55), doors)
    spot.box((0, height + 0.06, -0.15), (width + 0.04, 0.04, 0.6), paint.pick(2, 2, 3))
    if height < 1 and rng.random() < 0.7:
        is_screen = height < 0.5
        size = (min(width, 1.3), 0.7, 0.05) if is_screen else (width, 0.7, 0.35)
        spot.box((0, height + 0.6, -0.3), size, paint.pick(grey=1) if is_screen else doors)
    top = spot.moved(0, height + 0.1, -0.15)
    clutter(top, (width, 0.4), (0.1, 0.35), rng.integers(6), paint, rng)


def shelves(spot, paint, rng):
    width, boards = rng.uniform(0.6, 1.8), paint.pick(3, 3, 2)
    for side in (-0.5, 0.5):
        spot.box((side * width, 0, -0.28), (0.04, 2, 0.32), boards)
    for height in np.linspace(0.3, 2, rng.integers(3, 6)):
        spot.box((0, height, -0.28), (width, 0.03, 0.32), boards)
        books = paint.pick(1, 1, 2, 1, 1.5, 3, patterned=0.9)
        size = rng.uniform((0.1 * width, 0.15, 0.2), (0.7 * width, 0.3, 0.25))
        spot.box((rng.uniform(-0.15, 0.15) * width, height, -0.28), size, books)


def plant(spot, paint, rng):
    spot.ball((0, -0.05, 0), (0.35, 0.5, 0.35), paint.pick(2, 1, 2))
    for _ in range(rng.integers(3, 8)):
        base = rng.uniform((-0.25, 0.4, -0.25), (0.25, 1.3, 0.25))
        spot.ball(base, rng.uniform(0.06, 0.4, 3), paint.leaf())


def partition(spot, paint, rng):
    """A pillar, or a wall that keeps one part of a room in another light."""
    size = rng.uniform(0.15, 0.5), 3.4, rng.uniform(0.3, 3)
    spot.box((0, 0, 0), size, paint.pick(8, 0.7, 1.5, 1, 0.3))


def hanging(spot, paint, rng):
    """A picture, door or panel."""
    width, height = rng.uniform((0.3, 0.3), (1.4, 1.1))
    if rng.random() < 0.3:
        spot.box((0, 0, -0.44), (width + 0.5, 2.1, 0.05), paint.pick(3, 3, 2, 1, 0.5))
        return
    bottom = rng.uniform(1, 1.6)
    spot.box((0, bottom, -0.44), (width, height, 0.04), paint.pick(2, 1, 2))
    picture = paint.pick(0.5, 0, 1, 0.5, 1, 5)
    spot.box((0, bottom + 0.1 * height, -0.43), (0.8 * width, 0.8 * height, 0.04), picture)


def rug(spot, paint, rng):
    size = rng.uniform((1, 0.01, 1), (3, 0.03, 2.5))
    spot.box((0, 0, 0), size, paint.pick(2, 0, 4, 1.5, 1, 1, patterned=0.5))


ALONG_WALLS = sofa, bed, table, cabinet, cabinet, shelves, plant, partition, hanging, hanging
IN_THE_OPEN = sofa, table, table, table, plant, rug, rug
