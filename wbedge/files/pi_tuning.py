"""Raspberry Pi's tuning files: black level, colour curve and colour matrices."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.errors import InputError
from wbedge.files.inputs import read_json
from wbedge.imaging.arrays import Doubles
from wbedge.imaging.sensor import TABLE_KELVINS, Levels, SensorProfile, generic_sensor

_FULL_SCALE = 65535


def read_pi_tuning(path: Path) -> SensorProfile:
    return parse_pi_tuning(read_json(path), path.name)


def parse_pi_tuning(tuning: Any, name: str) -> SensorProfile:
    try:
        # Version 1 is one object; version 2 lists objects of one key each.
        blocks = tuning.get("algorithms", [tuning])
        algorithms = {key: value for block in blocks for key, value in block.items()}
        levels = _levels(algorithms["rpi.black_level"])
        if "rpi.ccm" not in algorithms:
            raise InputError(
                f"{name} has no colour matrix, so it is for a monochrome sensor; wbedge needs red, "
                "green and blue"
            )
        matrices = _matrices(algorithms["rpi.ccm"]["ccms"])
        # Without an infrared filter white has no fixed curve, and NoIR tunings give none.
        curve = algorithms.get("rpi.awb", {}).get("ct_curve")
        if curve is None:
            return replace(generic_sensor(), name=name, matrices=matrices, levels=levels)
        neutrals = _neutrals(np.reshape(_numbers(curve), (-1, 3)))
        return SensorProfile(name, TABLE_KELVINS, neutrals, matrices, levels)
    except InputError:
        raise
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as cause:
        raise InputError(
            f"{name} is not a whole Raspberry Pi tuning file ({cause!r}); give one from "
            "/usr/share/libcamera/ipa/rpi"
        ) from cause


def _numbers(values: Any) -> Doubles:
    array = np.array(values, np.float64)
    if not array.size or not (np.abs(array) < 1e6).all():
        raise ValueError("a value is missing, too large or not a number")
    return array


def _levels(block: Mapping[str, Any]) -> Levels:
    common = block.get("black_level", 4096)
    red, green, blue = _numbers([block.get(f"black_level_{c}", common) for c in "rgb"]).tolist()
    if not all(0 <= level < _FULL_SCALE for level in (red, green, blue)):
        raise ValueError("its black level is outside 16 bits")
    return Levels((red, green, green, blue), _FULL_SCALE)


def _neutrals(curve: Doubles) -> Doubles:
    """Linear in kelvin, as libcamera has it. Past its ends the curve bends like the generic
    sensor's, because the presets need distinct whites there."""
    kelvins, reds, blues = curve.T
    if (curve <= 0).any() or (np.diff(kelvins) <= 0).any():
        raise ValueError("ct_curve must be positive, with rising temperatures")
    generic = generic_sensor()
    within = np.clip(TABLE_KELVINS, kelvins[0], kelvins[-1])
    measured = [[np.interp(k, kelvins, reds), 1, np.interp(k, kelvins, blues)] for k in within]
    return np.asarray(measured * generic.neutrals / [generic.neutral_at(k) for k in within])


def _matrices(entries: Any) -> Doubles:
    kelvins = _numbers([entry["ct"] for entry in entries])
    table = _numbers([entry["ccm"] for entry in entries]).reshape(len(kelvins), 9)
    if (np.diff(kelvins) < 0).any():
        raise ValueError("ccms must have rising temperatures")
    columns = [np.interp(TABLE_KELVINS, kelvins, column) for column in table.T]
    matrices = np.transpose(columns).reshape(-1, 3, 3)
    sums = matrices.sum(axis=2, keepdims=True)
    if (np.abs(sums - 1) > 0.5).any() or (np.linalg.det(matrices) < 1e-3).any():
        raise ValueError("a colour matrix does not keep white white")
    return np.asarray(matrices / sums)
