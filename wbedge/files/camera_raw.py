"""RAW and DNG files, through LibRaw."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.errors import InputError, MissingExtraError
from wbedge.files.dng_colour import read_dng_sensor
from wbedge.files.exif import exif_of_raw
from wbedge.files.inputs import input_errors
from wbedge.imaging.colour import SRGB_TO_XYZ, XYZ_TO_SRGB
from wbedge.imaging.format_names import PixelFormat, describe_frames
from wbedge.imaging.frame_format import BAYER_ORDERS, Packing, Pattern, check_size
from wbedge.imaging.orientation import Orientation
from wbedge.imaging.readout import FLIPS, Readout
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


def read_camera_raw(
    path: Path,
    black: float | BlackLevels | None = None,
    white: float | None = None,
    readout: Readout | None = None,
) -> Still:
    """`black` and `white` override the file's levels."""
    with _opened(path) as raw:
        sizes, sensor = raw.sizes, _sensor(raw, path)
        if order := _bayer_order(raw):
            pixels = raw.raw_image_visible.copy()
            pattern: Pattern = order
            levels, pixel_aspect = _levels(raw), sizes.pixel_aspect
        else:
            pixels = _demosaic(raw, black, white)
            # LibRaw has applied levels and squared the pixels.
            pattern, levels, black, white, pixel_aspect = "LINEAR", None, None, None, 1.0
    height, width = pixels.shape[:2]
    format = describe_frames(
        (width, height),
        PixelFormat(pattern, 16, Packing.WORD),
        black=levels.black if levels and black is None else black,
        white=levels.white if levels and white is None else white,
        readout=readout,
    )
    orientation = Orientation(
        FLIPS[sizes.flip % 4], bool(sizes.flip & _TRANSPOSE_BIT), pixel_aspect
    )
    return Still(format.rows_of(pixels), format, sensor, orientation, exif=exif_of_raw(path))


def read_raw_sensor(path: Path) -> SensorProfile:
    """The colour data, shading and levels of the camera that took a RAW or DNG file."""
    with _opened(path) as raw:
        sensor = _sensor(raw, path)
        if sensor.is_guess or _has_four_colours(raw):
            raise InputError(
                f"{path} holds no colour matrix for RGB; give --sensor a file that does"
            )
        return replace(sensor, levels=_levels(raw))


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
            check_size(raw.sizes.raw_width, raw.sizes.raw_height)
            raw.unpack()
            if raw.num_colors == 1:
                raise InputError(f"{path} is from a monochrome sensor; wbedge needs colour")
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
    # A Super CCD's mosaic lies at 45 degrees, and LibRaw gives it a larger, turned size.
    if raw.raw_image_visible.shape != (raw.sizes.height, raw.sizes.width):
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


def _has_four_colours(raw: Any) -> bool:
    return bool(raw.num_colors == 4 and raw.color_desc != b"RGBG")


def _demosaic(raw: Any, black: float | BlackLevels | None, white: float | None) -> np.ndarray:
    """Linear RGB from 0 to 65535, for sensors that are not Bayer and for linear DNGs.

    It is the camera's own RGB. Four colours have none, so they become sRGB balanced for daylight.
    """
    import rawpy

    is_converted = _has_four_colours(raw)
    pixels: np.ndarray = raw.postprocess(
        output_color=rawpy.ColorSpace.raw,
        output_bps=16,
        gamma=(1, 1),
        user_wb=raw.daylight_whitebalance if is_converted else [1, 1, 1, 1],
        user_flip=0,
        user_black=None if black is None else round(float(np.mean(black))),
        user_sat=None if white is None else round(white),
        no_auto_bright=True,
        adjust_maximum_thr=0,
    )
    if not is_converted:
        return pixels[..., :3]
    # LibRaw itself leaves a four-colour DNG unconverted.
    to_srgb = raw.color_matrix
    if (to_camera := raw.rgb_xyz_matrix @ SRGB_TO_XYZ).any():
        to_srgb = np.linalg.pinv(to_camera / to_camera.sum(axis=1, keepdims=True))
    return np.asarray((pixels @ to_srgb.T.astype(np.float32)).clip(0, 65535).round(), np.uint16)


def _sensor(raw: Any, path: Path) -> SensorProfile:
    """LibRaw leaves each of its two matrices zero for some cameras."""
    if _has_four_colours(raw):
        if not (raw.color_matrix.any() or raw.rgb_xyz_matrix.any()):
            raise InputError(f"{path} has four colours and no matrix for them; convert it to DNG")
        return SensorProfile.from_matrices(path.name, {D65_KELVIN: XYZ_TO_SRGB})
    own = read_dng_sensor(path, (raw.sizes.width, raw.sizes.height), _bayer_order(raw))
    if own and not own.is_guess:
        return own
    xyz_to_camera = raw.rgb_xyz_matrix[:3]
    to_srgb, daylight_gains = raw.color_matrix[:, :3], np.array(raw.daylight_whitebalance[:3])
    if not xyz_to_camera.any() and abs(np.linalg.det(to_srgb)) > 1e-6 and daylight_gains.all():
        xyz_to_camera = np.linalg.inv(to_srgb * daylight_gains) @ XYZ_TO_SRGB
    if not xyz_to_camera.any():
        return own or generic_sensor()
    sensor = SensorProfile.from_matrices(path.name, {D65_KELVIN: xyz_to_camera})
    return replace(sensor, flaws=own.flaws if own else None)
