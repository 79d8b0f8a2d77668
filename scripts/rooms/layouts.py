"""Random rooms and table tops, each with three lamps and a view."""

import furniture
import numpy as np
from furniture import Spot
from surfaces import Palette
from tracer import EMITTER, LAMPS, SHAPE

DOWN, EVERYWHERE = (0, -1, 0), (0, 0, 0)
WALL = 0.2


def draw_scene(photograph_count, rng):
    """Shapes, their surfaces, emitters and a view, as the tracer takes them."""
    floor = Spot([])
    layout = _room if rng.random() < 0.8 else _table_top
    emitters, view = layout(floor, Palette(photograph_count, rng), rng)
    shapes, surfaces = zip(*floor.parts, strict=True)
    return np.array(list(shapes), SHAPE), np.stack(surfaces), np.array(emitters, EMITTER), view


def _room(floor, paint, rng):
    width, height, depth = size = rng.uniform((3, 2.4, 3.5), (7, 3.3, 9))
    ground = paint.pick(1.5, 4, 3, 1, 0.3, 0.3, patterned=0.8)
    floor.box((0, -WALL, 0), (width + 1, WALL, depth + 1), ground)
    floor.box((0, height, 0), (width + 1, WALL, depth + 1), paint.pick(20, 0.5, 0.5, patterned=0))
    plaster = paint.pick(10, 0.3, 1.5, 2.5, 0.3, patterned=0.05)
    # The view looks toward wall 0 from near wall 2.
    window_wall = rng.choice(4, p=(0.25, 0.33, 0.09, 0.33))
    emitters, walls = [], []
    for side in range(4):
        length, away = (width, depth) if side % 2 == 0 else (depth, width)
        wall = floor.moved(0, 0, 0, side * np.pi / 2).moved(0, 0, -away / 2)
        finish = plaster if rng.random() < 0.8 else paint.pick(1, 2, 3, 1.5, 1.5, patterned=0.5)
        if side == window_wall:
            emitters += _window(wall, length, height, finish, paint, rng)
        else:
            wall.box((0, 0, -WALL / 2), (length + 1, height, WALL), finish)
        walls.append((wall, length))
        for _ in range(rng.integers(1, 5) if side != 2 else 0):
            piece = rng.choice(furniture.ALONG_WALLS[: -2 if side == window_wall else None])
            along = rng.uniform(-0.4, 0.4) if side == 0 else rng.uniform(-0.2, 0.45) * (2 - side)
            piece(wall.moved(-along * length, 0, 0.45), paint, rng)
    for _ in range(rng.integers(1, 6)):
        place = rng.uniform((-0.3, 0, -0.3), (0.3, 0, 0.15)) * size
        turn = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.15)
        rng.choice(furniture.IN_THE_OPEN)(floor.moved(*place, turn), paint, rng)
    for lamp in range(1, LAMPS):
        fitting = rng.choice([_downlights, _downlights, _shades, _shades, _panels, _strip])
        emitters += fitting(lamp, floor, walls, size, paint, rng)
    eye = rng.uniform((-0.35, 0.35, 0.25), (0.35, 0.6, 0.47)) * size
    target = rng.uniform((-0.45, 0.1, -0.5), (0.45, 0.5, -0.15)) * size
    return emitters, _view(eye, target, rng.uniform(40, 95), rng)


def _window(wall, length, height, finish, paint, rng):
    """Builds the wall around it."""
    width, sill, top = rng.uniform((0.8, 0.05, 2), (0.8 * length, 1.1, height - 0.1))
    middle = wall.moved(rng.uniform(-0.5, 0.5) * (length - width), 0, -WALL / 2)
    middle.box((0, 0, 0), (width, sill, WALL), finish)
    middle.box((0, top, 0), (width, height - top, WALL), finish)
    frame, cloth = paint.pick(4, 1, 2), paint.pick(3, 0, 3, 1.5, 1, patterned=0.7)
    has_curtains = rng.random() < 0.5
    for side in (-0.5, 0.5):
        middle.box((side * (width + length), 0, 0), (length, height, WALL), finish)
        if has_curtains:
            middle.box((side * (width + 0.3), 0.05, 0.2), (0.5, height - 0.15, 0.08), cloth)
    for x in np.linspace(-0.5, 0.5, rng.integers(2, 6))[1:-1]:
        middle.box((x * width, sill, 0), (0.06, top - sill, 0.06), frame)
    sky = paint.glowing(0, rng.uniform(1, 8) / (width * (top - sill)), rng.random() < 0.5)
    middle.box((0, -1, -0.6), (width + 5, 6, 0.02), sky, casts_shadow=False)
    centre, inward = middle.point(0, (sill + top) / 2, -0.1), middle.direction(0, 0, 1)
    half = np.abs(middle.direction(width / 2, (top - sill) / 2, 0))
    emitters = [(0, centre, half, inward, 0, 1)]
    if rng.random() < 0.2:
        sun = centre + 30 * middle.direction(rng.normal(0, 0.5), rng.uniform(0.3, 0.9), -1)
        emitters.append((0, sun, 0.4, EVERYWHERE, -1, rng.uniform(300, 2000)))
    return emitters


