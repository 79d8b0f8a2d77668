"""The fast gain-field fit. `wbedge.model.field` is its reference and explains each step."""

import math

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Floats
from wbedge.imaging.kernels.compiler import allocating_helper, helper, kernel
from wbedge.imaging.kernels.pixel import ONE, ZERO, clamp, decode_srgb_exactly

RATIO_FLOOR = 0.002
"""Added to both sides of a ratio, so that noise in a dark channel gives no wild gain."""
WEIGHT_FLOOR = 1e-4
GUIDE_FLOOR = 0.02
TINY = 1e-15
WIDE_BLUR, NARROW_BLUR = 0.15, 0.04
"""Standard deviations, as shares of the field's side."""
PRIOR_WEIGHT = 0.015
"""Pulls cells with nothing to go on toward the wider estimate."""
EDGE_VARIANCE = 0.15
"""In log brightness; the field follows only edges that are stronger."""
ONE_LIGHT_SPREAD = 0.17
"""Variation in log gain below which the scene counts as lit by one light."""
FINISHED_ONE_LIGHT_SPREAD = 0.09
"""The same for sRGB pictures. What a camera's own balance leaves wrong is mostly local."""
BALANCED_ALREADY = 0.09
"""Size of log gains below which a finished picture is left alone."""
MAX_LOG_GAIN = 2.2
ONE_COLOUR_SPREAD = 0.012
"""Variation in chromaticity below which a raw frame is of one colour, and proves no odd light."""
EVERYDAY_WARMTHS = (-0.5, 1.3)
"""Blue's log gain less red's, from daylight's: about 9000 K to 2500 K."""
EVERYDAY_TINT = 0.2
"""The mean of the two log gains, either way."""

_RED, _BLUE, _WEIGHT, _GUIDE, _IS_KNOWN = range(5)


@kernel
def fit_log_gains(
    output: Floats, exposed: Floats, srgb_to_camera: Floats, blurs: Floats, is_finished: bool
) -> Floats:
    """2 x S x S log gains for red and blue that take `exposed` to the network's `output`.

    `blurs` holds the wide and the narrow matrix.
    """
    size = blurs.shape[1]
    cells = _read_cells(output.reshape(3, -1), exposed.reshape(3, -1), srgb_to_camera)
    weight = cells[_WEIGHT]
    red_mean, blue_mean = _centre(cells[_RED], weight), _centre(cells[_BLUE], weight)
    if not is_finished:
        doubt = _sameness(exposed.reshape(3, -1), cells[_IS_KNOWN])
        red_excess, blue_excess = _beyond_everyday(float(red_mean), float(blue_mean))
        red_mean, blue_mean = red_mean - doubt * red_excess, blue_mean - doubt * blue_excess
    _centre(cells[_GUIDE], weight)
    field = _smooth(cells, blurs[0], blurs[1])
    reds, blues = field[0], field[1]
    one_light = FINISHED_ONE_LIGHT_SPREAD if is_finished else ONE_LIGHT_SPREAD
    _keep_distinct_lights(reds, blues, weight, one_light)
    for i in range(len(weight)):
        reds[i] += red_mean
        blues[i] += blue_mean
    need = (_mean_product(weight, reds, reds) + _mean_product(weight, blues, blues)) ** 2
    scale = need / (need + BALANCED_ALREADY**4) if is_finished else 1.0
    for channel in range(2):
        for i in range(len(weight)):
            field[channel, i] = min(max(scale * field[channel, i], -MAX_LOG_GAIN), MAX_LOG_GAIN)
    return field.reshape(2, size, size)


@allocating_helper
def _read_cells(output: Floats, exposed: Floats, srgb_to_camera: Floats) -> Floats:
    count = output.shape[1]
    floor, weight_floor = float32(RATIO_FLOOR), float32(WEIGHT_FLOOR)
    cells = np.empty((5, count), np.float32)
    total = 0.0
    for i in range(count):
        linear = (
            decode_srgb_exactly(output[0, i]),
            decode_srgb_exactly(output[1, i]),
            decode_srgb_exactly(output[2, i]),
        )
        red = _to_camera(srgb_to_camera, 0, linear)
        green = _to_camera(srgb_to_camera, 1, linear)
        blue = _to_camera(srgb_to_camera, 2, linear)
        was_red, was_green, was_blue = exposed[0, i], exposed[1, i], exposed[2, i]
        green_ratio = (was_green + floor) / (green + floor)
        cells[_RED, i] = math.log((red + floor) / (was_red + floor) * green_ratio)
        cells[_BLUE, i] = math.log((blue + floor) / (was_blue + floor) * green_ratio)
        cells[_GUIDE, i] = math.log(was_green + float32(GUIDE_FLOOR))
        cells[_IS_KNOWN, i] = ONE if min(was_red, was_green, was_blue) > 0 else ZERO
        least, most = min(red, green, blue) + weight_floor, max(red, green, blue) + weight_floor
        cells[_WEIGHT, i] = least * least * least * least / most * cells[_IS_KNOWN, i]
        total += cells[_WEIGHT, i]
    scale = float32(1 / (total / count + TINY))
    for i in range(count):
        cells[_WEIGHT, i] *= scale
    return cells


