"""Which lights a training scene gets, and where each one falls."""

import numpy as np
from numpy.random import Generator

from wbedge.files.scenes import CameraScenes
from wbedge.imaging.arrays import Floats
from wbedge.imaging.field import blur_matrix

_LIGHT_COUNT_ODDS = (0.47, 0.48, 0.05)
_DISTINCT_WARMTH = 0.7
"""The difference in log(R / B) between daylight and a warm lamp is about 1."""


class LightPicker:
    """Draws lights in one camera's RGB, G = 1."""

    def __init__(self, camera: CameraScenes) -> None:
        self._camera = camera
        # The data sets are mostly daylight; rare colour temperatures are drawn more often.
        warmth = np.log(camera.lights[:, 0] / camera.lights[:, 2])
        bins = np.floor(warmth / 0.15).astype(int)
        odds = np.bincount(bins - bins.min())[bins - bins.min()] ** -0.75
        self._cumulative_odds = np.cumsum(odds / odds.sum())

    def pick(self, scene_index: int, rng: Generator) -> Floats:
        """One to three lights. The first is often the scene's own: skies go with daylight."""
        count = 1 + rng.choice(len(_LIGHT_COUNT_ODDS), p=_LIGHT_COUNT_ODDS)
        lights = np.array([self._any_light(rng) for _ in range(count)], np.float32)
        if rng.random() < 0.55:
            lights[0] = self._camera.lights[scene_index]
        # Most mixed light that matters is a window and a lamp, not two kinds of daylight.
        for _ in range(4 if count > 1 else 0):
            warmth = np.log(lights[:2, 0] / lights[:2, 2])
            if abs(warmth[0] - warmth[1]) < _DISTINCT_WARMTH:
                lights[1] = self._any_light(rng)
        return lights

    def _any_light(self, rng: Generator) -> np.ndarray:
        kind = rng.random()
        if kind < 0.75:
            index = np.searchsorted(self._cumulative_odds[:-1], rng.random())
            return np.asarray(self._camera.lights[index])
        on_locus = self._camera.sensor.neutral_at(1e6 / rng.uniform(100, 430))
        return np.asarray(on_locus * random_tint(0.04 if kind < 0.94 else 0.35, rng))


def random_tint(spread: float, rng: Generator) -> Floats:
    """Log-normal gains on red and blue."""
    red, blue = np.exp(rng.normal(0, spread, 2))
    return np.array([red, 1, blue], np.float32)


def illumination(scene: Floats, lights: Floats, rng: Generator) -> Floats:
    """The light that reaches each pixel of an S x S x 3 scene: a sum of `lights`."""
    if len(lights) == 1:
        return np.broadcast_to(lights[0], scene.shape)
    reach = np.stack([np.ones(scene.shape[:2])] + [_reach(scene, rng) for _ in lights[1:]], axis=2)
    # A lamp adds light, so where it dominates the scene is often brighter too.
    total = reach.sum(axis=2, keepdims=True)
    brightening = np.minimum(total, 8) ** rng.uniform(0, 0.6)
    return np.asarray((reach / total * brightening) @ lights, np.float32)


def _reach(scene: Floats, rng: Generator) -> np.ndarray:
    """One light's strength relative to the first: a ramp, a pool, and the scene's own shading."""
    size = len(scene)
    axis = np.linspace(-1, 1, size)
    ramp = np.add.outer(rng.normal() * axis, rng.normal() * axis)
    pool = np.hypot.outer(axis - rng.uniform(-1, 1), axis - rng.uniform(-1, 1))
    waves = np.cos(np.outer(axis + 1, np.arange(4) * np.pi / 2))
    clouds = waves @ rng.normal(size=(4, 4)) @ waves.T
    brightness = scene.mean(axis=2)
    shading = np.log(brightness + 0.05 * brightness.mean() + 1e-6)
    if rng.random() < 0.7:
        blur = blur_matrix(size)
        shading = blur @ shading @ blur / np.outer(blur.sum(0), blur.sum(0))
    shapes = [_standardise(shape) for shape in (ramp, pool, clouds, shading)]
    mixed = _standardise(np.tensordot(rng.normal(size=4) * (1, 0.8, 0.6, 0.8), shapes, 1))
    sharpness = np.exp(rng.uniform(np.log(0.7), np.log(5)))
    return np.asarray(np.exp(np.clip(sharpness * (mixed + rng.normal(0, 0.5)), -8, 8)))


def _standardise(plane: np.ndarray) -> np.ndarray:
    return np.asarray((plane - plane.mean()) / (plane.std() + 1e-6))
