"""Training pairs: a relit scene's five presets, and the scene under white light."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from wbedge.files.scenes import CameraScenes
from wbedge.imaging.arrays import Floats
from wbedge.imaging.presets import Preprocessing, PresetMaker
from wbedge.imaging.sensor import srgb_sensor
from wbedge.training.lighting import LightPicker, illumination, random_tint
from wbedge.training.scenery import add_objects, reframe

_SRGB_SHARE = 0.25


class Batch(NamedTuple):
    presets: Tensor
    exposed: Tensor
    truth: Tensor
    """Linear camera RGB under white light, with the green channel of `exposed`."""
    camera_to_srgb: Tensor


class SampleMaker:
    def __init__(self, cameras: Sequence[CameraScenes], preprocessing: Preprocessing) -> None:
        self._cameras = cameras
        self._preprocessing = preprocessing
        self._light_pickers = [LightPicker(camera) for camera in cameras]
        self._preset_makers = [PresetMaker(camera.sensor) for camera in cameras]
        self._srgb_preset_maker = PresetMaker(srgb_sensor())
        self._scenes = [(c, s) for c, camera in enumerate(cameras) for s in range(len(camera))]

    def batch(self, size: int, rng: Generator) -> Batch:
        samples = [self._sample(rng) for _ in range(size)]
        return Batch(*(torch.from_numpy(np.stack(part)) for part in zip(*samples, strict=True)))

    def _sample(self, rng: Generator) -> tuple[Floats, Floats, Floats, Floats]:
        camera, index = self._scenes[rng.integers(len(self._scenes))]
        maker = self._preset_makers[camera]
        size = self._preprocessing.thumbnail_size
        scene = reframe(self._cameras[camera].balanced(index), size, rng)
        add_objects(scene, np.linalg.inv(maker.daylight_matrix), rng)
        lights = self._light_pickers[camera].pick(index, rng)
        if rng.random() < _SRGB_SHARE:
            scene, lights = _as_finished_picture(scene, lights, maker, rng)
            maker = self._srgb_preset_maker
        else:
            # Units differ from their profile by a few percent, and from a generic one by more.
            lights = lights * random_tint(0.03 if rng.random() < 0.85 else 0.13, rng)
        light = illumination(scene, lights, rng).transpose(2, 0, 1)
        frame = scene.transpose(2, 0, 1) * light
        if self._preprocessing.exposure == "compressed" and rng.random() < 0.2:
            # The live thumbnail leaves clipped cells black.
            frame *= frame.max(axis=0) <= frame.max() * rng.uniform(0.4, 1)

        presets, exposed, _ = maker(frame, self._preprocessing.exposure)
        truth = exposed * light[1] / (light * maker.daylight_gains[:, None, None])
        # Without this noise the network would lean on differences that rounding destroys.
        presets += (rng.random(presets.shape, np.float32) - 0.5) / 255 * rng.uniform(0, 1)
        return presets, exposed, truth, maker.daylight_matrix


def _as_finished_picture(
    scene: Floats, lights: Floats, maker: PresetMaker, rng: Generator
) -> tuple[Floats, Floats]:
    """The scene and its lights in linear sRGB, after a camera's own balance and tone curve."""
    lights = lights * maker.daylight_gains
    camera_balance = rng.random()
    if camera_balance < 0.35:
        lights = lights / lights[0]
    elif camera_balance < 0.6:
        lights = lights / lights.mean(axis=0) * random_tint(0.1, rng)
    contrast = rng.uniform(1, 1.3)
    lights = np.maximum(lights @ maker.daylight_matrix.T, 0.08 * lights.max()) ** contrast
    picture = scene @ maker.daylight_matrix.T
    picture = np.maximum(picture, 0.01 * scene.mean(axis=2, keepdims=True)) ** contrast
    shoulder = (picture.mean() + 1e-6) * rng.uniform(3, 20)
    return picture / (picture + shoulder), lights / lights[:, 1:2]
