"""Rows of frames that need no demosaicing: RGB and YUV."""

import numpy as np
from numpy import float32

from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.kernels.compiler import helper
from wbedge.imaging.kernels.pixel import decode_srgb, decode_srgb_exactly, dot, matrix_of
from wbedge.imaging.kernels.unpack import BYTE, MARGIN, NV12, WORD, YUYV, Layout, Samples


@helper
def read_pixel_row(
    frame: Bytes, layout: Layout, levels: Floats, y: int, samples: Samples, rgb: Floats
) -> None:
    """Row `y` in linear light. `levels` (3 x 4) takes its samples to RGB in 0..1."""
    width, length = layout.width, len(samples) // 3
    planes = samples[:length], samples[length : 2 * length], samples[2 * length :]
    if layout.packing == BYTE:
        _split_triples(frame[y, : 3 * width], *planes)
    elif layout.packing == WORD:
        _split_triples(frame[y, : 6 * width].view(np.uint16), *planes)
    elif layout.packing == NV12:
        _split_nv12(frame[y], frame[layout.height + y // 2], (width + 1) // 2, *planes)
    else:
        _split_422(frame[y, : (width + 1) // 2 * 4], layout.packing == YUYV, *planes)
    _mix(*planes, width, levels, rgb)
    for channel in range(3):
        _decode(rgb[channel, MARGIN:], layout)


@helper
def _split_triples(row: np.ndarray, first: Samples, second: Samples, third: Samples) -> None:
    for x in range(len(row) // 3):
        first[x], second[x], third[x] = row[3 * x], row[3 * x + 1], row[3 * x + 2]


@helper
def _split_nv12(
    lumas: Bytes, chromas: Bytes, pairs: int, y: Samples, u: Samples, v: Samples
) -> None:
    for i in range(pairs):
        y[2 * i], y[2 * i + 1] = lumas[2 * i], lumas[2 * i + 1]
        u[2 * i] = u[2 * i + 1] = chromas[2 * i]
        v[2 * i] = v[2 * i + 1] = chromas[2 * i + 1]


@helper
def _split_422(row: Bytes, is_luma_first: bool, y: Samples, u: Samples, v: Samples) -> None:
    """Both pixels of a pair go out as one word."""
    pairs = row.view(np.uint32)
    ys, us, vs = y.view(np.uint32), u.view(np.uint32), v.view(np.uint32)
    for i in range(len(pairs)):
        even, odd = pairs[i] & 0xFF00FF, pairs[i] >> 8 & 0xFF00FF
        ys[i], chromas = (even, odd) if is_luma_first else (odd, even)
        us[i], vs[i] = (chromas & 255) * 0x10001, (chromas >> 16) * 0x10001


@helper
def _mix(
    first: Samples, second: Samples, third: Samples, width: int, levels: Floats, rgb: Floats
) -> None:
    to_red, to_green, to_blue = matrix_of(levels)
    offsets = levels[0, 3], levels[1, 3], levels[2, 3]
    red, green, blue = rgb[0, MARGIN:], rgb[1, MARGIN:], rgb[2, MARGIN:]
    for x in range((width + 15) // 16 * 16):
        samples = float32(first[x]), float32(second[x]), float32(third[x])
        red[x] = dot(to_red, samples) + offsets[0]
        green[x] = dot(to_green, samples) + offsets[1]
        blue[x] = dot(to_blue, samples) + offsets[2]


@helper
def _decode(plane: Floats, layout: Layout) -> None:
    if layout.packing != WORD:
        for x in range((layout.width + 15) // 16 * 16):
            plane[x] = decode_srgb(plane[x])
    elif layout.is_srgb:
        for x in range(layout.width):
            plane[x] = decode_srgb_exactly(plane[x])
