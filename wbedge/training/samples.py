"""Training pairs: a relit scene's five presets, and the scene under white light."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wbedge.files.scenes import CameraScenes, Rooms
from wbedge.imaging.arrays import Floats
from wbedge.imaging.presets import Preprocessing, PresetMaker
from wbedge.imaging.sensor import srgb_sensor
from wbedge.training.cameras import Shot, shoot_picture, shoot_raw
from wbedge.training.lighting import LightPicker, keep_lights_apart, split_among_lights
from wbedge.training.scenery import add_objects, reframe, vary_grain, whiten_pale_surfaces

_ROOM_SHARE = 0.4
_WHITER_ROOM_SHARE = 0.6
_PICTURE_SHARE_OF_SCENES = 0.18
_PICTURE_SHARE_OF_ROOMS = 0.65
_LIGHT_COUNT_ODDS = (0.5, 0.45, 0.05)
_LIGHT_COUNT_ODDS_IN_ROOMS = (0.23, 0.65, 0.12)


class Sample(NamedTuple):
    presets: Floats
    exposed: Floats
    truth: Floats
    """Linear camera RGB under white light, with the green channel of `exposed`."""
    camera_to_srgb: Floats
    is_finished: np.bool_
    """Whether it came as an sRGB picture."""


class Relighter:
    """Draws samples from real scenes and path-traced rooms."""

    def __init__(
        self, cameras: Sequence[CameraScenes], rooms: Sequence[Rooms], preprocessing: Preprocessing
    ) -> None:
        self._cameras = cameras
        self._rooms = [lamps for file in rooms for lamps in file.lamps]
        self._preprocessing = preprocessing
        self._light_pickers = [LightPicker(camera) for camera in cameras]
        self._preset_makers = [PresetMaker(camera.sensor) for camera in cameras]
        self._srgb_preset_maker = PresetMaker(srgb_sensor())
        self._scenes = [(c, s) for c, camera in enumerate(cameras) for s in range(len(camera))]

    def __len__(self) -> int:
        return len(self._scenes) + len(self._rooms)

    def sample(self, rng: Generator) -> Sample:
        camera, index = self._scenes[rng.integers(len(self._scenes))]
        maker = self._preset_makers[camera]
        srgb_to_camera = np.linalg.inv(maker.daylight_matrix)
        if self._rooms and rng.random() < _ROOM_SHARE:
            layers = self._room_layers(srgb_to_camera, rng)
            own_light, picture_share = None, _PICTURE_SHARE_OF_ROOMS
        else:
            scene = self._cameras[camera].balanced(index)
            scene = reframe(scene, self._preprocessing.thumbnail_size, 0.4, rng)
            add_objects(scene, srgb_to_camera, rng)
            layers = split_among_lights(scene, _count(_LIGHT_COUNT_ODDS, rng), rng)
            own_light, picture_share = self._cameras[camera].lights[index], _PICTURE_SHARE_OF_SCENES
        layers = vary_grain(layers, rng)
        lights = self._light_pickers[camera].pick(len(layers), own_light, rng)
        if rng.random() < picture_share:
            shot = shoot_picture(layers, lights, maker, rng)
            return sample_of(shot, self._srgb_preset_maker, self._preprocessing, rng)
        return sample_of(shoot_raw(layers, lights, rng), maker, self._preprocessing, rng)

    def _room_layers(self, srgb_to_camera: Floats, rng: Generator) -> Floats:
        """Lamps at random strengths. Those of one colour share a layer, the window's first."""
        lamps = self._rooms[rng.integers(len(self._rooms))].astype(np.float32)
        count = min(_count(_LIGHT_COUNT_ODDS_IN_ROOMS, rng), len(lamps))
        mixing = np.zeros((count, len(lamps)), np.float32)
        strengths = np.exp(rng.normal(0, 0.7, len(lamps)))
        groups = rng.permutation(len(lamps))
        mixing[(groups - groups[0]) % count, np.arange(len(lamps))] = strengths
        layers = np.tensordot(mixing, lamps, 1)
        size = self._preprocessing.thumbnail_size
        framed = reframe(np.concatenate(list(layers), axis=2), size, 0.6, rng)
        layers = keep_lights_apart(np.stack(np.split(framed, count, axis=2)), rng)
        if rng.random() < _WHITER_ROOM_SHARE:
            layers = whiten_pale_surfaces(layers, rng)
        return np.asarray(np.maximum(layers @ srgb_to_camera.T, 0), np.float32)


def sample_of(
    shot: Shot, maker: PresetMaker, preprocessing: Preprocessing, rng: Generator
) -> Sample:
    frame, light = (array.transpose(2, 0, 1) for array in shot)
    if preprocessing.exposure == "compressed":
        # The live thumbnail leaves clipped pixels black.
        presets, exposed, _ = maker(frame * (frame.max(axis=0) < 1), "compressed")
    else:
        # Direct mode takes a picture at whatever exposure it has.
        exposed = maker(frame, "linear").exposed * np.float32(np.exp(rng.normal(-0.2, 0.7)))
        presets = maker.render(np.minimum(exposed, 1))
    truth = exposed * light[1] / (light * maker.daylight_gains[:, None, None])
    # Without this noise the network would lean on differences that rounding destroys.
    presets += (rng.random(presets.shape, np.float32) - 0.5) * np.float32(rng.random() / 255)
    return Sample(presets, exposed, truth, maker.daylight_matrix, np.bool_(maker.is_for_srgb))


def _count(odds: Sequence[float], rng: Generator) -> int:
    return 1 + int(np.searchsorted(np.cumsum(odds[:-1]), rng.random()))
