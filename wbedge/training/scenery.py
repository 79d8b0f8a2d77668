"""Variations on a balanced scene: other framing, and objects that the data sets lack."""

import numpy as np
from numpy.random import Generator

from wbedge.imaging.arrays import Floats
from wbedge.imaging.field import blur_matrix
from wbedge.training.lighting import random_tint

_WALL_SHARE = 0.1
_GRAIN_BLUR = 1 / 32


def reframe(scene: Floats, size: int, least_zoom: float, rng: Generator) -> Floats:
    """A random crop of an H x W x C scene, mirrored or turned, as `size` x `size` x C."""
    zoom = 1.0 if rng.random() < 0.4 else rng.uniform(least_zoom, 1)
    rows, columns = (_crop_indices(side, zoom, 2 * size, rng) for side in scene.shape[:2])
    doubled = scene[rows][:, columns]
    halved = doubled[::2] + doubled[1::2]
    framed = (halved[:, ::2] + halved[:, 1::2]) / np.float32(4)
    if rng.random() < 0.5:
        framed = framed[:, ::-1]
    # Mostly upright: that sky is up is worth knowing, but cameras do get mounted sideways.
    turns = int(rng.integers(4)) if rng.random() < 0.3 else 0
    return np.array(np.rot90(framed, turns), order="C")


def add_objects(scene: Floats, srgb_to_camera: Floats, rng: Generator) -> None:
    """Paint coloured things into a scene, so that pulling colours to grey does not pay."""
    if rng.random() < _WALL_SHARE:
        _paint_walls(scene, rng)
    brightness = scene.mean(axis=2)
    if rng.random() < 0.1:
        _paint_object(scene, brightness, srgb_to_camera, rng.uniform(0.25, 0.7), rng)
    if rng.random() < 0.4:
        for _ in range(rng.integers(1, 5)):
            _paint_object(scene, brightness, srgb_to_camera, rng.uniform(0.04, 0.22), rng)
    if rng.random() < 0.12:
        _paint_chart(scene, float(brightness.mean()), srgb_to_camera, rng)


def vary_grain(layers: Floats, rng: Generator) -> Floats:
    """Path tracing leaves a grain, by which the network must not be able to tell a room."""
    size = layers.shape[1]
    if rng.random() < 0.5:
        grain = rng.normal(0, rng.uniform(0, 0.07), (size, size, 1))
        return np.asarray(layers * np.exp(grain), np.float32)
    # Mild differences from the neighbours are evened out; edges stay.
    blur = blur_matrix(size, _GRAIN_BLUR)
    brightness = layers[..., 1].sum(axis=0) + np.float32(1e-9)
    ratio = blur @ brightness @ blur / (np.outer(blur.sum(0), blur.sum(0)) * brightness)
    evened = ratio ** np.exp(-((np.log(ratio) / rng.uniform(0.02, 0.25)) ** 2))
    return np.asarray(layers * evened[..., None], np.float32)


def whiten_pale_surfaces(layers: Floats, rng: Generator) -> Floats:
    """Strong colours stay. Fading them too would turn wood into beige, which looks like a lamp."""
    room = layers.sum(axis=0) + np.float32(1e-9)
    logs = np.log(room / room[..., 1:2])
    chroma = np.hypot(logs[..., 0], logs[..., 2])[..., None] / rng.uniform(0.3, 1)
    return np.asarray(layers * np.exp(-logs / (1 + chroma**4)), np.float32)


def _crop_indices(side: int, zoom: float, count: int, rng: Generator) -> np.ndarray:
    length = side * min(1.0, zoom * rng.uniform(0.85, 1.18))
    start = rng.uniform(0, side - length)
    return np.asarray((start + (np.arange(count) + 0.5) * length / count).astype(int))


def _surface_colours(count: int, srgb_to_camera: Floats, rng: Generator) -> Floats:
    """Reflectances of any hue, from pale to as saturated as paint gets."""
    srgb = rng.uniform(0.15, 1, (count, 3)) ** 2.2
    srgb *= rng.uniform(0.3, 0.9, (count, 1)) / srgb.max(axis=1, keepdims=True)
    return np.maximum(srgb @ srgb_to_camera.T, 0.005).astype(np.float32)


def _paint_walls(scene: Floats, rng: Generator) -> None:
    """Smooth, nearly white surfaces around boxes of the scene."""
    size = len(scene)
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    brightness = scene.mean(axis=2)
    shading = np.exp(np.add.outer(rng.normal(0, 0.4) * axis, rng.normal(0, 0.4) * axis))
    shading *= (brightness / (brightness.mean() + 1e-6) + 0.05) ** rng.uniform(0, 0.3)
    paint = random_tint(0.03 if rng.random() < 0.8 else 0.2, rng)
    paint *= brightness.mean() * rng.uniform(1, 3)
    is_wall = np.ones((size, size), bool)
    for _ in range(rng.integers(2, 9)):
        height, width = rng.integers(2, 2 * size // 3, 2)
        top, left = rng.integers(size - height + 1), rng.integers(size - width + 1)
        is_wall[top : top + height, left : left + width] = False
    scene[is_wall] = shading[is_wall][:, None] * paint


def _paint_object(
    scene: Floats, brightness: Floats, srgb_to_camera: Floats, radius: float, rng: Generator
) -> None:
    """An ellipse or box of one colour that keeps some of the shading beneath it."""
    size = len(scene)
    axis = (np.arange(size) + 0.5) / size
    down, across = (
        np.abs(axis - rng.random()) / (radius * rng.uniform(0.6, 1.6)) for _ in range(2)
    )
    distance = (np.hypot if rng.random() < 0.5 else np.maximum)(down[:, None], across)
    cover = np.clip((1 - distance) * radius * size + 0.5, 0, 1)[..., None]
    typical = 0.5 * (brightness.mean() + np.sum(cover[..., 0] * brightness) / (cover.sum() + 1e-6))
    shading = 3 * typical * (brightness / (typical + 1e-6) + 0.02) ** rng.uniform(0, 0.7)
    scene += cover * (shading[..., None] * _surface_colours(1, srgb_to_camera, rng) - scene)


def _paint_chart(scene: Floats, brightness: float, srgb_to_camera: Floats, rng: Generator) -> None:
    """A grid of patches, a few of them grey. Its colours are random, so none can be memorised."""
    size = len(scene)
    rows, columns = rng.integers(2, 7, 2)
    colours = _surface_colours(rows * columns, srgb_to_camera, rng)
    greys = rng.random(len(colours)) < 0.2
    colours[greys] = rng.uniform(0.03, 0.9, (greys.sum(), 1))
    height, width = np.minimum(rng.integers(size // 5, 4 * size // 3, 2), size)
    top, left = rng.integers(size - height + 1), rng.integers(size - width + 1)
    down, across = np.arange(height) * rows / height, np.arange(width) * columns / width
    chart = colours.reshape(rows, columns, 3)[down.astype(int)][:, across.astype(int)]
    borders = np.outer(np.where(down % 1 < 0.2, 0.4, 1), np.where(across % 1 < 0.2, 0.4, 1))
    lit = chart * borders[..., None] * brightness * rng.uniform(2, 5)
    scene[top : top + height, left : left + width] = lit
