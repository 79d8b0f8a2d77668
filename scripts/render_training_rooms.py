"""Path-trace random rooms once per lamp, so that training can mix the lamps in any colours.

    python scripts/render_training_rooms.py rooms.npz DATA/scenes/intel-tau-*.npz [--count N]

Real scenes serve as textures. The demo's room shares nothing with these.
"""

import argparse
from pathlib import Path

import mitsuba as mi
import numpy as np
from tqdm import trange

from wbedge.files.scenes import read_scene_file
from wbedge.imaging.sensor import DAYLIGHT_KELVIN

mi.set_variant("scalar_rgb")
Transform = mi.ScalarTransform4f
SIDE, SAMPLES, LAMPS = 48, 36, 3


class Decorator:
    """Draws surfaces, in linear sRGB."""

    def __init__(self, cameras, rng):
        self.cameras, self.rng = cameras, rng

    def pale(self):
        spread = self.rng.choice([0.015, 0.06, 0.25], p=[0.6, 0.27, 0.13])
        return self.rng.uniform(0.45, 0.8) * np.exp(self.rng.normal(0, spread, 3))

    def wood(self):
        warmth = self.rng.uniform(0.3, 1.5)
        return self.rng.uniform(0.08, 0.6) * np.array([1, 0.6, 0.3]) ** warmth

    def grey(self):
        return np.exp(self.rng.uniform(-3.5, -0.5) + self.rng.normal(0, 0.04, 3))

    def vivid(self):
        colour = self.rng.uniform(0.15, 1, 3) ** 2.4
        return colour / colour.max() * self.rng.uniform(0.15, 0.8)

    def photograph(self):
        camera = self.cameras[self.rng.integers(len(self.cameras))]
        scene = camera.balanced(self.rng.integers(len(camera)))
        srgb = scene @ camera.sensor.matrix_at(DAYLIGHT_KELVIN).T
        return srgb * self.rng.uniform(0.12, 0.35) / (srgb.mean() + 1e-6)

    def surface(self, *odds):
        kinds = self.pale, self.wood, self.grey, self.vivid, self.photograph
        kind = kinds[self.rng.choice(len(kinds), p=np.divide(odds, sum(odds)))]
        colour = np.clip(kind(), 0.005, 0.88)
        if colour.ndim == 1:
            texture = {"type": "rgb", "value": colour.tolist()}
        else:
            texture = {"type": "bitmap", "bitmap": mi.Bitmap(colour.astype("f4")), "raw": True}
        bsdf = {"type": "diffuse", "reflectance": texture}
        if self.rng.random() < 0.2:
            bsdf = {"type": "principled", "base_color": texture, "roughness": 0.35}
        return mi.load_dict({"type": "twosided", "bsdf": bsdf})


def solid(kind, centre, half, bsdf, turn=0.0):
    placed = Transform().translate(list(centre)).rotate((0, 1, 0), turn).scale(list(half))
    return {"type": kind, "to_world": placed, "bsdf": bsdf}


def glowing(shape):
    return shape | {"emitter": {"type": "area", "radiance": {"type": "rgb", "value": 1.0}}}


def aimed(origin, target):
    return Transform().look_at(list(origin), list(target), (0.01, 1, 0.013))


def spot(origin, target, angle):
    cone = {"cutoff_angle": angle, "beam_width": 0.4 * angle}
    return {"type": "spot", "to_world": aimed(origin, target), **cone}


def panel(origin, target, half):
    return glowing({"type": "rectangle", "to_world": aimed(origin, target).scale([*half, 1])})


def clutter(centre, reach, sizes, count, paint, rng):
    """Boxes and balls that stand at the height of `centre`."""
    for _ in range(count):
        half = rng.uniform(*sizes) * rng.uniform(0.4, 1.4, 3)
        is_ball = rng.random() < 0.3
        half = half[[0, 0, 0]] if is_ball else half
        place = centre + rng.uniform(-1, 1, 3) * (reach[0], 0, reach[1]) + (0, half[1], 0)
        surface = paint.surface(2, 1, 1.5, 3.5, 2.5)
        yield solid("sphere" if is_ball else "cube", place, half, surface, rng.uniform(0, 90))


