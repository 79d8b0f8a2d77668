"""The training loop."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import torch
from pytorch_optimizer import SOAP

from wbedge.errors import InputError, ModelError
from wbedge.files.scenes import CameraScenes
from wbedge.files.weights import Weights
from wbedge.imaging.presets import Mode, Preprocessing
from wbedge.model.network import FusionNetwork
from wbedge.training.loss import batch_loss
from wbedge.training.samples import Batch, SampleMaker

_VALIDATION_EVERY_NTH_SCENE = 20
_VALIDATION_BATCHES = 16
_VALIDATION_BATCH_SIZE = 32
_STEPS_BETWEEN_VALIDATIONS = 2000
_WARM_UP_STEPS = 50
_MAX_GRADIENT_NORM = 20.0


@dataclass(frozen=True)
class Recipe:
    mode: Mode
    steps: int
    batch_size: int
    learning_rate: float
    seed: int


def train(
    cameras: Sequence[CameraScenes], recipe: Recipe, start: Weights | None = None
) -> Iterator[Weights | None]:
    """Yield once a step: validated weights now and then and after the last step, else None."""
    preprocessing = Preprocessing(exposure="compressed" if recipe.mode == "guided" else "linear")
    samples, validation = _split(cameras, preprocessing, recipe.seed)
    network = FusionNetwork.from_tensors(start.tensors) if start else _new_network(recipe.seed)
    # The five presets are nearly copies of each other, which starves Adam; SOAP whitens the
    # gradient. It is given each kernel as one matrix, sharing the parameter's memory.
    parameters = list(network.parameters())
    matrices = [p.detach().view(len(p), -1).squeeze(1) for p in parameters]
    optimiser = SOAP(matrices, recipe.learning_rate, (0.95, 0.99), precondition_frequency=20)
    rng = np.random.default_rng(recipe.seed)
    for step in range(1, recipe.steps + 1):
        loss, _ = batch_loss(network, samples.batch(recipe.batch_size, rng), recipe.mode)
        network.zero_grad()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM).isfinite():
            raise ModelError(f"training diverged at step {step}; lower --learning-rate")
        for matrix, parameter in zip(matrices, parameters, strict=True):
            assert parameter.grad is not None
            matrix.grad = parameter.grad.reshape(matrix.shape)
        schedule = min(step / _WARM_UP_STEPS, 1 - (step - 1) / recipe.steps)
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * schedule
        optimiser.step()

        if step % _STEPS_BETWEEN_VALIDATIONS and step < recipe.steps:
            yield None
            continue
        record = asdict(recipe) | {
            "steps_done": step,
            "cameras": [camera.sensor.name for camera in cameras],
            "validation_error": _mean_error(network, validation, recipe.mode),
        }
        yield Weights(network.tensors(), preprocessing, record)


def _new_network(seed: int) -> FusionNetwork:
    torch.manual_seed(seed)
    network = FusionNetwork()
    # Start near mid-grey: the gain field has no gradient where the output is clamped.
    assert network.conv2.bias is not None
    network.conv2.bias.data.fill_(0.45)
    network.conv2.weight.data.mul_(0.2)
    return network


def _split(
    cameras: Sequence[CameraScenes], preprocessing: Preprocessing, seed: int
) -> tuple[SampleMaker, list[Batch]]:
    if min(map(len, cameras)) < 2:
        raise InputError("each scene file needs at least two scenes, to train and to validate on")
    held = [np.arange(len(camera)) % _VALIDATION_EVERY_NTH_SCENE == 0 for camera in cameras]
    pairs = list(zip(cameras, held, strict=True))
    training = SampleMaker([camera.subset(~mask) for camera, mask in pairs], preprocessing)
    validation = SampleMaker([camera.subset(mask) for camera, mask in pairs], preprocessing)
    rng = np.random.default_rng([seed, 1])
    batches = [validation.batch(_VALIDATION_BATCH_SIZE, rng) for _ in range(_VALIDATION_BATCHES)]
    return training, batches


def _mean_error(network: FusionNetwork, batches: Sequence[Batch], mode: Mode) -> float:
    with torch.no_grad():
        return float(np.mean([batch_loss(network, batch, mode)[1] for batch in batches]))