def _places(size, rng, most):
    """Near one another, so that a lamp has its own part of the room."""
    middle = rng.uniform((-0.4, 0, -0.45), (0.4, 0, 0.2))
    spread = rng.normal(0, rng.uniform(0.05, 0.3), (rng.integers(1, most + 1), 3)) * (1, 0, 1)
    return np.clip(middle + spread, -0.45, 0.45) * size


def _downlights(lamp, floor, walls, size, paint, rng):
    cutoff = rng.uniform(0.1, 0.8)
    for x, _, z in _places(size, rng, 6):
        floor.ball((x, size[1] - 0.02, z), (0.12, 0.04, 0.12), paint.glowing(lamp, 20), False)
        yield lamp, (x, size[1] - 0.04, z), (0.03, 0, 0.03), DOWN, cutoff, 1


def _shades(lamp, floor, walls, size, paint, rng):
    height, diameter = rng.uniform((0.9, 0.12), (size[1] - 0.45, 0.45))
    shade = paint.glowing(lamp, rng.uniform(0.05, 0.6) / diameter**2)
    for x, _, z in _places(size, rng, 3):
        floor.ball((x, height, z), [diameter] * 3, shade, False)
        yield lamp, (x, height + diameter / 2, z), diameter / 3, EVERYWHERE, -1, 1


def _panels(lamp, floor, walls, size, paint, rng):
    width, depth = rng.uniform(0.1, 1.2, 2)
    glow = paint.glowing(lamp, 2 / (width * depth))
    for x, _, z in _places(size, rng, 3):
        floor.box((x, size[1] - 0.02, z), (width, 0.02, depth), glow, casts_shadow=False)
        yield lamp, (x, size[1] - 0.04, z), (width / 2, 0, depth / 2), DOWN, 0, 1


def _strip(lamp, floor, walls, size, paint, rng):
    """A hidden one that washes a wall or the ceiling."""
    wall, length = walls[rng.choice([0, 0, 1, 3])]
    height, out = rng.uniform((1.3, 0.15), (size[1] - 0.15, 0.6))
    facing = (0, rng.choice([-1, 1]), 0)
    for x in rng.uniform(-0.35, 0.35, rng.integers(1, 4)):
        half = np.abs(wall.direction(0.12 * length, 0, 0.02))
        yield lamp, wall.point(x * length, height, out), half, facing, -0.3, 1


def _table_top(floor, paint, rng):
    surround = paint.pick(1, 0, 3, patterned=0)
    floor.box((0, -0.04, 0), (4, 0.04, 3), paint.pick(3, 2, 3, 0.7, 0.5, 0.7))
    floor.box((0, 0, -0.5), (4, 2, 0.04), paint.pick(3, 1, 3, 0.7, 0.7, 1))
    floor.box((0, 1.8, 0), (4, 0.04, 4), surround)
    furniture.clutter(floor, (0.9, 0.6), (0.08, 0.32), rng.integers(2, 16), paint, rng)
    emitters = []
    for lamp, side in enumerate((-1, 1, rng.uniform(-1, 1))):
        place = rng.uniform((0.3, 0.4, -0.1), (1.4, 1.4, 1.3)) * (side, 1, 1)
        aim = (side * rng.uniform(0, 0.5), 0.15, -0.2) - place
        cutoff = rng.uniform(0.55, 0.93) if rng.random() < 0.6 else 0
        emitters.append((lamp, place, rng.uniform(0.02, 0.2), _unit(aim), cutoff, 1))
    eye = rng.uniform((-0.3, 0.25, 0.9), (0.3, 0.9, 1.5))
    return emitters, _view(eye, np.array([0, 0.15, 0]), rng.uniform(30, 55), rng)


def _view(eye, target, degrees, rng):
    """A wide frame squeezed to a square, as a thumbnail is."""
    forward, reach = _unit(target - eye), np.tan(np.radians(degrees) / 2)
    right = _unit(np.cross(forward, (0, 1, 0)))
    down = np.cross(forward, right) / rng.uniform(1, 1.8)
    return np.float32([eye, forward, reach * right, reach * down])


def _unit(vector):
    return vector / np.linalg.norm(vector)
