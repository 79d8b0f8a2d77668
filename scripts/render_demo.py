"""Write the demo's clip: the room under a 7000 K window and a 2900 K lamp, as packed RAW10."""

import numpy as np
from room import HOME_COLOURS, HOME_VIEW, photograph, render_lights

from wbedge.files import assets

FRAMES, PAN_PIXELS = 3, 2
FULL_WELL_ELECTRONS, READ_NOISE_ELECTRONS = 12_000, 3

format = assets.DEMO_FORMAT
size = (format.width + FRAMES * PAN_PIXELS, format.height)
scene = photograph(render_lights(HOME_COLOURS, HOME_VIEW, size, samples=256), 7000, 2900)
scene *= 0.24 / np.median(scene[..., 1])

rng = np.random.default_rng(0)
rows, columns = np.indices((format.height, format.width))
with assets.DEMO_CLIP.open("wb") as clip:
    for frame in range(FRAMES):
        mosaic = scene[rows, columns + frame * PAN_PIXELS, rows % 2 + columns % 2]
        electrons = rng.normal(rng.poisson(mosaic * FULL_WELL_ELECTRONS), READ_NOISE_ELECTRONS)
        black = format.black[0]
        samples = black + electrons / FULL_WELL_ELECTRONS * (format.white - black)
        groups = np.clip(samples.round(), 0, format.white).astype(np.uint16).reshape(-1, 4)
        low_bits = ((groups & 3) << (0, 2, 4, 6)).sum(axis=1, keepdims=True)
        clip.write(np.hstack([groups >> 2, low_bits]).astype(np.uint8).tobytes())
