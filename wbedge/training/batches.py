"""Seeded batches from all of a data set's kinds."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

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
        self._samplers: list[Relighter | PairedSampler] = [
            Relighter(data.cameras, data.rooms, preprocessing)
        ]
        if data.pairs:
            self._samplers.append(PairedSampler(data.pairs, recipe, preprocessing))
        self._paired_share = len(data.pairs) / len(data)

    def batch(self, size: int, seed: tuple[int, ...], device: torch.device) -> Batch:
        rng = np.random.default_rng(seed)
        samplers = (self._samplers[rng.random() < self._paired_share] for _ in range(size))
        parts = zip(*[sampler.sample(rng) for sampler in samplers], strict=True)
        return Batch(*(torch.from_numpy(np.stack(part)).to(device) for part in parts))

    def for_steps(self, recipe: Recipe, first: int, device: torch.device) -> Iterator[Batch]:
        """Relighting on one core would starve a GPU, so the other cores make batches ahead.
        Preset sets stay in this process, where their cache is."""
        has_workers = device.type != "cpu" and not self._paired_share
        loader = DataLoader(
            _Steps(self, recipe),
            batch_size=None,
            sampler=range(first, recipe.steps + 1),
            num_workers=torch.get_num_threads() - 1 if has_workers else 0,
            pin_memory=has_workers and device.type == "cuda",
        )
        for batch in loader:
            yield Batch(*(part.to(device, non_blocking=part.is_pinned()) for part in batch))


class _Steps(Dataset[Batch]):
    def __init__(self, maker: BatchMaker, recipe: Recipe) -> None:
        self._maker, self._recipe = maker, recipe

    def __getitem__(self, step: int) -> Batch:
        seed = self._recipe.seed, 0, step
        return self._maker.batch(self._recipe.batch_size, seed, torch.device("cpu"))
