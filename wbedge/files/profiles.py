"""Our sensor profile: readable, versioned JSON."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.errors import InputError
from wbedge.files.inputs import JSON_FAULTS, finite_numbers
from wbedge.files.outputs import atomic_path
from wbedge.imaging.frame_format import BAYER_ORDERS, check_size
from wbedge.imaging.lens import MOST_HOT_PIXELS, SensorFlaws, Shading
from wbedge.imaging.sensor import Levels, SensorProfile

FORMAT = "wbedge-sensor"
FORMAT_VERSION = 1
_DIGITS = 6
_INNERMOST_LIST = re.compile(r"\[\n[-+.,\de\s]*\]")


def write_sensor(
    path: str | os.PathLike[str], sensor: SensorProfile, record: Mapping[str, object] | None = None
) -> None:
    """`record` says how it was made, for people."""
    content: dict[str, Any] = {"format": FORMAT, "version": FORMAT_VERSION, "name": sensor.name}
    content |= {"made_from": record or {}, "white_is_guess": sensor.is_guess}
    if levels := sensor.levels:
        content["levels"] = {"black": _listed(levels.black), "white": float(levels.white)}
    content["lights"] = [
        {"kelvin": float(kelvin), "white": _listed(white), "matrix": _listed(matrix)}
        for kelvin, white, matrix in zip(
            sensor.kelvins, sensor.neutrals, sensor.matrices, strict=True
        )
    ]
    if flaws := sensor.flaws:
        content |= {"size": flaws.size, "pattern": flaws.pattern}
    if flaws and flaws.hot_pixels is not None:
        content["hot_pixels"] = flaws.hot_pixels.tolist()
    if flaws and (shading := flaws.shading):
        content["shading"] = [
            {"kelvin": float(kelvin), "gains": _listed(gains, 4)}
            for kelvin, gains in zip(shading.kelvins, shading.gains, strict=True)
        ]
    text = json.dumps(content, indent=2, allow_nan=False)
    text = _INNERMOST_LIST.sub(lambda numbers: json.dumps(json.loads(numbers[0])), text)
    with atomic_path(Path(path)) as temporary:
        temporary.write_text(text + "\n", "utf-8")


def parse_profile(content: Any, name: str) -> SensorProfile:
    try:
        if (version := content["version"]) <= FORMAT_VERSION:
            kelvins, whites, matrices = _by_kelvin(content["lights"], "white", "matrix")
            whites = whites.reshape(len(kelvins), 3) / whites.reshape(-1, 3)[:, 1:2].clip(1e-9)
            return SensorProfile(
                name,
                kelvins,
                whites,
                matrices.reshape(len(kelvins), 3, 3),
                content.get("levels") and _levels(content["levels"]),
                content.get("white_is_guess") is True,
                _flaws(content),
            )
    except JSON_FAULTS as cause:
        reason = f"it lacks {cause}" if isinstance(cause, KeyError) else cause
        raise InputError(
            f"{name} is not a whole sensor profile ({reason}); correct it, or make it again with "
            "`wbedge calibrate`"
        ) from cause
    raise InputError(
        f"{name} is in profile format {version} and this wbedge reads up to {FORMAT_VERSION}; "
        "upgrade wbedge"
    )


def _listed(array: Any, digits: int = _DIGITS) -> Any:
    return np.round(np.asarray(array, np.float64), digits).tolist()


def _by_kelvin(entries: Any, *keys: str) -> list[np.ndarray]:
    ordered = sorted(entries, key=lambda entry: entry["kelvin"])
    return [finite_numbers([entry[key] for entry in ordered]) for key in ("kelvin", *keys)]


def _levels(levels: Any) -> Levels:
    red, green_red, green_blue, blue = np.broadcast_to(finite_numbers(levels["black"]), 4).tolist()
    return Levels((red, green_red, green_blue, blue), finite_numbers(levels["white"]).item())


def _flaws(content: Any) -> SensorFlaws | None:
    shading = Shading(*_by_kelvin(content["shading"], "gains")) if content.get("shading") else None
    hot_pixels, size, pattern = (content.get(key) for key in ("hot_pixels", "size", "pattern"))
    if not shading and not hot_pixels:
        return None
    if size is not None or hot_pixels:
        width, height = map(int, finite_numbers(size))
        check_size(width, height, smallest=4)
        size = width, height
    if pattern not in (None, *BAYER_ORDERS):
        raise ValueError(f"pattern must be one of {', '.join(BAYER_ORDERS)}")
    if not hot_pixels:
        return SensorFlaws(size, shading, None, pattern)
    places = finite_numbers(hot_pixels).reshape(len(hot_pixels), 2).astype(np.int32)
    if len(places) > MOST_HOT_PIXELS or (places < 0).any() or (places >= size).any():
        raise ValueError(f"hot_pixels must lie on the sensor, at most {MOST_HOT_PIXELS} of them")
    return SensorFlaws(size, shading, places, pattern)
