"""A `FrameFormat` as the plain numbers that kernels take."""

import numpy as np

from wbedge.imaging.arrays import Doubles, Floats
from wbedge.imaging.frame_format import FrameFormat, YuvEncoding
from wbedge.imaging.kernels.unpack import PlainLayout


def layout_of(format: FrameFormat) -> PlainLayout:
    size = int(format.width), int(format.height)
    storage = int(format.packing), int(format.shift_bits)
    return *size, *storage, format.is_bayer, format.is_srgb, *_red_site(format)


def levels_of(format: FrameFormat) -> Floats:
    """For a mosaic, each row of the 2x2 cell has the scale and offset of its two sites. For whole
    pixels, a 3 x 4 affine matrix takes samples to RGB in 0..1."""
    if format.is_bayer:
        black = np.roll(np.reshape(format.black, (2, 2)), _red_site(format), (0, 1))
        scale = 1 / (format.white - black)
        return np.stack([scale, -black * scale], axis=2).reshape(2, 4).astype(np.float32)
    to_rgb = _yuv_to_rgb(format.yuv_encoding) if format.pattern == "YUV" else np.eye(3, 4)
    to_rgb[:, 3] -= format.black[1]
    to_rgb /= format.white - format.black[1]
    return np.ascontiguousarray(to_rgb[:: -1 if format.pattern == "BGR" else 1], np.float32)


def _red_site(format: FrameFormat) -> tuple[int, int]:
    return divmod(format.pattern.index("R"), 2) if format.is_bayer else (0, 0)


def _yuv_to_rgb(encoding: YuvEncoding) -> Doubles:
    red, blue = (0.299, 0.114) if encoding.startswith("bt601") else (0.2126, 0.0722)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.array(
        [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    )
    is_full = encoding.endswith("full")
    spans, zeros = ([255] * 3, [0, 128, 128]) if is_full else ([219, 224, 224], [16, 128, 128])
    matrix = 255 * np.linalg.inv(to_yuv) / spans
    return np.column_stack([matrix, -matrix @ zeros])
