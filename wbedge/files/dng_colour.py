"""A DNG's colour matrices, which LibRaw does not expose."""

from pathlib import Path
from typing import Any

import numpy as np

from wbedge.errors import InputError, MissingExtraError
from wbedge.imaging.arrays import Doubles
from wbedge.imaging.sensor import D65_KELVIN, ILLUMINANT_A_KELVIN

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


def read_dng_matrices(path: Path) -> dict[float, Doubles]:
    """XYZ to camera RGB by kelvin, with calibration and analog balance; empty for other files."""
    try:
        import tifffile
    except ImportError as cause:
        raise MissingExtraError.for_job(f"reading {path}", "raw", cause) from cause
    with path.open("rb") as file:
        if file.read(4) not in (b"II*\0", b"MM\0*"):
            return {}
    try:
        with tifffile.TiffFile(path) as tiff:
            tags = {tag.name: tag.value for tag in tiff.pages.first.tags}
        analog_balance = _rationals(tags.get("AnalogBalance"), np.ones(3))
        matrices = {}
        for index in (1, 2):
            matrix = _rationals(tags.get(f"ColorMatrix{index}"), np.zeros((3, 3)))
            calibration = _rationals(tags.get(f"CameraCalibration{index}"), np.eye(3))
            kelvin = _KELVINS.get(tags.get(f"CalibrationIlluminant{index}", 0), D65_KELVIN)
            if matrix.any():
                matrices[kelvin] = np.diag(analog_balance) @ calibration @ matrix
    except (ValueError, tifffile.TiffFileError) as cause:
        raise InputError(f"the tags of {path} are damaged ({cause}); copy it again") from cause
    return matrices


def _rationals(pairs: Any, default: Doubles) -> Doubles:
    """tifffile gives numerators and denominators in turn. Other sizes are not for RGB sensors."""
    if pairs is None or np.size(pairs) != 2 * default.size:
        return default
    numerators, denominators = np.reshape(pairs, (-1, 2)).T
    return np.asarray(numerators / np.where(denominators, denominators, 1)).reshape(default.shape)
