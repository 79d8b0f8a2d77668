"""Training samples from preset sets that come with their truth."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from wbedge.files.paired_sets import PairedSet, read_pair
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.colour import decode_srgb
from wbedge.imaging.presets import Preprocessing, PresetMaker
from wbedge.imaging.sensor import srgb_sensor
from wbedge.training.cameras import shot_of
from wbedge.training.recipes import Recipe
from wbedge.training.samples import Sample, sample_of
from wbedge.training.scenery import reframe

_CACHE_BYTES = 2 << 30
_KEPT_SIZE = (96, 96)
_LINEAR = decode_srgb(np.arange(256) / 255).astype(np.float32)
_UNCHANGED = np.eye(3, dtype=np.float32)


class PairedSampler:
    def __init__(self, pairs: Sequence[PairedSet], recipe: Recipe, preprocessing: Preprocessing):
        self._pairs = pairs
        self._recipe = recipe
        self._preprocessing = preprocessing
        self._maker = PresetMaker(srgb_sensor())
        self._size = recipe.resize or _KEPT_SIZE
        self._read = lru_cache(_CACHE_BYTES // (18 * self._size[0] * self._size[1]))(self._stack)

    def __len__(self) -> int:
        return len(self._pairs)

    def sample(self, rng: Generator) -> Sample:
        codes = self._read(int(rng.integers(len(self._pairs))))
        size = self._preprocessing.thumbnail_size
        if self._recipe.mode == "guided":
            # As it runs live: the daylight picture is the frame.
            pair = reframe(_LINEAR[codes[..., [0, 1, 2, -3, -2, -1]]], size, 0.6, rng)
            frame, truth = pair[..., :3], pair[..., 3:]
            shot = shot_of(frame * (truth.max(axis=2, keepdims=True) > 0), truth)
            return sample_of(shot, self._maker, self._preprocessing, rng)
        encoded = np.asarray(codes / 255, np.float32)
        if not self._recipe.resize:
            encoded = reframe(encoded, size, 0.6, rng)
        planes = np.ascontiguousarray(encoded.transpose(2, 0, 1))
        truth = decode_srgb(planes[-3:]).astype(np.float32)
        return Sample(planes[:-3], truth, truth, _UNCHANGED, np.True_)

    def _stack(self, index: int) -> Bytes:
        """H x W x 18: the presets, then the truth."""
        still, truth = read_pair(self._pairs[index], self._size)
        assert still.presets is not None
        return np.dstack([still.presets.transpose(1, 2, 0), truth])
