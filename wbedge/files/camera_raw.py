"""RAW and DNG files, through LibRaw."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.errors import InputError, MissingExtraError
from wbedge.files.dng_colour import read_dng_matrices
from wbedge.files.inputs import input_errors
from wbedge.imaging.arrays import Doubles
from wbedge.imaging.colour import XYZ_TO_SRGB
from wbedge.imaging.format_names import PixelFormat, describe_frames
from wbedge.imaging.frame_format import BAYER_ORDERS, FLIPS, Packing, Pattern, Readout, check_size
from wbedge.imaging.orientation import Orientation
from wbedge.imaging.sensor import D65_KELVIN, BlackLevels, Levels, SensorProfile, generic_sensor
from wbedge.imaging.still import Still

RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc"),
    *(".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2"),
    *(".srf", ".srw"),
)
"""Suffixes that only cameras' own files have."""

_HEADERLESS_HINT = "If it is a headerless frame, give --size WxH and --format (such as SRGGB10)"
_TRANSPOSE_BIT = 4


def read_camera_raw(path: Path, black: float | BlackLevels | None, white: float | None) -> Still:
    """`black` and `white` override the file's levels."""
    with _opened(path) as raw:
        sizes = raw.sizes
        matrices = _matrices(raw, path)
        if order := _bayer_order(raw):
            pixels = raw.raw_image_visible.copy()
            pattern: Pattern = order
            levels, pixel_aspect = _levels(raw), sizes.pixel_aspect
        else:
            pixels = _demosaic(raw, path, black, white)
            # LibRaw has applied levels and squared the pixels.
            pattern, levels, black, white, pixel_aspect = "LINEAR", None, None, None, 1.0
    height, width = pixels.shape[:2]
    format = describe_frames(
        (width, height),
        PixelFormat(pattern, 16, Packing.WORD),
        black=levels.black if levels and black is None else black,
        white=levels.white if levels and white is None else white,
        readout=Readout(crop=(sizes.left_margin, sizes.top_margin, width, height)),
    )
    return Still(
        format.rows_of(pixels),
        format,
        SensorProfile.from_matrices(path.name, matrices) if matrices else generic_sensor(),
        Orientation(FLIPS[sizes.flip % 4], bool(sizes.flip & _TRANSPOSE_BIT), pixel_aspect),
    )


def read_raw_sensor(path: Path) -> SensorProfile:
    """The colour data and levels of the camera that took a RAW or DNG file."""
    with _opened(path) as raw:
        matrices = _matrices(raw, path)
        if not matrices:
            raise InputError(f"{path} holds no colour matrix; give --sensor a file that does")
        return SensorProfile.from_matrices(path.name, matrices, _levels(raw))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    has_raw_suffix = path.suffix.lower() in RAW_SUFFIXES
    with input_errors(path):
        data = path.read_bytes()
    try:
        import rawpy
    except ImportError as cause:
        missing = MissingExtraError.for_job(f"reading {path} as a RAW file", "raw", cause)
        if has_raw_suffix:
            raise missing from cause
        raise InputError(f"{_HEADERLESS_HINT}. Otherwise, {missing}") from cause
    try:
        # LibRaw takes a headerless file for whichever camera writes files of that length.
        # One more byte defeats the guess and leaves real headers alone.
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data if has_raw_suffix else data + b"\0"))
            raw.unpack()
            check_size(raw.sizes.width, raw.sizes.height)
            yield raw
    except rawpy.LibRawError as cause:
        if has_raw_suffix:
            raise InputError(
                f"{path} is damaged, cut short, or from a camera that LibRaw does not know; "
                "copy it again, or convert it to DNG"
            ) from cause
        raise InputError(
            f"{path} is no RAW file or picture that can be read. {_HEADERLESS_HINT}"
        ) from cause


def _cell(raw: Any) -> list[int]:
    """LibRaw's colour indices in the first visible 2x2 cell."""
    top, left = raw.sizes.top_margin, raw.sizes.left_margin
    return [raw.raw_color(top + row, left + column) for row in (0, 1) for column in (0, 1)]


def _bayer_order(raw: Any) -> Pattern | None:
    # An X-Trans cell can start like a Bayer one, and `color_desc` only names the indices.
    if raw.raw_pattern is None or raw.raw_pattern.shape != (2, 2):
        return None
    letters = "".join(chr(raw.color_desc[index]) for index in _cell(raw))
    return next((order for order in BAYER_ORDERS if order == letters), None)


def _levels(raw: Any) -> Levels:
    blacks = raw.black_level_per_channel
    white = min(filter(None, [raw.white_level, *(raw.camera_white_level_per_channel or ())]))
    order = _bayer_order(raw)
    if order is None:
        return Levels((blacks[0], blacks[1], blacks[1], blacks[2]), white)
    cell, red = _cell(raw), order.index("R")
    by_site = [blacks[cell[red ^ offset]] for offset in range(4)]
    return Levels((by_site[0], by_site[1], by_site[2], by_site[3]), white)


def _demosaic(
    raw: Any, path: Path, black: float | BlackLevels | None, white: float | None
) -> np.ndarray:
    """Linear camera RGB from 0 to 65535, for X-Trans sensors and linear DNGs."""
    import rawpy

    if raw.num_colors != 3 or not raw.color_desc.startswith(b"RGB"):
        kind = "monochrome" if raw.num_colors == 1 else f"four-colour ({raw.color_desc.decode()})"
        raise InputError(f"{path} is from a {kind} sensor; wbedge needs red, green and blue")
    pixels: np.ndarray = raw.postprocess(
        output_color=rawpy.ColorSpace.raw,
        output_bps=16,
        gamma=(1, 1),
        user_wb=[1, 1, 1, 1],
        user_flip=0,
        user_black=None if black is None else round(float(np.mean(black))),
        user_sat=None if white is None else round(white),
        no_auto_bright=True,
        adjust_maximum_thr=0,
    )
    return pixels


def _matrices(raw: Any, path: Path) -> dict[float, Doubles]:
    """XYZ to camera by kelvin. LibRaw leaves each of its two matrices zero for some cameras."""
    if matrices := read_dng_matrices(path):
        return matrices
    if (xyz_to_camera := raw.rgb_xyz_matrix[:3]).any():
        return {D65_KELVIN: xyz_to_camera}
    to_srgb, daylight_gains = raw.color_matrix[:, :3], np.array(raw.daylight_whitebalance[:3])
    if abs(np.linalg.det(to_srgb)) > 1e-6 and daylight_gains.all():
        return {D65_KELVIN: np.linalg.inv(to_srgb * daylight_gains) @ XYZ_TO_SRGB}
    return {}
