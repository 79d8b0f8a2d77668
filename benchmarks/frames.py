"""Frames to time with."""

import numpy as np

from wbedge.files import assets

DISTINCT_FRAMES = 12


def make_frames(width, height):
    """The demo's room, tiled to size, with fresh noise in each frame."""
    rows = np.fromfile(assets.DEMO_CLIP, np.uint8, assets.DEMO_FORMAT.frame_bytes).reshape(-1, 5)
    room = 4.0 * rows[:, :4].reshape(assets.DEMO_FORMAT.height, -1)
    tiled = np.pad(room, ((0, height), (0, width)), "wrap")[:height, :width]
    rng = np.random.default_rng(0)
    return [rng.normal(tiled, 2).clip(0, 1023).astype(np.uint16) for _ in range(DISTINCT_FRAMES)]


def pack10(frames):
    groups = np.reshape(frames, (-1, 4))
    low_bits = ((groups & 3) << np.uint16([0, 2, 4, 6])).sum(axis=1, keepdims=True, dtype="u2")
    return np.hstack([groups >> 2, low_bits]).astype(np.uint8)
