"""Putting what was measured into a sensor profile."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wbedge.calibration.flats import measure_flat
from wbedge.calibration.shots import Shot
from wbedge.errors import InputError
from wbedge.imaging.arrays import Doubles, Integers
from wbedge.imaging.colour import interpolate_in_mired
from wbedge.imaging.frame_format import FrameFormat
from wbedge.imaging.lens import SensorFlaws, Shading
from wbedge.imaging.sensor import TABLE_KELVINS, SensorProfile

_SAME_LIGHT_MIRED = 15


class Light(NamedTuple):
    name: str
    kelvin: float | None
    white: Doubles
    matrix: Doubles


def with_hot_pixels(sensor: SensorProfile, places: Integers, format: FrameFormat) -> SensorProfile:
    flaws = replace(_flaws_for(sensor, format), hot_pixels=places)
    return replace(sensor, flaws=flaws if flaws.shading or len(places) else None)


def with_flats(sensor: SensorProfile, shots: Sequence[Shot]) -> tuple[SensorProfile, float]:
    """The profile, and its largest gain."""
    gains, whites = zip(*map(measure_flat, shots), strict=True)
    kelvins = [
        shot.kelvin or _kelvin_of(white, sensor) for shot, white in zip(shots, whites, strict=True)
    ]
    shading = Shading(*_merged(kelvins, gains))
    flaws = replace(_flaws_for(sensor, shots[0].still.format), shading=shading)
    return replace(sensor, flaws=flaws), float(shading.gains.max())


def with_lights(
    sensor: SensorProfile, lights: Sequence[Light]
) -> tuple[SensorProfile, list[float]]:
    """The profile, and each light's temperature, which is read off the curve where not given.

    `sensor`'s curve of whites is bent to pass through the measured ones.
    """
    known = [(light.kelvin, light.white) for light in lights if light.kelvin]
    guide = _through(sensor, *zip(*known, strict=True)) if known else sensor
    kelvins = [light.kelvin or _kelvin_of(light.white, guide) for light in lights]
    bent = _through(sensor, kelvins, [light.white for light in lights])
    if (np.diff(bent.neutrals[:, 2] / bent.neutrals[:, 0]) <= 0).any():
        raise InputError(
            f"the lights of {', '.join(light.name for light in lights)} do not grow bluer as their "
            "temperatures rise; check each FILE:KELVIN"
        )
    at, matrices = _merged(kelvins, [light.matrix for light in lights])
    table = np.array([interpolate_in_mired(kelvin, at, matrices) for kelvin in bent.kelvins])
    return replace(bent, matrices=table, is_guess=False), kelvins


def _through(
    sensor: SensorProfile, kelvins: Sequence[float], whites: Sequence[Doubles]
) -> SensorProfile:
    offsets = [
        np.log(white / sensor.neutral_at(k)) for k, white in zip(kelvins, whites, strict=True)
    ]
    at, merged = _merged(kelvins, offsets)
    table = np.union1d(TABLE_KELVINS, at)
    neutrals = [sensor.neutral_at(k) * np.exp(interpolate_in_mired(k, at, merged)) for k in table]
    matrices = [sensor.matrix_at(kelvin) for kelvin in table]
    return replace(sensor, kelvins=table, neutrals=np.array(neutrals), matrices=np.array(matrices))


def _merged(kelvins: Sequence[float], values: Sequence[Doubles]) -> tuple[Doubles, Doubles]:
    """In rising order, with shots under nearly the same light averaged."""
    groups: dict[float, list[Doubles]] = defaultdict(list)
    for kelvin, value in sorted(zip(kelvins, values, strict=True), key=lambda pair: pair[0]):
        near = (known for known in groups if 1e6 / known - 1e6 / kelvin < _SAME_LIGHT_MIRED)
        groups[next(near, round(kelvin))].append(value)
    return np.array(list(groups), np.float64), np.array(
        [np.mean(g, axis=0) for g in groups.values()]
    )


def _kelvin_of(white: Doubles, sensor: SensorProfile) -> float:
    return sensor.kelvin_of(1 / white[0], 1 / white[2])


def _flaws_for(sensor: SensorProfile, format: FrameFormat) -> SensorFlaws:
    size, pattern = (format.width, format.height), format.pattern if format.is_bayer else None
    flaws = sensor.flaws or SensorFlaws(size)
    if flaws.size not in (None, size) or format.readout.crop or format.readout.flip:
        raise InputError(
            "darks and flats must show the whole sensor, unbinned and unmirrored; reshoot them at "
            "its full size"
        )
    return replace(flaws, size=size, pattern=pattern)
