"""What a camera makes of a lit scene: raw frames with their faults, and finished pictures."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wbedge.imaging.arrays import Floats
from wbedge.imaging.presets import PresetMaker
from wbedge.training.lighting import random_tint


class Shot(NamedTuple):
    frame: Floats
    """S x S x 3 linear RGB, which clips at 1."""
    light: Floats
    """The frame over the same scene under white light, at any scale."""


def shoot_raw(layers: Floats, lights: Floats, rng: Generator) -> Shot:
    """`layers` is L x S x S x 3, the scene under each of L white lights."""
    # Units differ from their profile by a few percent, and from a generic one by more.
    lights = lights * random_tint(0.03 if rng.random() < 0.85 else 0.12, rng)
    frame = _mix(layers, lights)
    light = _ratio(frame, layers.sum(axis=0))
    frame *= _exposure(frame, rng)
    if rng.random() < 0.15:
        # An underexposed frame shows its noise and any error in the black level.
        level = frame.mean()
        noise = rng.standard_normal(frame.shape, np.float32) * np.sqrt(frame * level)
        frame += rng.uniform(0, 0.04) * noise + (frame > 0) * level * rng.normal(0.005, 0.015)
    return Shot(np.maximum(frame, 0), light)


def shoot_picture(layers: Floats, lights: Floats, maker: PresetMaker, rng: Generator) -> Shot:
    """The same in linear sRGB, after a camera's own balance, saturation and tone curve."""
    lights = lights * maker.daylight_gains
    balance = rng.random()
    if balance < 0.15:
        lights = lights / lights[0]
    elif balance < 0.22:
        lights = lights / lights.mean(axis=0) * random_tint(0.1, rng)
    elif balance < (0.5 if len(lights) > 1 else 0.3):
        coloured_lamps = np.exp(rng.normal(0, 0.28, lights.shape) + _warmth(len(lights), rng))
        lights = np.asarray(lights / lights.mean(axis=0) * coloured_lamps, np.float32)
    saturation = rng.uniform(0.7, 1.25)
    matrix = np.asarray(saturation * maker.daylight_matrix.T + (1 - saturation) * np.eye(3), "f4")
    pair = np.stack([_mix(layers, lights / lights[:, 1:2]), layers.sum(axis=0)])
    pair = np.maximum(pair @ matrix, 0.01 * pair[..., 1:2])
    pair *= _exposure(pair[0], rng)
    if rng.random() < 0.7:
        pair **= np.float32(rng.uniform(1, 1.35))
        shoulder = np.float32(rng.uniform(0.3, 2))
        pair = pair * (1 + shoulder) / (pair + shoulder)
    return shot_of(pair[0], pair[1])


def shot_of(frame: Floats, truth: Floats) -> Shot:
    return Shot(frame, _ratio(frame, truth))


def _warmth(count: int, rng: Generator) -> np.ndarray:
    return np.outer(rng.normal(0, 0.25, count), (1, 0, -1))


def _mix(layers: Floats, lights: Floats) -> Floats:
    return np.asarray((layers * lights[:, None, None].astype(np.float32)).sum(axis=0))


def _ratio(lit: Floats, white: Floats) -> Floats:
    return np.asarray((lit + np.float32(1e-9)) / (white + np.float32(1e-9)))


def _exposure(frame: Floats, rng: Generator) -> np.float32:
    """Mostly a gain that clips only lamps and windows; sometimes one that clips much more."""
    bright = np.sort(frame[::2, ::2, 1], axis=None)[int(0.9 * frame[::2, ::2, 1].size)]
    return np.float32(np.exp(rng.uniform(-2.2, -0.2)) / (bright + 0.1 * frame.mean() + 1e-9))
