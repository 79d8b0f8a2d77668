"""What training minimises: the error of the network's pixels, and of gains fitted to them."""

import torch
from torch import Tensor

from wbedge.imaging.field import blur_matrix
from wbedge.imaging.presets import Mode
from wbedge.model.field import encode_srgb, fit_log_gains, transform
from wbedge.model.network import FusionNetwork
from wbedge.training.samples import Batch

_DIRECT_WEIGHT_WHEN_GUIDED = 0.15
_REPAINTING_WEIGHT = 3.0


def batch_loss(network: FusionNetwork, batch: Batch, mode: Mode) -> tuple[Tensor, Tensor]:
    """The loss to minimise, and the colour error of `mode`'s own picture."""
    output = network.unclamped(batch.presets.contiguous(memory_format=torch.channels_last))
    output = output.contiguous()
    truth = _develop(batch.truth, batch.camera_to_srgb)
    direct_error = _colour_error(output, truth, lightness_weight=1.0)
    if mode == "direct":
        # An error in the light is smooth. One that follows an object's outline has repainted it.
        blur = torch.from_numpy(blur_matrix(truth.shape[-1]))
        blur = blur / blur.sum(1, keepdim=True)
        smooth_part = blur @ (output - truth) @ blur.T
        repainting = _colour_error(output - smooth_part, truth, lightness_weight=1.0)
        return direct_error + _REPAINTING_WEIGHT * repainting, direct_error
    red, blue = fit_log_gains(output, batch.exposed, batch.camera_to_srgb.inverse()).exp().unbind(1)
    balanced = batch.exposed * torch.stack([red, torch.ones_like(red), blue], dim=1)
    guided = _develop(balanced, batch.camera_to_srgb)
    guided_error = _colour_error(guided, truth, lightness_weight=0.0)
    return guided_error + _DIRECT_WEIGHT_WHEN_GUIDED * direct_error, guided_error


def _develop(balanced: Tensor, camera_to_srgb: Tensor) -> Tensor:
    return encode_srgb(transform(camera_to_srgb, balanced).clamp(0, 1))


def _colour_error(picture: Tensor, truth: Tensor, lightness_weight: float) -> Tensor:
    """Mean distance in an opponent space, roughly in CIELAB units."""
    red, green, blue = (picture - truth).unbind(1)
    lightness = lightness_weight * (0.3 * red + 0.6 * green + 0.1 * blue)
    squared = (red - green) ** 2 + ((red + green) / 2 - blue) ** 2 + lightness**2
    return 100 * (squared + 1e-5).sqrt().mean()
