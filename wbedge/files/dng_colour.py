"""A DNG's colour model and gain maps, which LibRaw does not expose."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.errors import InputError, MissingExtraError
from wbedge.imaging.arrays import Doubles
from wbedge.imaging.lens import SensorFlaws, Shading, linear_weights
from wbedge.imaging.sensor import D65_KELVIN, ILLUMINANT_A_KELVIN, SensorProfile, generic_sensor

# EXIF light sources, at the temperatures that Adobe's DNG SDK gives them.
_KELVINS = {
    **dict.fromkeys((3, 17), ILLUMINANT_A_KELVIN),
    **dict.fromkeys((1, 4, 9, 18, 20), 5500.0),
    **dict.fromkeys((10, 19, 21), D65_KELVIN),
    **dict.fromkeys((11, 22), 7500.0),
    **dict.fromkeys((2, 14), 4150.0),
    12: 6400.0,
    13: 5050.0,
    15: 3525.0,
    16: 2925.0,
    23: 5000.0,
    24: 3200.0,
}
_OPCODE_LIST_2, _GAIN_MAP = 51009, 9
_OPCODE_HEADER = struct.Struct(">4I")
_GAIN_MAP_HEADER = struct.Struct(">10I4dI")
_SHADING_CELLS = 48


def read_dng_sensor(path: Path, size: tuple[int, int], pattern: str | None) -> SensorProfile | None:
    """None for a file with neither matrices nor gain maps. `pattern` is a Bayer order, if any."""
    try:
        import tifffile
    except ImportError as cause:
        raise MissingExtraError.for_job(f"reading {path}", "raw", cause) from cause
    with path.open("rb") as file:
        if file.read(4) not in (b"II*\0", b"MM\0*"):
            return None
    try:
        with tifffile.TiffFile(path) as tiff:
            first = tiff.pages.first
            sensor = _colour_model({tag.name: tag.value for tag in first.tags}, path.name)
            pages: list[Any] = [first, *(first.pages or ())]
            lists = [page.tags.valueof(_OPCODE_LIST_2) for page in pages]
        shading = _shading(next(filter(None, lists), b""), pattern)
    except (
        ArithmeticError,
        IndexError,
        TypeError,
        ValueError,
        struct.error,
        tifffile.TiffFileError,
    ) as cause:
        raise InputError(f"the tags of {path} are unusable ({cause}); copy it again") from cause
    if shading is None:
        return sensor
    return replace(sensor or generic_sensor(), flaws=SensorFlaws(size, shading, None, pattern))


def _colour_model(tags: dict[str, Any], name: str) -> SensorProfile | None:
    analog_balance = np.diag(_rationals(tags.get("AnalogBalance"), np.ones(3)))
    is_calibrated = tags.get("CameraCalibrationSignature") == tags.get(
        "ProfileCalibrationSignature"
    )
    matrices, calibrations, forwards = {}, {}, {}
    for index in (1, 2):
        matrix = _rationals(tags.get(f"ColorMatrix{index}"), np.zeros((3, 3)))
        if not matrix.any():
            continue
        kelvin = _KELVINS.get(tags.get(f"CalibrationIlluminant{index}", 0), D65_KELVIN)
        calibration = tags.get(f"CameraCalibration{index}") if is_calibrated else None
        matrices[kelvin] = matrix
        calibrations[kelvin] = analog_balance @ _rationals(calibration, np.eye(3))
        if (forward := _rationals(tags.get(f"ForwardMatrix{index}"), np.zeros((3, 3)))).any():
            forwards[kelvin] = forward
    return SensorProfile.from_matrices(name, matrices, calibrations, forwards) if matrices else None


def _rationals(pairs: Any, default: Doubles) -> Doubles:
    """tifffile gives numerators and denominators in turn. Other sizes are not for RGB sensors."""
    if pairs is None or np.size(pairs) != 2 * default.size:
        return default
    numerators, denominators = np.reshape(pairs, (-1, 2)).T
    return np.asarray(numerators / np.where(denominators, denominators, 1)).reshape(default.shape)


def _shading(opcodes: bytes, pattern: str | None) -> Shading | None:
    """Every gain map multiplied together, for each site of the 2x2 cell and each plane."""
    sites = np.ones((2, 2, 3, _SHADING_CELLS, _SHADING_CELLS))
    centres = (np.arange(_SHADING_CELLS) + 0.5) / _SHADING_CELLS
    for parameters in _gain_maps(opcodes):
        header = _GAIN_MAP_HEADER.unpack_from(parameters)
        top, left, _, _, plane, planes, row_pitch, column_pitch = header[:8]
        counts, spacings, origins = header[8:10], header[10:12], header[12:14]
        nodes = np.frombuffer(parameters, ">f4", offset=_GAIN_MAP_HEADER.size)
        nodes = nodes.reshape(*counts, header[14]).transpose(2, 0, 1)
        down, across = (
            linear_weights((np.clip((centres - at) / (step or 1), 0, n - 1) + 0.5) / n, n)
            for n, step, at in zip(counts, spacings, origins, strict=True)
        )
        rows, columns = (
            slice(top % row_pitch, 2, row_pitch),
            slice(left % column_pitch, 2, column_pitch),
        )
        sites[rows, columns, plane : plane + planes] *= down @ nodes @ across.T
    if (sites == 1).all():
        return None
    gains = sites[0, 0]
    if pattern:
        mosaic, letters = sites[:, :, 0].reshape(4, *gains.shape[1:]), np.array(list(pattern))
        gains = np.stack([mosaic[letters == letter].mean(axis=0) for letter in "RGB"])
    return Shading(np.array([D65_KELVIN]), gains[None])


def _gain_maps(opcodes: bytes) -> Iterator[bytes]:
    position = 4
    while position < len(opcodes):
        kind, _, _, length = _OPCODE_HEADER.unpack_from(opcodes, position)
        position += _OPCODE_HEADER.size + length
        if kind == _GAIN_MAP:
            yield opcodes[position - length : position]
