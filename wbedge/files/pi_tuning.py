"""Raspberry Pi's tuning files: black level, colour curve, colour matrices and shading."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.errors import InputError
from wbedge.files.inputs import JSON_FAULTS, finite_numbers, read_json
from wbedge.imaging.arrays import Doubles
from wbedge.imaging.lens import SensorFlaws, Shading
from wbedge.imaging.sensor import (
    DAYLIGHT_KELVIN,
    TABLE_KELVINS,
    Levels,
    SensorProfile,
    generic_sensor,
)

_FULL_SCALE = 65535
_TABLE_SHAPES = {16 * 12: (12, 16), 32 * 32: (32, 32)}
_SIZES = {
    "imx219": (3280, 2464),
    "imx296": (1456, 1088),
    "imx477": (4056, 3040),
    "imx500": (4056, 3040),
    "imx708": (4608, 2592),
    "ov5647": (2592, 1944),
}
"""A tuning does not give its sensor's size, but is named after it."""


def read_pi_tuning(path: Path) -> SensorProfile:
    return parse_pi_tuning(read_json(path), path.name)


def parse_pi_tuning(tuning: Any, name: str) -> SensorProfile:
    try:
        # Version 1 is one object; version 2 lists objects of one key each.
        blocks = tuning.get("algorithms", [tuning])
        algorithms = {key: value for block in blocks for key, value in block.items()}
        levels = _levels(algorithms["rpi.black_level"])
        if "rpi.ccm" in algorithms:
            # Without an infrared filter white has no fixed curve, and NoIR tunings give none.
            curve = algorithms.get("rpi.awb", {}).get("ct_curve")
            neutrals = generic_sensor().neutrals if curve is None else _neutrals(curve)
            matrices = _matrices(algorithms["rpi.ccm"]["ccms"])
            size = next((size for model, size in _SIZES.items() if model in name.lower()), None)
            shading = _shading(algorithms.get("rpi.alsc", {}))
            flaws = SensorFlaws(size, shading) if shading else None
            return SensorProfile(
                name, TABLE_KELVINS, neutrals, matrices, levels, curve is None, flaws
            )
    except JSON_FAULTS as cause:
        reason = f"it lacks {cause}" if isinstance(cause, KeyError) else cause
        raise InputError(
            f"{name} is not a whole Raspberry Pi tuning file ({reason}); give one from "
            "/usr/share/libcamera/ipa/rpi"
        ) from cause
    raise InputError(
        f"{name} has no colour matrix, so it is for a monochrome sensor; wbedge needs red, green "
        "and blue"
    )


def _levels(block: Mapping[str, Any]) -> Levels:
    common = block.get("black_level", 4096)
    red, green, blue = finite_numbers(
        [block.get(f"black_level_{c}", common) for c in "rgb"]
    ).tolist()
    return Levels((red, green, green, blue), _FULL_SCALE)


def _neutrals(triples: Any) -> Doubles:
    """Linear in kelvin, as libcamera has it. Past its ends the curve bends like the generic
    sensor's, because the presets need distinct whites there."""
    kelvins, reds, blues = curve = finite_numbers(triples).reshape(-1, 3).T
    if (curve <= 0).any() or (np.diff(kelvins) <= 0).any():
        raise ValueError("ct_curve must be positive, with rising temperatures")
    generic = generic_sensor()
    within = np.clip(TABLE_KELVINS, kelvins[0], kelvins[-1])
    measured = [[np.interp(k, kelvins, reds), 1, np.interp(k, kelvins, blues)] for k in within]
    return np.asarray(measured * generic.neutrals / [generic.neutral_at(k) for k in within])


def _matrices(entries: Any) -> Doubles:
    matrices = _at_kelvins(TABLE_KELVINS, entries, "ccm").reshape(len(TABLE_KELVINS), 3, 3)
    sums = matrices.sum(axis=2, keepdims=True)
    if (np.abs(sums - 1) > 0.5).any():
        raise ValueError("a colour matrix does not keep white white")
    return np.asarray(matrices / sums)


def _shading(block: Mapping[str, Any]) -> Shading | None:
    """The calibrated tables, each colour's scaled to a least gain of 1 as in libcamera."""
    colours = [block.get(f"calibrations_{name}") or [] for name in ("Cr", "Cb")]
    tables = [entry["table"] for entries in colours for entry in entries]
    if not (tables := [*filter(None, [block.get("luminance_lut")]), *tables]):
        return None
    if (shape := _TABLE_SHAPES.get(len(tables[0]))) is None:
        raise ValueError("a shading table must hold 16 x 12 or 32 x 32 values")
    luminance = finite_numbers(block.get("luminance_lut") or np.ones(shape)).reshape(shape)
    luminance = 1 + (luminance - 1) * finite_numbers(block.get("luminance_strength", 1)).item()
    kelvins = np.unique(
        finite_numbers([e["ct"] for es in colours for e in es] or [DAYLIGHT_KELVIN])
    )
    gains = np.tile(luminance, (len(kelvins), 3, 1, 1))
    for channel, entries in zip((0, 2), colours, strict=True):
        if entries:
            table = _at_kelvins(kelvins, entries, "table")
            table /= table.min(axis=1, keepdims=True).clip(1e-9)
            gains[:, channel] *= table.reshape(len(kelvins), *shape)
    return Shading(kelvins, gains)


def _at_kelvins(wanted: Doubles, entries: Any, key: str) -> Doubles:
    kelvins = finite_numbers([entry["ct"] for entry in entries])
    table = finite_numbers([entry[key] for entry in entries]).reshape(len(kelvins), -1)
    if (np.diff(kelvins) < 0).any():
        raise ValueError(f"each {key} must be for a higher temperature than the last")
    return np.transpose([np.interp(wanted, kelvins, column) for column in table.T])
