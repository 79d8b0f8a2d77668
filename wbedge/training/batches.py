"""Seeded batches from all of a data set's kinds."""

import numpy as np
import torch

from wbedge.errors import InputError
from wbedge.files.data_sets import DataSet
from wbedge.imaging.presets import Preprocessing
from wbedge.training.loss import Batch
from wbedge.training.paired_samples import PairedSampler
from wbedge.training.recipes import Recipe
from wbedge.training.samples import Relighter


class BatchMaker:
    def __init__(self, data: DataSet, recipe: Recipe, preprocessing: Preprocessing) -> None:
        if data.rooms and not data.cameras:
            raise InputError("rooms are lit by a camera's real lights; add a scene file")
        if data.cameras and data.pairs and recipe.resize:
            raise InputError(
                "scene files are thumbnails and cannot share a batch with resized preset sets; "
                "train on one kind, then on the other with --model"
            )
        relighter = Relighter(data.cameras, data.rooms, preprocessing)
        self._samplers = relighter, PairedSampler(data.pairs, recipe, preprocessing)
        self._paired_share = len(data.pairs) / (len(data.pairs) + len(relighter))

    def batch(self, size: int, seed: tuple[int, ...], device: torch.device) -> Batch:
        rng = np.random.default_rng(seed)
        samplers = (self._samplers[rng.random() < self._paired_share] for _ in range(size))
        parts = zip(*[sampler.sample(rng) for sampler in samplers], strict=True)
        return Batch(*(torch.from_numpy(np.stack(part)).to(device) for part in parts))
