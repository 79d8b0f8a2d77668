"""What training minimises: the error of the network's pixels, and of gains fitted to them."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from wbedge.imaging.field import blur_matrix
from wbedge.model.field import encode_srgb, fit_log_gains, transform

_DIRECT_WEIGHT_WHEN_GUIDED = 0.04
_REPAINTING_WEIGHT = 3.0
_REPAINTING_BLUR = 0.1


class Batch(NamedTuple):
    """`Sample`s, stacked."""

    presets: Tensor
    exposed: Tensor
    truth: Tensor
    camera_to_srgb: Tensor
    is_finished: Tensor


Loss = Callable[[Tensor, Batch], tuple[Tensor, Tensor]]
"""From the network's unclamped output: what to minimise, and the final picture's colour error."""


def guided_loss(output: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    truth = _develop(batch.truth, batch)
    field = fit_log_gains(output, batch.exposed, batch.camera_to_srgb.inverse(), batch.is_finished)
    red, blue = _as_rendered(field.exp()).unbind(1)
    balanced = batch.exposed * torch.stack([red, torch.ones_like(red), blue], dim=1)
    error = _colour_error(_develop(balanced, batch), truth, lightness_weight=0)
    direct_error = _colour_error(output, truth, lightness_weight=0.3)
    return error + _DIRECT_WEIGHT_WHEN_GUIDED * direct_error, error


def direct_loss(output: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """An error in the light is smooth. One that follows an object's outline has repainted it."""
    truth = _develop(batch.truth, batch)
    down, across = (
        functional.normalize(torch.from_numpy(blur_matrix(side, _REPAINTING_BLUR)), 1).to(truth)
        for side in truth.shape[2:]
    )
    repainting = _colour_error(output - down @ (output - truth) @ across.T, truth)
    error = _colour_error(output, truth)
    return error + _REPAINTING_WEIGHT * repainting, error


def paper_loss(output: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    truth = _develop(batch.truth, batch)
    return functional.mse_loss(output, truth), _colour_error(output, truth)


def _as_rendered(gains: Tensor) -> Tensor:
    """The pass spreads gains bilinearly, so each cell gets an eighth of each neighbour's."""
    padded = functional.pad(gains, (1, 1, 1, 1), "replicate")
    rows = 0.75 * padded[:, :, 1:-1] + 0.125 * (padded[:, :, :-2] + padded[:, :, 2:])
    return 0.75 * rows[..., 1:-1] + 0.125 * (rows[..., :-2] + rows[..., 2:])


def _develop(balanced: Tensor, batch: Batch) -> Tensor:
    return encode_srgb(transform(batch.camera_to_srgb, balanced).clamp(0, 1))


def _colour_error(picture: Tensor, truth: Tensor, lightness_weight: float = 1) -> Tensor:
    """Mean distance in an opponent space, roughly in CIELAB units."""
    red, green, blue = (picture - truth).unbind(1)
    lightness = lightness_weight * (0.3 * red + 0.6 * green + 0.1 * blue)
    squared = (red - green) ** 2 + ((red + green) / 2 - blue) ** 2 + lightness**2
    return 100 * (squared + 1e-5).sqrt().mean()
