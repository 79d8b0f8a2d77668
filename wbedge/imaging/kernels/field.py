"""The fast gain-field fit. `wbedge.model.field` is its reference and explains each step."""

import math

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Floats
from wbedge.imaging.kernels.compiler import allocating_helper, helper, kernel
from wbedge.imaging.kernels.pixel import ZERO, clamp

RATIO_FLOOR = 0.003
"""Added to both sides of a ratio, so that noise in a dark channel gives no wild gain."""
PRIOR_WEIGHT = 0.002
"""Pulls cells with nothing to go on toward the frame's mean light."""
ONE_LIGHT_SPREAD = 0.05
"""Variation in log gain below which the scene counts as lit by one light."""
MAX_LOG_GAIN = 2.2
BLUR_SHARE = 1.5 / 32
"""Standard deviation of the blur, as a share of the field's side."""


@kernel
def fit_log_gains(output: Floats, exposed: Floats, srgb_to_camera: Floats, blur: Floats) -> Floats:
    """2 x S x S log gains for red and blue that take `exposed` to the network's `output`."""
    size = len(blur)
    planes = _weighted_log_ratios(output, exposed, srgb_to_camera)
    total = 1e-6
    red_mean, blue_mean = 0.0, 0.0
    for y in range(size):
        for x in range(size):
            red_mean += planes[0, y, x]
            blue_mean += planes[1, y, x]
            total += planes[2, y, x]
    red_mean, blue_mean = red_mean / total, blue_mean / total

    blurred = _blur(planes, blur)
    field = np.empty((2, size, size), np.float32)
    red_red, red_blue, blue_blue = 0.0, 0.0, 0.0
    for y in range(size):
        for x in range(size):
            weight = blurred[2, y, x]
            red = (blurred[0, y, x] - red_mean * weight) / (weight + PRIOR_WEIGHT)
            blue = (blurred[1, y, x] - blue_mean * weight) / (weight + PRIOR_WEIGHT)
            field[0, y, x], field[1, y, x] = red, blue
            share = planes[2, y, x] / total
            red_red += share * red * red
            red_blue += share * red * blue
            blue_blue += share * blue * blue

    noise = ONE_LIGHT_SPREAD * ONE_LIGHT_SPREAD
    scale = noise / ((red_red + noise) * (blue_blue + noise) - red_blue * red_blue)
    for y in range(size):
        for x in range(size):
            red, blue = field[0, y, x], field[1, y, x]
            kept_red = red - scale * ((blue_blue + noise) * red - red_blue * blue)
            kept_blue = blue - scale * ((red_red + noise) * blue - red_blue * red)
            field[0, y, x] = min(max(red_mean + kept_red, -MAX_LOG_GAIN), MAX_LOG_GAIN)
            field[1, y, x] = min(max(blue_mean + kept_blue, -MAX_LOG_GAIN), MAX_LOG_GAIN)
    return field


@allocating_helper
def _weighted_log_ratios(output: Floats, exposed: Floats, srgb_to_camera: Floats) -> Floats:
    """Planes of weight x red log ratio, weight x blue log ratio, and weight."""
    size = output.shape[1]
    floor = float32(RATIO_FLOOR)
    planes = np.empty((3, size, size), np.float32)
    for y in range(size):
        for x in range(size):
            linear = _decode(output[0, y, x]), _decode(output[1, y, x]), _decode(output[2, y, x])
            red = _to_camera(srgb_to_camera, 0, linear)
            green = _to_camera(srgb_to_camera, 1, linear)
            blue = _to_camera(srgb_to_camera, 2, linear)
            was_red, was_green, was_blue = exposed[0, y, x], exposed[1, y, x], exposed[2, y, x]
            weight = min(red, green, blue) if min(was_red, was_green, was_blue) > 0 else ZERO
            green_ratio = (was_green + floor) / (green + floor)
            planes[0, y, x] = weight * math.log((red + floor) / (was_red + floor) * green_ratio)
            planes[1, y, x] = weight * math.log((blue + floor) / (was_blue + floor) * green_ratio)
            planes[2, y, x] = weight
    return planes


@helper
def _decode(encoded: float32) -> float32:
    encoded = clamp(encoded)
    if encoded <= float32(0.04045):
        return encoded / float32(12.92)
    return float32(((encoded + float32(0.055)) / float32(1.055)) ** float32(2.4))


@helper
def _to_camera(matrix: Floats, row: int, rgb: tuple[float32, float32, float32]) -> float32:
    return clamp(matrix[row, 0] * rgb[0] + matrix[row, 1] * rgb[1] + matrix[row, 2] * rgb[2])


@allocating_helper
def _blur(planes: Floats, blur: Floats) -> Floats:
    """blur @ plane @ blur for each plane. Numba's own matmul would need SciPy."""
    size = len(blur)
    half_done = np.zeros((3, size, size), np.float32)
    blurred = np.zeros((3, size, size), np.float32)
    for plane in range(3):
        _add_product(blur, planes[plane], half_done[plane])
        _add_product(half_done[plane], blur, blurred[plane])
    return blurred


@helper
def _add_product(left: Floats, right: Floats, out: Floats) -> None:
    for row in range(len(out)):
        for k in range(len(out)):
            factor = left[row, k]
            if factor != 0:
                for column in range(len(out)):
                    out[row, column] += factor * right[k, column]
