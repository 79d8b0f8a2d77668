"""The training loop. It depends on nothing but its state and the step, so it can be resumed."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wbedge.errors import EngineError, InputError, ModelError
from wbedge.files.data_sets import DataSet
from wbedge.files.weights import Weights
from wbedge.imaging.presets import PRESET_KELVINS
from wbedge.model.network import FusionNetwork
from wbedge.training.batches import BatchMaker
from wbedge.training.loss import Batch
from wbedge.training.recipes import Recipe

_VALIDATION_PIXELS = 512 * 32 * 32
_MAX_GRADIENT_NORM = 20.0
_RUNAWAY_ERROR = 1e4


class Point(NamedTuple):
    """Colour errors, roughly in CIELAB units."""

    step: int
    training: float
    validation: float


class Trainer:
    def __init__(
        self, data: DataSet, recipe: Recipe, start: Weights | None = None, device: str = "cpu"
    ) -> None:
        self.recipe, self.step = recipe, 0
        self.curve: list[Point] = []
        self._errors: list[float] = []
        self._names = data.names()
        self._device = find_device(device)
        is_kept = start is not None and recipe.mode == "guided"
        self._preprocessing = start.preprocessing if start and is_kept else recipe.preprocessing
        self._batches = BatchMaker(data.split("train"), recipe, self._preprocessing)
        self._upcoming: Iterator[Batch] | None = None
        self._validation = BatchMaker(data.split("val"), recipe, self._preprocessing)
        self._network = _starting_network(recipe, start).to(self._device)
        # The optimiser is given each kernel as one matrix, sharing the parameter's memory.
        self._matrices = [_as_matrix(p.detach()) for p in self._network.parameters()]
        self._masks = [matrix != 0 for matrix in self._matrices]
        self._optimiser = recipe.optimiser(self._matrices)

    def take_step(self) -> None:
        recipe, network = self.recipe, self._network
        self.step += 1
        self._upcoming = self._upcoming or self._batches.for_steps(recipe, self.step, self._device)
        batch = next(self._upcoming)
        network.zero_grad()
        error = 0.0
        for part, share in _parts(batch):
            loss, part_error = self._loss(part)
            (share * loss).backward()
            error += share * part_error.item()
        norm = nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        if not (norm.isfinite() and error < _RUNAWAY_ERROR):
            raise ModelError(f"training diverged at step {self.step}; lower --learning-rate")
        self._errors.append(error)
        for matrix, parameter in zip(self._matrices, network.parameters(), strict=True):
            assert parameter.grad is not None
            matrix.grad = _as_matrix(parameter.grad.contiguous())
        self._apply_masks([matrix.grad for matrix in self._matrices])
        self._optimiser.param_groups[0]["lr"] = recipe.rate_at(self.step)
        self._optimiser.step()
        self._apply_masks(self._matrices)

    def validate(self) -> Point:
        """Always on the same samples."""
        errors, pixels = [], 0
        with torch.no_grad():
            while pixels < _VALIDATION_PIXELS:
                batch = self._validation.batch(16, (0, 1, pixels), self._device)
                errors += [self._loss(part)[1].item() for part, _ in _parts(batch)]
                pixels += batch.presets[:, 0].numel()
        point = Point(self.step, float(np.mean(self._errors)), float(np.mean(errors)))
        if not point.validation < _RUNAWAY_ERROR:
            raise ModelError(f"training diverged at step {self.step}; lower --learning-rate")
        self.curve.append(point)
        self._errors = []
        return point

    def weights(self) -> Weights:
        record = asdict(self.recipe) | {"data": self._names}
        record["validation_error"] = self.curve[-1].validation
        return Weights(self._network.tensors(), self._preprocessing, record)

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "curve": [tuple(point) for point in self.curve],
            "errors": self._errors,
            "network": self._network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.step, self._errors = state["step"], state["errors"]
        self.curve, self._upcoming = [Point(*point) for point in state["curve"]], None
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])

    def _loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        presets = batch.presets.contiguous(memory_format=torch.channels_last)
        try:
            return self.recipe.loss(self._network.unclamped(presets).contiguous(), batch)
        except torch.linalg.LinAlgError as cause:  # type: ignore[attr-defined]
            raise ModelError(
                f"training diverged at step {self.step}; lower --learning-rate"
            ) from cause

    def _apply_masks(self, tensors: list[Any]) -> None:
        """A weight that starts at exactly 0 stays there."""
        for tensor, mask in zip(tensors, self._masks, strict=True):
            tensor *= mask


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError as cause:
        raise InputError(f"--device must be cpu, cuda, cuda:N or mps, not {name!r}") from cause
    try:
        torch.ones(1, device=device).item()
    except (AssertionError, ImportError, RuntimeError) as cause:
        raise EngineError(
            f"PyTorch cannot use {name} ({str(cause).splitlines()[0]}); install its build for "
            "that device, or leave out --device"
        ) from cause
    return device


def _as_matrix(tensor: Tensor) -> Tensor:
    return tensor.view(len(tensor), -1).squeeze(1)


def _parts(batch: Batch) -> list[tuple[Batch, float]]:
    """Full-size pictures go one at a time, each with its share: one takes 2 GB to train on."""
    count = len(batch.presets)
    if batch.presets[:, 0].numel() <= _VALIDATION_PIXELS:
        return [(batch, 1.0)]
    return [(Batch(*(part[i : i + 1] for part in batch)), 1 / count) for i in range(count)]


def _starting_network(recipe: Recipe, start: Weights | None) -> FusionNetwork:
    torch.manual_seed(recipe.seed)
    network = FusionNetwork.from_tensors(start.tensors) if start else FusionNetwork()
    unused = [letter not in recipe.presets for letter in PRESET_KELVINS for _ in range(3)]
    network.conv1.weight.data[:, unused] = 0
    if start or recipe.style == "paper":
        return network
    # Start near mid-grey: the gain field has no gradient where the output is clamped.
    assert network.conv2.bias is not None
    network.conv2.bias.data.fill_(0.45)
    network.conv2.weight.data.mul_(0.2)
    if recipe.mode == "direct" and not recipe.resize:
        # What a thumbnail's neighbours teach is wrong at full size. With centre taps alone the
        # network acts alike at every size, and cannot ring at edges or at the border.
        for kernel in (p for p in network.parameters() if p.shape[2:] == (3, 3)):
            kernel.data *= torch.tensor([[0, 0, 0], [0, 3, 0], [0, 0, 0]])
    return network
