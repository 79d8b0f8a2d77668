"""The differentiable gain field: training runs through it, and the fast fit must match it."""

import torch
from torch import Tensor

from wbedge.imaging.field import blur_matrix
from wbedge.imaging.kernels.field import MAX_LOG_GAIN, ONE_LIGHT_SPREAD, PRIOR_WEIGHT, RATIO_FLOOR


def decode_srgb(encoded: Tensor) -> Tensor:
    curve = ((encoded.clamp(min=0.04045) + 0.055) / 1.055) ** 2.4
    return torch.where(encoded <= 0.04045, encoded / 12.92, curve)


def encode_srgb(linear: Tensor) -> Tensor:
    curve = 1.055 * linear.clamp(min=0.0031308) ** (1 / 2.4) - 0.055
    return torch.where(linear <= 0.0031308, 12.92 * linear, curve)


def transform(matrices: Tensor, pictures: Tensor) -> Tensor:
    """Apply N x C x C matrices to N x C x H x W pictures."""
    return (matrices @ pictures.flatten(2)).view_as(pictures)


def fit_log_gains(output: Tensor, exposed: Tensor, srgb_to_camera: Tensor) -> Tensor:
    """N x 2 x S x S log gains for red and blue that take `exposed` to the network's `output`."""
    camera = transform(srgb_to_camera, decode_srgb(output.clamp(0, 1))).clamp(0, 1)
    log_ratio = ((camera + RATIO_FLOOR) / (exposed + RATIO_FLOOR)).log()
    log_gains = log_ratio[:, ::2] - log_ratio[:, 1:2]

    # Bright, pale pixels tell most about the light; masked and clipped ones tell nothing.
    weight = camera.amin(1, keepdim=True) * (exposed.amin(1, keepdim=True) > 0)
    share = weight / (weight.sum((2, 3), keepdim=True) + 1e-6)
    mean = (share * log_gains).sum((2, 3), keepdim=True)

    blur = torch.from_numpy(blur_matrix(output.shape[-1])).to(output)
    local = blur @ (weight * (log_gains - mean)) @ blur / (blur @ weight @ blur + PRIOR_WEIGHT)

    # A Wiener filter in colour: variation along the line between two lights is strong and
    # stays; the weak rest, which is mostly object colour, goes. One light leaves a flat field.
    covariance = (share * local).flatten(2) @ local.flatten(2).transpose(1, 2)
    noise = ONE_LIGHT_SPREAD**2 * torch.eye(2).to(output)
    kept = transform(covariance @ torch.linalg.inv(covariance + noise), local)
    return (mean + kept).clamp(-MAX_LOG_GAIN, MAX_LOG_GAIN)
