"""Which lights a training scene gets, and where each one falls."""

import numpy as np
from numpy.random import Generator

from wbedge.files.scenes import CameraScenes
from wbedge.imaging.arrays import Floats
from wbedge.imaging.field import blur_matrix

_DISTINCT_WARMTH = 0.7
"""The difference in log(R / B) between daylight and a warm lamp is about 1."""
_SHADING_BLUR = 1.5 / 32
_SHARE_BLUR = 0.5 / 32
_WINDOW_AND_LAMP_SHARE = 0.65
_DAYLIGHT_AT_WINDOW_SHARE = 0.8


class LightPicker:
    """Draws lights in one camera's RGB, G = 1."""

    def __init__(self, camera: CameraScenes) -> None:
        self._camera = camera
        # The data sets are mostly daylight; rare colour temperatures are drawn more often.
        warmth = np.log(camera.lights[:, 0] / camera.lights[:, 2])
        bins = np.floor(warmth / 0.15).astype(int)
        odds = np.bincount(bins - bins.min())[bins - bins.min()] ** -0.75
        self._cumulative_odds = np.cumsum(odds / odds.sum())

    def pick(self, count: int, own: Floats | None, rng: Generator) -> Floats:
        """The first is often the scene's `own`, since skies go with daylight. A room has none,
        and its first is mostly daylight, for the window."""
        lights = np.array([self._any_light(rng) for _ in range(count)], np.float32)
        if own is not None and rng.random() < 0.6:
            lights[0] = own
        # Most mixed light that matters is a window and a lamp, not two kinds of daylight.
        for _ in range(4 if count > 1 else 0):
            warmth = np.log(lights[:2, 0] / lights[:2, 2])
            if abs(warmth[0] - warmth[1]) < _DISTINCT_WARMTH:
                lights[1] = self._any_light(rng)
        if count > 1 and own is None and rng.random() < _WINDOW_AND_LAMP_SHARE:
            kelvins = rng.uniform((5000, 2400), (8000, 4400))
            if rng.random() >= _DAYLIGHT_AT_WINDOW_SHARE:
                kelvins = kelvins[::-1]
            neutral_at = self._camera.sensor.neutral_at
            lights[:2] = [neutral_at(kelvin) * random_tint(0.04, rng) for kelvin in kelvins]
        return lights

    def _any_light(self, rng: Generator) -> np.ndarray:
        kind = rng.random()
        if kind < 0.75:
            index = np.searchsorted(self._cumulative_odds[:-1], rng.random())
            return np.asarray(self._camera.lights[index])
        on_locus = self._camera.sensor.neutral_at(1e6 / rng.uniform(100, 430))
        return np.asarray(on_locus * random_tint(0.04 if kind < 0.96 else 0.35, rng))


def random_tint(spread: float, rng: Generator) -> Floats:
    """Log-normal gains on red and blue."""
    red, blue = np.exp(rng.normal(0, spread, 2))
    return np.array([red, 1, blue], np.float32)


def split_among_lights(scene: Floats, count: int, rng: Generator) -> Floats:
    """An S x S x 3 scene as `count` layers, each what one white light adds to it."""
    if count == 1:
        return scene[None]
    others = [_reach(scene, rng) for _ in range(count - 1)]
    reach = np.stack([np.ones(scene.shape[:2]), *others], dtype=np.float32)
    # A lamp adds light, so where it dominates the scene is often brighter too.
    total = reach.sum(axis=0)
    brightening = np.minimum(total, 8) ** rng.uniform(0, 0.6)
    return np.asarray((reach * (brightening / total))[..., None] * scene, np.float32)


def keep_lights_apart(layers: Floats, rng: Generator) -> Floats:
    """Share a room's light out again: more sharply, since lamps at random places blend more than
    those that people place, and smoothly, since each lamp's noise would give its colour away."""
    blur = blur_matrix(layers.shape[1], _SHARE_BLUR)
    shares = layers[..., 1] / (layers[..., 1].sum(axis=0) + np.float32(1e-9))
    shares = (blur @ shares @ blur + np.float32(1e-4)) ** np.float32(rng.uniform(1, 2.5))
    return np.asarray((shares / shares.sum(axis=0))[..., None] * layers.sum(axis=0))


def _reach(scene: Floats, rng: Generator) -> np.ndarray:
    """One light's strength relative to the first: a ramp, a pool, and the scene's own shading."""
    size = len(scene)
    axis = np.linspace(-1, 1, size)
    ramp = np.add.outer(rng.normal() * axis, rng.normal() * axis)
    pool = np.hypot.outer(axis - rng.uniform(-1, 1), axis - rng.uniform(-1, 1))
    waves = np.cos(np.outer(axis + 1, np.arange(4) * np.pi / 2))
    clouds = waves @ rng.normal(size=(4, 4)) @ waves.T
    brightness = scene[..., 1]
    shading = np.log(brightness + 0.05 * brightness.mean() + 1e-6)
    if rng.random() < 0.7:
        blur = blur_matrix(size, _SHADING_BLUR)
        shading = blur @ shading @ blur / np.outer(blur.sum(0), blur.sum(0))
    shapes = _standardise(np.reshape([ramp, pool, clouds, shading], (4, -1)))
    mixed = _standardise((rng.normal(size=4) * (1, 0.8, 0.6, 0.7)) @ shapes).reshape(size, size)
    sharpness = np.exp(rng.uniform(np.log(0.7), np.log(5)))
    return np.asarray(np.exp(np.clip(sharpness * (mixed + rng.normal(0, 0.5)), -8, 8)))


def _standardise(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return np.asarray(centred / np.sqrt((centred**2).mean(axis=-1, keepdims=True) + 1e-12))
