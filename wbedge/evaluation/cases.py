"""Pictures with known answers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wbedge.files.data_sets import DataSet
from wbedge.files.paired_sets import PairedSet, read_pair
from wbedge.files.scenes import CameraScenes
from wbedge.imaging.arrays import Bytes, Doubles
from wbedge.imaging.colour import decode_srgb, encode_srgb
from wbedge.imaging.sensor import generic_sensor
from wbedge.imaging.still import Still, linear_still

ONE_LIGHT, TWO_LIGHTS, PRESET_SETS = "scenes, one light", "scenes, two lights", "preset sets"
_LEAST_KNOWN_SHARE = 0.2
_DISTINCT_WARMTH = 0.5
"""In log(R / B); daylight and a warm lamp differ by about 1."""


@dataclass(frozen=True, eq=False)
class Case:
    group: str
    name: str
    still: Still
    linear: Doubles
    """H x W x 3: the still in its sensor's linear RGB."""
    truth: Bytes
    is_known: np.ndarray
    """H x W; false where a chart is masked."""


def cases_of(data: DataSet, resize: tuple[int, int] | None, has_profile: bool) -> Iterator[Case]:
    """Scenes that are nearly all masked are left out."""
    for pair in data.pairs:
        if (case := paired_case(pair, resize)).is_known.any():
            yield case
    for group in (ONE_LIGHT, TWO_LIGHTS):
        for camera in data.cameras:
            rng = np.random.default_rng(0)
            for index, light in enumerate(camera.lights):
                if camera.sqrt_rgb[index].all(axis=2).mean() >= _LEAST_KNOWN_SHARE:
                    lights = light if group == ONE_LIGHT else _two_lights(camera, light, rng)
                    yield _scene_case(group, camera, index, lights, has_profile)


def paired_case(pair: PairedSet, resize: tuple[int, int] | None = None) -> Case:
    still, truth = read_pair(pair, resize)
    linear = decode_srgb(np.arange(256) / 255)[still.rows.reshape(truth.shape)]
    return Case(PRESET_SETS, pair.name, still, linear, truth, np.asarray(truth.any(axis=2)))


def _scene_case(
    group: str, camera: CameraScenes, index: int, lights: np.ndarray, has_profile: bool
) -> Case:
    scene, sensor = camera.balanced(index), camera.sensor
    is_known = scene.min(axis=2) > 0
    scene = scene * 0.9 / np.quantile(np.maximum(scene, scene * lights).max(axis=2), 0.99)
    frame = np.minimum(scene * lights, 1)
    red, _, blue = np.reshape(lights, (-1, 3)).mean(axis=0)
    matrix = sensor.matrix_at(sensor.kelvin_of(1 / red, 1 / blue))
    truth = np.round(255 * encode_srgb(np.minimum(scene, 1) @ matrix.T)).astype(np.uint8)
    name = f"{camera.name}/{camera.scene_names[index]}"
    return Case(
        group,
        name,
        linear_still(frame, sensor if has_profile else generic_sensor()),
        frame,
        truth,
        is_known,
    )


def _two_lights(camera: CameraScenes, own: np.ndarray, rng: Generator) -> np.ndarray:
    """The scene's own light and a clearly different one of that camera's, across a soft straight
    edge. It shares no code with training's relighting."""
    warmth = np.log(camera.lights[:, 0] / camera.lights[:, 2] * own[2] / own[0])
    distinct = camera.lights[np.abs(warmth) >= min(_DISTINCT_WARMTH, np.abs(warmth).max())]
    height, width = camera.sqrt_rgb.shape[1:3]
    down, across = np.mgrid[-0.5 : 0.5 : height * 1j, -0.5 : 0.5 : width * 1j]
    angle, offset, softness = rng.uniform((0, -0.2, 0.03), (2 * np.pi, 0.2, 0.2))
    distance = down * np.sin(angle) + across * np.cos(angle) - offset
    share = 1 / (1 + np.exp(-distance / softness))
    return np.asarray(own + share[..., None] * (rng.choice(distinct) - own))
