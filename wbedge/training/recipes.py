"""Our recipe and the paper's: settings, loss, optimiser and schedule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from pytorch_optimizer import SOAP
from torch import Tensor

from wbedge.errors import InputError
from wbedge.imaging.presets import PRESET_KELVINS, Mode, Preprocessing
from wbedge.training.loss import Loss, direct_loss, guided_loss, paper_loss

Style = Literal["wbedge", "paper"]

PAPER_SIZE = (700, 500)
_PAPER_EPOCHS = 400
_PAPER_FINAL_SHARE = 0.01
_WARM_UP_STEPS = 50


@dataclass(frozen=True)
class Recipe:
    style: Style
    mode: Mode
    steps: int
    batch_size: int
    learning_rate: float
    seed: int
    presets: str
    """The letters of those that the network may look at."""
    resize: tuple[int, int] | None
    """The size at which direct mode sees preset sets; None samples a thumbnail's worth."""

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(exposure="compressed" if self.mode == "guided" else "linear")

    @property
    def loss(self) -> Loss:
        if self.style == "paper":
            return paper_loss
        return guided_loss if self.mode == "guided" else direct_loss

    def optimiser(self, matrices: Sequence[Tensor]) -> torch.optim.Optimizer:
        if self.style == "paper":
            return torch.optim.Adam(matrices, self.learning_rate)
        # The five presets are nearly copies of each other, which starves Adam. SOAP whitens them.
        return SOAP(list(matrices), self.learning_rate, (0.95, 0.99), precondition_frequency=20)

    def rate_at(self, step: int) -> float:
        done = (step - 1) / self.steps
        if self.style == "paper":
            cosine = (1 + math.cos(math.pi * done)) / 2
            return self.learning_rate * (_PAPER_FINAL_SHARE + (1 - _PAPER_FINAL_SHARE) * cosine)
        return self.learning_rate * min(step / _WARM_UP_STEPS, 1 - done)


def make_recipe(
    style: Style,
    sample_count: int,
    *,
    mode: Mode | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    presets: str = "DSCTF",
    resize: tuple[int, int] | None = None,
    is_fine_tuning: bool = False,
) -> Recipe:
    """None takes the style's own value."""
    if learning_rate is not None and not 0 < learning_rate < math.inf:
        raise InputError(f"--learning-rate must be above 0, not {learning_rate}")
    letters = set(presets.upper()) - {",", " "}
    if not letters or not letters <= PRESET_KELVINS.keys():
        raise InputError(f"--presets takes letters from DSCTF, such as DST, not {presets!r}")
    presets = "".join(letter for letter in PRESET_KELVINS if letter in letters)
    if style == "wbedge":
        if resize and mode != "direct":
            raise InputError("guided mode trains on thumbnails; leave out --resize")
        rate = learning_rate or (0.001 if is_fine_tuning else 0.008)
        steps = steps or (2000 if is_fine_tuning else 20_000)
        return Recipe(style, mode or "guided", steps, batch_size or 16, rate, seed, presets, resize)
    if mode == "guided":
        raise InputError("the paper's recipe trains direct mode; leave out --mode guided")
    batch_size = batch_size or 8
    steps = steps or math.ceil(_PAPER_EPOCHS * sample_count / batch_size)
    rate = learning_rate or 0.001
    return Recipe(style, "direct", steps, batch_size, rate, seed, presets, resize or PAPER_SIZE)
