"""Mean ΔE2000 beside grey world, on scene files that the model did not train on.

    python benchmarks/accuracy.py DATA/scenes/nus-*.npz [--model PATH] [--mode direct]

Each scene goes through the public API as a 16-bit mosaic. "One light" is the scene as shot.
"Two lights" relights it with its own light and another of that camera's, drawn at random, across
a soft straight edge. This shares no code with training's relighting. Masked pixels are left out,
and overall exposure is matched before the comparison.
"""

import argparse
from pathlib import Path

import numpy as np

import wbedge
from wbedge.files.scenes import read_scenes
from wbedge.imaging.colour import decode_srgb
from wbedge.imaging.metrics import delta_e_2000


def develop(balanced, matrix):
    return np.clip(np.clip(balanced, 0, 1) @ matrix.T, 0, 1)


def error(linear, truth, valid):
    matched = np.clip(linear * truth[valid].mean() / linear[valid].mean(), 0, 1)
    pair = np.stack([matched[valid], truth[valid]])
    encoded = np.where(pair <= 0.0031308, 12.92 * pair, 1.055 * pair ** (1 / 2.4) - 0.055)
    return delta_e_2000(*encoded).mean()


def mosaic(frame):
    quads = frame.repeat(2, axis=0).repeat(2, axis=1)
    rows, columns = np.indices(quads.shape[:2])
    return np.round(65535 * quads[rows, columns, rows % 2 + columns % 2].clip(0, 1)).astype("u2")


def soft_edge(side, rng):
    down, across = np.indices((side, side)) / side - 0.5
    angle, offset, width = rng.uniform((0, -0.2, 0.03), (2 * np.pi, 0.2, 0.2))
    distance = down * np.sin(angle) + across * np.cos(angle) - offset
    return 1 / (1 + np.exp(-distance / width))[..., None]


def measure(camera, corrector, light_count, rng):
    """Errors of grey world and of the model, one row a scene."""
    sensor = camera.sensor
    for index, light in enumerate(camera.lights):
        scene = camera.balanced(index)
        valid = scene.min(axis=2) > 0
        if valid.mean() < 0.2:
            continue
        if light_count == 2:
            light = light + soft_edge(len(scene), rng) * (rng.choice(camera.lights) - light)
        scene = scene * 0.9 / np.quantile(np.maximum(scene, scene * light).max(axis=2), 0.99)
        frame = np.minimum(scene * light, 1)
        red, _, blue = np.reshape(light, (-1, 3)).mean(axis=0)
        truth = develop(scene, sensor.matrix_at(sensor.kelvin_of(1 / red, 1 / blue)))

        gains = frame[valid][:, 1].mean() / frame[valid].mean(axis=0)
        grey_world = develop(frame * gains, sensor.matrix_at(sensor.kelvin_of(*gains[::2])))
        corrector.reset()
        ours = decode_srgb(corrector.correct(mosaic(frame)).picture / 255)
        yield error(grey_world, truth, valid), error(ours, truth, valid)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="+", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--mode")
    parser.add_argument("--engine")
    arguments = vars(parser.parse_args())
    cameras = read_scenes(arguments.pop("scenes"))
    for light_count in (1, 2):
        rng, errors = np.random.default_rng(0), []
        for camera in cameras:
            size = (2 * camera.sqrt_rgb.shape[2], 2 * camera.sqrt_rgb.shape[1])
            options = {"sensor": camera.sensor, "bin": 2, "threads": 1, **arguments}
            with wbedge.create_corrector(size, "SRGGB16", **options) as corrector:
                errors += measure(camera, corrector, light_count, rng)
        grey_world, ours = np.mean(errors, axis=0)
        print(
            f"{light_count} light(s), {len(errors)} scenes: grey world {grey_world:.2f}, "
            f"wbedge {ours:.2f}, ratio {ours / grey_world:.2f}"
        )


if __name__ == "__main__":
    main()
