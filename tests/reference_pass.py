"""The full-frame pass in plain NumPy, in double precision and with the exact sRGB curve."""

import numpy as np
from frames import channel_map

# Malvar, He and Cutler's figure 2, times eight.
_GREEN = [[0, 0, -1, 0, 0], [0, 0, 2, 0, 0], [-1, 2, 4, 2, -1], [0, 0, 2, 0, 0], [0, 0, -1, 0, 0]]
_IN_ROW = [
    [0, 0, 0.5, 0, 0],
    [0, -1, 0, -1, 0],
    [-1, 4, 5, 4, -1],
    [0, -1, 0, -1, 0],
    [0, 0, 0.5, 0, 0],
]
_DIAGONAL = [
    [0, 0, -1.5, 0, 0],
    [0, 2, 0, 2, 0],
    [-1.5, 0, 6, 0, -1.5],
    [0, 2, 0, 2, 0],
    [0, 0, -1.5, 0, 0],
]


def filtered(plane, kernel):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(plane, 2, "reflect"), (5, 5))
    return np.einsum("yxij,ij->yx", windows, np.array(kernel) / 8)


def malvar(plane, channels):
    rgb = np.empty((*plane.shape, 3))
    rgb[..., 1] = np.where(channels == 1, plane, filtered(plane, _GREEN))
    for colour in (0, 2):
        in_row = (channels == colour).any(axis=1, keepdims=True)
        at_green = np.where(
            in_row, filtered(plane, _IN_ROW), filtered(plane, np.transpose(_IN_ROW))
        )
        elsewhere = np.where(channels == 1, at_green, filtered(plane, _DIAGONAL))
        rgb[..., colour] = np.where(channels == colour, plane, elsewhere)
    return rgb


def binned(plane, channels, binning):
    height, width = plane.shape[0] // binning, plane.shape[1] // binning

    def block_sums(values):
        blocks = values[: height * binning, : width * binning]
        return blocks.reshape(height, binning, width, binning).sum(axis=(1, 3))

    return np.dstack(
        [block_sums(plane * (channels == c)) / block_sums(channels == c) for c in range(3)]
    )


def stretched(cells, height, width):
    for axis, size in enumerate((height, width)):
        count = cells.shape[axis]
        positions = (np.arange(size) + 0.5) * count / size - 0.5
        weights = np.array([np.interp(positions, np.arange(count), unit) for unit in np.eye(count)])
        cells = np.moveaxis(np.tensordot(weights, cells, (0, axis)), 0, axis)
    return cells


def render(samples, order, blacks, white, gains, matrix, binning=1):
    """`blacks` is red, green beside red, green beside blue, blue."""
    channels = channel_map(order, *samples.shape)
    in_red_row = (channels == 0).any(axis=1, keepdims=True)
    black = np.array(blacks)[np.where(in_red_row, channels, channels + 1)]
    field = np.dstack([gains[0], np.ones_like(gains[0]), gains[1]]).astype(float)
    ceiling = 1 / np.maximum(field.min(axis=(0, 1)), 1)
    plane = np.minimum((samples - black) / (white - black), ceiling[channels])
    if binning == 1:
        mean_gains = field.mean(axis=(0, 1))
        raw = malvar(plane * mean_gains[channels], channels) / mean_gains
    else:
        raw = binned(plane, channels, binning)

    balanced = raw * stretched(field, *raw.shape[:2])
    peak = np.minimum(balanced.max(axis=2, keepdims=True), 1)
    restored = np.minimum(np.maximum(balanced, peak + 8 * (raw - 0.97)), peak)
    linear = np.clip(restored @ matrix.T, 0, 1)
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.round(255 * encoded)
