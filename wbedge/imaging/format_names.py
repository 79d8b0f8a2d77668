"""From the names that drivers and SDKs use for a pixel format to a `FrameFormat`."""

import re
from typing import NamedTuple, get_args

from wbedge.errors import InputError
from wbedge.imaging.frame_format import (
    BAYER_ORDERS,
    FrameFormat,
    Packing,
    Pattern,
    YuvEncoding,
    packed_row_bytes,
)
from wbedge.imaging.readout import Readout
from wbedge.imaging.sensor import BlackLevels, Levels


class PixelFormat(NamedTuple):
    pattern: Pattern
    bit_depth: int
    packing: Packing
    yuv_encoding: YuvEncoding = "bt601"

    @property
    def is_bayer(self) -> bool:
        return self.pattern in BAYER_ORDERS


_FOURCC_LAYOUTS = ("8", "10", "10P", "12", "12P", "14", "16")
_FOURCCS_BY_ORDER = {
    "RGGB": ("RGGB", "RG10", "pRAA", "RG12", "pRCC", "RG14", "RG16"),
    "GRBG": ("GRBG", "BA10", "pgAA", "BA12", "pgCC", "GR14", "GR16"),
    "GBRG": ("GBRG", "GB10", "pGAA", "GB12", "pGCC", "GB14", "GB16"),
    "BGGR": ("BA81", "BG10", "pBAA", "BG12", "pBCC", "BG14", "BYR2"),
}
_FOURCCS = {"RGB3": "RGB24", "BGR3": "BGR24"} | {
    fourcc: f"S{order}{layout}"
    for order, fourccs in _FOURCCS_BY_ORDER.items()
    for fourcc, layout in zip(fourccs, _FOURCC_LAYOUTS, strict=True)
}


def _names() -> dict[str, PixelFormat]:
    names = {}
    for order in BAYER_ORDERS:
        for depth in range(8, 17):
            unpacked = PixelFormat(order, depth, Packing.BYTE if depth == 8 else Packing.WORD)
            names[f"S{order}{depth}"] = names[f"BAYER{order[:2]}{depth}"] = unpacked
        for depth, packing in ((10, Packing.MIPI10), (12, Packing.MIPI12)):
            packed = PixelFormat(order, depth, packing)
            names[f"S{order}{depth}P"] = names[f"S{order}{depth}_CSI2P"] = packed
    names["RGB24"] = names["RGB8"] = PixelFormat("RGB", 8, Packing.BYTE)
    names["BGR24"] = names["BGR8"] = PixelFormat("BGR", 8, Packing.BYTE)
    for packing in (Packing.YUYV, Packing.UYVY, Packing.NV12):
        names[packing.name] = PixelFormat("YUV", 8, packing)
        for encoding in get_args(YuvEncoding):
            names[f"{packing.name}:{encoding.upper()}"] = PixelFormat("YUV", 8, packing, encoding)
    return names


_NAMES = _names()


def name_of_fourcc(fourcc: str) -> str | None:
    """None for a format that wbedge cannot read."""
    return _FOURCCS.get(fourcc, fourcc if fourcc in ("YUYV", "UYVY", "NV12") else None)


def parse_pixel_format(name: str) -> PixelFormat:
    """A V4L2, libcamera or GenICam name in any letter case, or a fourcc in its exact case."""
    key = _FOURCCS.get(name, name).upper().removeprefix("V4L2_PIX_FMT_")
    if key in _NAMES:
        return _NAMES[key]
    if "PISP_COMP" in key or re.fullmatch("PC[12][RGBM]", key):
        raise InputError(
            f"{name} is the Raspberry Pi 5's lossy PISP_COMP1 compression; ask the camera for an "
            "unpacked format such as SRGGB12, and read the result as SRGGB16"
        )
    if match := re.fullmatch(r"BAYER(RG|GR|GB|BG)(10|12)(P|PACKED)", key):
        raise InputError(
            f"{name} orders its bits differently from MIPI packing and is not supported; ask the "
            f"camera for Bayer{match[1]}{match[2]}"
        )
    raise InputError(
        f"unknown format {name!r}. Give a V4L2 name (SRGGB8, SGRBG10, SGBRG10P, SBGGR12P, SRGGB16, "
        "RGB24, YUYV, NV12, NV12:bt709), a GenICam name (BayerRG12), or a fourcc in its exact "
        "case (RG10, pRAA)"
    )


def describe_frames(
    size: tuple[int, int],
    format: str | PixelFormat,
    *,
    stride: int | None = None,
    shift: int = 0,
    black: float | BlackLevels | None = None,
    white: float | None = None,
    levels: Levels | None = None,
    readout: Readout | None = None,
) -> FrameFormat:
    """Describe frames of `size` (width, height). `black` and `white` override `levels`."""
    width, height = size
    pixel_format = parse_pixel_format(format) if isinstance(format, str) else format
    pattern, depth, packing, yuv_encoding = pixel_format
    full_scale = (1 << depth) - 1
    default = Levels((0, 0, 0, 0), full_scale)
    if levels and pixel_format.is_bayer:
        default = _at_depth(levels, depth)
    if black is None:
        black = default.black
    return FrameFormat(
        width,
        height,
        pattern,
        depth,
        packing,
        packed_row_bytes(width, pattern, packing) if stride is None else stride,
        shift,
        black if isinstance(black, tuple) else (black, black, black, black),
        default.white if white is None else white,
        readout or Readout(),
        yuv_encoding,
    )


def _at_depth(levels: Levels, depth: int) -> Levels:
    """A sensor read out at another depth has the same levels, times a power of two."""
    own_depth = int(levels.white).bit_length()
    # Sensors have even depths; a white level under half of full scale hides the top bit.
    if own_depth != depth:
        own_depth += own_depth % 2
    scale = 2.0 ** (depth - own_depth)
    red, green_red, green_blue, blue = (level * scale for level in levels.black)
    return Levels((red, green_red, green_blue, blue), min(levels.white * scale, (1 << depth) - 1))