@helper
def _to_camera(matrix: Floats, row: int, rgb: tuple[float32, float32, float32]) -> float32:
    return clamp(matrix[row, 0] * rgb[0] + matrix[row, 1] * rgb[1] + matrix[row, 2] * rgb[2])


@helper
def _centre(plane: Floats, weight: Floats) -> float32:
    """Subtract the weighted mean, and return it."""
    total = 0.0
    for i in range(len(plane)):
        total += weight[i] * plane[i]
    mean = float32(total / len(plane))
    for i in range(len(plane)):
        plane[i] -= mean
    return mean


@helper
def _sameness(exposed: Floats, is_known: Floats) -> float32:
    """1 for a frame of one colour, and nearly 0 for any ordinary scene."""
    count, reds, blues, squares = TINY, 0.0, 0.0, 0.0
    for i in range(len(is_known)):
        scale = is_known[i] / (exposed[0, i] + exposed[1, i] + exposed[2, i] + TINY)
        red, blue = scale * exposed[0, i], scale * exposed[2, i]
        count, reds, blues = count + is_known[i], reds + red, blues + blue
        squares += red * red + blue * blue
    variance = (squares - (reds * reds + blues * blues) / count) / count
    return float32(1 / (1 + (variance / ONE_COLOUR_SPREAD**2) ** 2))


@helper
def _beyond_everyday(red: float, blue: float) -> tuple[float32, float32]:
    warmth, tint = blue - red, (red + blue) / 2
    warmth -= min(max(warmth, EVERYDAY_WARMTHS[0]), EVERYDAY_WARMTHS[1])
    tint -= min(max(tint, -EVERYDAY_TINT), EVERYDAY_TINT)
    return float32(tint - warmth / 2), float32(tint + warmth / 2)


@helper
def _mean_product(weight: Floats, first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(weight)):
        total += weight[i] * first[i] * second[i]
    return total / len(weight)


@allocating_helper
def _smooth(cells: Floats, wide: Floats, narrow: Floats) -> Floats:
    weight, guide, is_known = cells[_WEIGHT], cells[_GUIDE], cells[_IS_KNOWN]
    count, prior = len(weight), float32(PRIOR_WEIGHT)
    ones = np.ones(count, np.float32)
    wide_total, total = _blur(weight, ones, ones, wide), _blur(weight, ones, ones, narrow)
    guides, squares = _blur(weight, guide, ones, narrow), _blur(weight, guide, guide, narrow)
    field = np.empty((2, count), np.float32)
    for channel in range(2):
        rest, smooth = cells[channel], field[channel]
        coarse = _blur(weight, rest, ones, wide)
        for i in range(count):
            smooth[i] = coarse[i] / (wide_total[i] + prior)
            rest[i] -= smooth[i]
        rests, products = _blur(weight, rest, ones, narrow), _blur(weight, rest, guide, narrow)
        for i in range(count):
            share = ONE / (total[i] + prior)
            mean_rest, mean_guide = share * rests[i], share * guides[i]
            variance = share * squares[i] - mean_guide * mean_guide + float32(EDGE_VARIANCE)
            slope = (share * products[i] - mean_guide * mean_rest) / variance
            smooth[i] += mean_rest + slope * (guide[i] - mean_guide) * is_known[i]
    return field


@helper
def _keep_distinct_lights(reds: Floats, blues: Floats, weight: Floats, one_light: float) -> None:
    unit = one_light * one_light
    red, blue = _mean_product(weight, reds, reds) / unit, _mean_product(weight, blues, blues) / unit
    both = _mean_product(weight, reds, blues) / unit
    # The spread squared plus the identity, which is symmetric, and its inverse.
    top, bottom, corner = (
        red * red + both * both + 1,
        blue * blue + both * both + 1,
        both * (red + blue),
    )
    determinant = top * bottom - corner * corner
    for i in range(len(weight)):
        was_red, was_blue = reds[i], blues[i]
        reds[i] -= (bottom * was_red - corner * was_blue) / determinant
        blues[i] -= (top * was_blue - corner * was_red) / determinant


@allocating_helper
def _blur(weight: Floats, first: Floats, second: Floats, blur: Floats) -> Floats:
    """blur @ (the three planes' product) @ blur. Numba's own matmul would need SciPy."""
    plane, spare = np.empty(len(weight), np.float32), np.empty(len(weight), np.float32)
    for i in range(len(weight)):
        plane[i] = weight[i] * first[i] * second[i]
    for _ in range(2):
        _blur_down_and_turn(plane, blur[0], spare)
    return plane


@helper
def _blur_down_and_turn(plane: Floats, taps: Floats, spare: Floats) -> None:
    """Each tap shifts the whole flat plane by rows, which makes long vector loops."""
    size = len(taps)
    for i in range(len(plane)):
        spare[i] = taps[0] * plane[i]
    for distance in range(1, size):
        tap = taps[distance]
        if tap == 0:
            break
        lower, lower_sums = plane[distance * size :], spare[distance * size :]
        for i in range(len(lower)):
            spare[i] += tap * lower[i]
        for i in range(len(lower)):
            lower_sums[i] += tap * plane[i]
    for row in range(size):
        for column in range(size):
            plane[np.uintp(column * size + row)] = spare[np.uintp(row * size + column)]
