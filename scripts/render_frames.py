"""Write the packaged frames for INT8 calibration and for parity: rooms in random colours."""

import numpy as np
from room import HOME_COLOURS, photograph, render_lights

from wbedge.files import assets

SIDE = 64


def rooms(count, lightings, rng):
    for room in range(count):
        colours = {name: rng.uniform(0.15, 0.92, 3) ** 2 for name in HOME_COLOURS}
        for name in ("wall", "cloth"):
            colours[name] += rng.uniform(0.2, 1) * (0.7 - colours[name])
        view = {
            "origin": rng.uniform((-1.2, 0.9, 2.0), (1.2, 2.0, 3.6)).tolist(),
            "target": rng.uniform((-1.6, 0.4, -0.3), (1.6, 1.4, 1.0)).tolist(),
            "fov": rng.uniform(25, 75),
        }
        lights = render_lights(colours, view, (SIDE, SIDE), samples=64)
        for lighting in range(lightings):
            window, lamp = 1e6 / rng.uniform((100, 220), (220, 420))
            frame = photograph(lights, window, lamp, np.exp(rng.normal(0, 2)))
            frame *= np.exp(rng.normal(0, (0.06, 0, 0.06))) * rng.uniform(0.05, 0.3) / frame.mean()
            yield f"room {room}, lighting {lighting}", frame


def flat(colour):
    return np.broadcast_to(colour, (SIDE, SIDE, 3))


def write(purpose, frames):
    names, pictures = zip(*frames, strict=True)
    roots = np.round(255 * np.sqrt(np.clip(pictures, 0, 1))).astype(np.uint8)
    np.savez_compressed(assets.frames_path(purpose), names=np.array(names), sqrt_rgb=roots)


rng = np.random.default_rng(1)
flats = [(f"single colour {index}", flat(rng.uniform(0.1, 0.8, 3) ** 2)) for index in range(6)]
noise = ("dark noise", rng.normal(0, 0.002, (SIDE, SIDE, 3)))
calibration = list(rooms(20, 3, rng))
half_clipped = ("half clipped", calibration[0][1] / np.median(calibration[0][1][..., 1]))
write("calibration", [*flats, noise, half_clipped, *calibration])

reference = list(rooms(12, 1, np.random.default_rng(2)))
extremes = [
    ("black", flat(0.0)),
    ("clipped", flat(1.0)),
    ("single colour", flat((0.3, 0.25, 0.04))),
]
half_clipped = ("half clipped", reference[-1][1] / np.median(reference[-1][1][..., 1]))
write("reference", [*extremes, half_clipped, *reference])
