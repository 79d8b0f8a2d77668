"""Path-trace random rooms once per lamp, so that training can mix the lamps in any colours.

    python scripts/rooms/render.py rooms.npz DATA/scenes/intel-tau-*.npz [--count N] [--device cuda]

Real scenes serve as textures. The demo's room shares nothing with these.
"""

import argparse
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from layouts import draw_scene
from tqdm import tqdm
from tracer import LAMPS, make_tracer

from wbedge.files.scenes import held_out, read_scene_file
from wbedge.imaging.sensor import DAYLIGHT_KELVIN

ROOMS_AT_ONCE = 250


def read_photographs(paths):
    """As reflectances in linear sRGB, none from a scene that is kept for validation."""
    photographs = []
    for camera in map(read_scene_file, paths):
        matrix = camera.sensor.matrix_at(DAYLIGHT_KELVIN)
        for index in np.flatnonzero(~held_out(len(camera))):
            srgb = camera.balanced(index) @ matrix.T
            photographs.append(np.clip(0.35 * srgb / (srgb.mean() + 1e-6), 0.005, 1))
    return np.float32(photographs)


def seeded_scene(photograph_count, seed, index):
    return draw_scene(photograph_count, np.random.default_rng((seed, index)))


def stacked(scenes):
    """Each part of the scenes as one padded array, and how many shapes and emitters are real."""
    parts = []
    for arrays in zip(*scenes, strict=True):
        longest = max(arrays, key=len)
        parts.append(np.zeros((len(arrays), *longest.shape), longest.dtype))
        for row, array in zip(parts[-1], arrays, strict=True):
            row[: len(array)] = array
    return *parts, np.int32([(len(scene[0]), len(scene[2])) for scene in scenes])


def levelled(pictures):
    """Every lamp about as bright as the others. A view from inside the furniture is dropped."""
    lit = np.quantile(pictures[..., 1], 0.8, axis=(2, 3))
    level = lit + 0.05 * pictures.mean(axis=(2, 3, 4)) + 1e-9
    pictures = np.minimum(pictures / level[..., None, None, None], 1000)
    return pictures[lit.min(axis=1) > 1e-5].astype(np.float16)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("textures", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--side", type=int, choices=range(32, 129, 8), default=64, metavar="PIXELS")
    parser.add_argument("--samples", type=int, default=256, help="paths for each pixel")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()
    photographs = read_photographs(arguments.textures)
    with Pool() as pool:
        draw = partial(seeded_scene, len(photographs), arguments.seed)
        scenes = pool.map(draw, range(arguments.count))
    trace, rooms = make_tracer(arguments.device, photographs), []
    for first in tqdm(range(0, len(scenes), ROOMS_AT_ONCE), mininterval=10):
        batch = scenes[first : first + ROOMS_AT_ONCE]
        pictures = np.zeros((len(batch), LAMPS, arguments.side, arguments.side, 3), np.float32)
        trace(stacked(batch), arguments.samples, pictures)
        rooms.append(levelled(pictures))
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    np.savez(arguments.output, lamps=np.concatenate(rooms))


if __name__ == "__main__":
    main()
