"""Rows of frames that need no demosaicing: RGB and YUV."""

import numpy as np
from numpy import float32, uint16

from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.kernels.compiler import helper
from wbedge.imaging.kernels.pixel import ZERO, decode_srgb, decode_srgb_exactly
from wbedge.imaging.kernels.unpack import BYTE, MARGIN, NV12, WORD, YUYV, Layout, Samples


@helper
def add_pixel_row(
    frame: Bytes,
    layout: Layout,
    levels: Floats,
    y: int,
    is_first: bool,
    samples: Samples,
    rgb: Floats,
) -> None:
    """Add row `y` to `rgb` in linear light; the first replaces what is there.

    `levels` (3 x 4) takes its samples to RGB in 0..1.
    """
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
    for channel in range(3):
        _add_linear(*planes, layout, levels[channel], is_first, rgb[channel, MARGIN:])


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
    words = row.view(np.uint16)
    luma_shift, chroma_shift = (uint16(0), uint16(8)) if is_luma_first else (uint16(8), uint16(0))
    for i in range(len(words) // 2):
        left, right = words[2 * i], words[2 * i + 1]
        y[2 * i], y[2 * i + 1] = left >> luma_shift & 255, right >> luma_shift & 255
        u[2 * i] = u[2 * i + 1] = left >> chroma_shift & 255
        v[2 * i] = v[2 * i + 1] = right >> chroma_shift & 255


@helper
def _add_linear(
    first: Samples,
    second: Samples,
    third: Samples,
    layout: Layout,
    weights: Floats,
    is_first: bool,
    out: Floats,
) -> None:
    by_first, by_second, by_third, offset = weights[0], weights[1], weights[2], weights[3]
    if layout.packing == WORD:
        for x in range(layout.width):
            value = offset + by_first * first[x] + by_second * second[x] + by_third * third[x]
            value = decode_srgb_exactly(value) if layout.is_srgb else value
            out[x] = value + (ZERO if is_first else out[x])
        return
    for x in range((layout.width + 15) // 16 * 16):
        value = offset + by_first * float32(first[x]) + by_second * float32(second[x])
        out[x] = decode_srgb(value + by_third * float32(third[x])) + (ZERO if is_first else out[x])