def room(paint, rng):
    """Shapes, a list of emitters for each lamp, and a view."""
    width, height, depth = rng.uniform((1.8, 2.4, 2), (3.5, 3.2, 4))
    walls = paint.surface(12, 0.6, 0.8, 0.6, 0)
    shapes = [
        solid("cube", (0, height / 2, 0), (width, height / 2, depth), walls),
        solid("cube", (0, 0, 0), (width, 0.01, depth), paint.surface(2, 4, 2, 0.5, 1)),
        solid("cube", (0, height, 0), (width, 0.01, depth), paint.surface(1, 0, 0, 0, 0)),
    ]
    for _ in range(rng.integers(1, 7)):
        place = rng.uniform((-width, 0.8, -depth), (width, 2, -depth))
        half = np.append(rng.uniform(0.15, 0.9, 2), rng.choice([0.02, 0.25]))
        shapes.append(solid("cube", place, half, paint.surface(1, 2, 1, 1.5, 5)))
    for _ in range(rng.integers(4, 11)):
        half = rng.uniform((0.15, 0.15, 0.15), (0.9, 0.5, 0.6))
        place = rng.uniform((-width, half[1], -depth), (width, half[1], 0.3 * depth))
        shapes.append(solid("cube", place, half, paint.surface(3, 3, 3, 1.5, 2)))
        top = place + half * (0, 1, 0)
        shapes += clutter(top, half[::2], (0.05, 0.16), rng.integers(5), paint, rng)

    def anywhere(low, high):
        return rng.uniform((-0.9 * width, low, -0.93 * depth), (0.9 * width, high, 0.3 * depth))

    def downlights():
        places = [anywhere(height - 0.05, height - 0.04) for _ in range(rng.integers(1, 4))]
        return [spot(place, place * (1, 0, 1.05), rng.uniform(35, 80)) for place in places]

    def bulbs():
        places = [anywhere(1, height - 0.3) for _ in range(rng.integers(1, 3))]
        return [{"type": "point", "position": list(place)} for place in places]

    def shade():
        ball = {"type": "sphere", "center": list(anywhere(1, 2.1)), "radius": 0.15}
        return [glowing(ball)]

    def ceiling():
        place = anywhere(height - 0.04, height - 0.03)
        return [panel(place, place * (1, 0, 1), rng.uniform(0.1, 0.6, 2))]

    window = anywhere(1.3, 1.6)
    axis, side = (0, rng.choice([-width, width])) if rng.random() < 0.7 else (2, -depth)
    window[axis] = 0.985 * side
    facing = window * (np.arange(3) != axis)
    lamps = [[panel(window, facing, rng.uniform(0.4, (1.4, 0.9)))]]
    lamps += [rng.choice([downlights, bulbs, shade, ceiling])() for _ in range(LAMPS - 1)]
    origin = rng.uniform((-0.7 * width, 1.1, 0.5 * depth), (0.7 * width, 1.8, 0.95 * depth))
    target = rng.uniform((-0.7 * width, 0.4, -depth), (0.7 * width, 1.5, -0.4 * depth))
    return shapes, lamps, (aimed(origin, target), rng.uniform(35, 80))


def table_top(paint, rng):
    shapes = [
        solid("cube", (0, 1.5, 0), (2.5, 1.6, 2.5), paint.surface(1, 0, 2, 0, 0)),
        solid("cube", (0, -0.02, 0), (1.2, 0.02, 0.8), paint.surface(3, 2, 3, 0.5, 1)),
        solid("cube", (0, 0.6, -0.5), (1.2, 0.6, 0.02), paint.surface(3, 1, 3, 0.7, 2)),
        *clutter(np.zeros(3), (0.45, 0.3), (0.04, 0.16), rng.integers(2, 14), paint, rng),
    ]
    lamps = []
    for side in (-1, 1, rng.uniform(-1, 1)):
        place = rng.uniform((0.3, 0.4, -0.1), (1.4, 1.4, 1.3)) * (side, 1, 1)
        target = (side * rng.uniform(0, 0.5), 0.15, -0.2)
        is_spot = rng.random() < 0.6
        lamp = spot(place, target, rng.uniform(20, 55)) if is_spot else None
        lamps.append([lamp or panel(place, target, rng.uniform(0.05, 0.4, 2))])
    origin = rng.uniform((-0.3, 0.25, 0.9), (0.3, 0.9, 1.5))
    return shapes, lamps, (aimed(origin, (0, 0.15, 0)), rng.uniform(30, 50))


def render(shapes, view):
    film = {"type": "hdrfilm", "width": SIDE, "height": SIDE}
    camera = {"to_world": view[0], "fov": view[1], "sampler": {"type": "multijitter"}}
    scene = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": 5, "rr_depth": 3},
        "sensor": {"type": "perspective", "film": film, **camera},
        **{f"shape{index}": shape for index, shape in enumerate(shapes)},
    }
    picture = np.array(mi.render(mi.load_dict(scene, parallel=False), spp=SAMPLES))
    picture = without_fireflies(picture)
    return picture / (np.quantile(picture, 0.8) + 0.05 * picture.mean() + 1e-9)


def without_fireflies(picture):
    brightness = picture.sum(axis=2) + 1e-9
    around = np.lib.stride_tricks.sliding_window_view(np.pad(brightness, 1, "edge"), (3, 3))
    return picture * np.minimum(1.15 * np.median(around, axis=(2, 3)) / brightness, 1)[..., None]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("textures", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    paint = Decorator(list(map(read_scene_file, arguments.textures)), rng)
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    rooms = []
    for _ in trange(arguments.count, mininterval=10):
        shapes, lamps, view = (room if rng.random() < 0.72 else table_top)(paint, rng)
        rooms.append([render(shapes + lamp, view) for lamp in lamps])
    np.savez(arguments.output, lamps=np.clip(rooms, 0, 1000).astype(np.float16))


if __name__ == "__main__":
    main()
