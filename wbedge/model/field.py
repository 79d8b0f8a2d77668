"""The differentiable gain field: training runs through it, and the fast fit must match it."""

import torch
from torch import Tensor

from wbedge.imaging.field import blur_matrix
from wbedge.imaging.kernels import field as fast


def decode_srgb(encoded: Tensor) -> Tensor:
    curve = ((encoded.clamp(min=0.04045) + 0.055) / 1.055) ** 2.4
    return torch.where(encoded <= 0.04045, encoded / 12.92, curve)


def encode_srgb(linear: Tensor) -> Tensor:
    curve = 1.055 * linear.clamp(min=0.0031308) ** (1 / 2.4) - 0.055
    return torch.where(linear <= 0.0031308, 12.92 * linear, curve)


def transform(matrices: Tensor, pictures: Tensor) -> Tensor:
    """Apply N x C x C matrices to N x C x H x W pictures."""
    return (matrices @ pictures.flatten(2)).view_as(pictures)


def fit_log_gains(
    output: Tensor, exposed: Tensor, srgb_to_camera: Tensor, is_finished: Tensor
) -> Tensor:
    """N x 2 x S x S log gains for red and blue that take `exposed` to the network's `output`.

    `is_finished` marks the sources that are sRGB pictures.
    """
    camera = transform(srgb_to_camera, decode_srgb(output.clamp(0, 1))).clamp(0, 1)
    log_ratio = ((camera + fast.RATIO_FLOOR) / (exposed + fast.RATIO_FLOOR)).log()
    votes = log_ratio[:, ::2] - log_ratio[:, 1:2]

    # Bright, pale cells tell most about the light; masked and clipped ones tell nothing. The
    # network learns to dim a cell that it doubts.
    is_known = exposed.amin(1, keepdim=True) > 0
    least, most = camera.amin(1, keepdim=True), camera.amax(1, keepdim=True)
    weight = (least + fast.WEIGHT_FLOOR) ** 4 / (most + fast.WEIGHT_FLOOR) * is_known
    weight = weight / (_mean(weight) + fast.TINY)

    mean = _mean(weight * votes)
    guide = (exposed[:, 1:2] + fast.GUIDE_FLOOR).log()
    local = _smooth(votes - mean, weight, guide - _mean(weight * guide), is_known)
    is_finished = is_finished.view(-1, 1, 1, 1)
    one_light = torch.where(is_finished, fast.FINISHED_ONE_LIGHT_SPREAD, fast.ONE_LIGHT_SPREAD)
    # A frame of one colour is more likely a coloured thing than grey under an odd light.
    mean = mean - _sameness(exposed, is_known) * _beyond_everyday(mean) * ~is_finished
    field = mean + _keep_distinct_lights(local, weight, one_light)

    # A finished picture that needs almost nothing has most likely been balanced already.
    need = (_mean(weight * field * field).sum(1, keepdim=True) / fast.BALANCED_ALREADY**2) ** 2
    field = field * torch.where(is_finished, need / (need + 1), 1)
    return field.clamp(-fast.MAX_LOG_GAIN, fast.MAX_LOG_GAIN)


def _mean(planes: Tensor) -> Tensor:
    return planes.mean((2, 3), keepdim=True)


def _sameness(exposed: Tensor, is_known: Tensor) -> Tensor:
    share = is_known / is_known.sum((2, 3), keepdim=True).clamp(min=1)
    chromaticity = exposed[:, ::2] / (exposed.sum(1, keepdim=True) + fast.TINY)
    centred = chromaticity - (share * chromaticity).sum((2, 3), keepdim=True)
    variance = (share * centred * centred).sum((1, 2, 3), keepdim=True)
    return (1 + (variance / fast.ONE_COLOUR_SPREAD**2) ** 2).reciprocal()


def _beyond_everyday(log_gains: Tensor) -> Tensor:
    red, blue = log_gains.split(1, dim=1)
    warmth, tint = blue - red, (red + blue) / 2
    warmth = warmth - warmth.clamp(*fast.EVERYDAY_WARMTHS)
    tint = tint - tint.clamp(-fast.EVERYDAY_TINT, fast.EVERYDAY_TINT)
    return torch.cat([tint - warmth / 2, tint + warmth / 2], dim=1)


def _smooth(votes: Tensor, weight: Tensor, guide: Tensor, is_known: Tensor) -> Tensor:
    """A wide blur fills in where no cell is sure. A narrow guided filter (He, Sun and Tang, 2010)
    then lets the rest step where the brightness does, as it will at a shadow's edge."""
    wide, narrow = (
        torch.from_numpy(blur_matrix(votes.shape[-1], share)).to(votes)
        for share in (fast.WIDE_BLUR, fast.NARROW_BLUR)
    )
    coarse = wide @ (weight * votes) @ wide / (wide @ weight @ wide + fast.PRIOR_WEIGHT)
    rest = votes - coarse
    total = narrow @ weight @ narrow + fast.PRIOR_WEIGHT

    def nearby(planes: Tensor) -> Tensor:
        return narrow @ (weight * planes) @ narrow / total

    mean_rest, mean_guide = nearby(rest), nearby(guide)
    variance = nearby(guide * guide) - mean_guide * mean_guide
    slope = (nearby(guide * rest) - mean_guide * mean_rest) / (variance + fast.EDGE_VARIANCE)
    return coarse + mean_rest + slope * (guide - mean_guide) * is_known


def _keep_distinct_lights(local: Tensor, weight: Tensor, one_light: Tensor) -> Tensor:
    """Variation along the line between two lights is strong and stays. The weak rest, which is
    mostly the colour of things, goes; so one light leaves a flat field."""
    spread = (weight * local).flatten(2) @ local.flatten(2).transpose(1, 2)
    spread = spread / (weight[0].numel() * one_light[:, 0] ** 2)
    identity = torch.eye(2).to(local)
    return local - transform(torch.linalg.inv(spread @ spread + identity), local)
