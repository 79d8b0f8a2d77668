"""The part of `wbedge calibrate` that measures charts, and needs its extra."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wbedge.calibration.chart_picture import draw_charts
from wbedge.calibration.charts import MeasuredChart, measure_chart
from wbedge.calibration.profile_parts import Light, with_lights
from wbedge.calibration.shots import Shot
from wbedge.cli import console
from wbedge.errors import InputError
from wbedge.files.pictures import write_pictures
from wbedge.imaging.arrays import Floats
from wbedge.imaging.sensor import SensorProfile


def fit_charts(
    sensor: SensorProfile,
    shots: Sequence[Shot],
    corners: Sequence[str] | None,
    max_delta_e: float,
    picture: Path,
) -> tuple[SensorProfile, dict[str, Any]]:
    """The profile with the charts' colour, and the figures."""
    if corners and len(corners) != len(shots):
        raise InputError("give --corners once for each chart, in order; `auto` finds that one")
    places = [_parse_corners(text) for text in corners or ["auto"] * len(shots)]
    charts = [measure_chart(shot, sensor, at) for shot, at in zip(shots, places, strict=True)]
    for chart in charts:
        if not (error := np.nanmean(chart.fit.errors)) <= max_delta_e:
            # An earlier profile's picture must stay with it.
            write_pictures({(shown := picture.with_suffix(".refused.png")): draw_charts([chart])})
            raise InputError(
                f"the chart in {chart.shot.name} was found, but fits poorly: mean dE2000 "
                f"{error:.1f}, over {max_delta_e:g}. See {shown}; check the black level, --corners "
                "and glare, or accept it with --max-delta-e"
            )
    lights = [Light(c.shot.name, c.shot.kelvin, c.fit.white, c.fit.matrix) for c in charts]
    profile, kelvins = with_lights(sensor, lights)
    each = [_report(chart, kelvin) for chart, kelvin in zip(charts, kelvins, strict=True)]
    write_pictures({picture: draw_charts(charts)})
    console.say(f"wrote {picture}")
    means = ("delta_e_mean", "delta_e_left_out_mean")
    figures = {name: float(np.mean([chart[name] for chart in each])) for name in means}
    return profile, {**figures, "charts": each}


def _report(chart: MeasuredChart, kelvin: float) -> dict[str, Any]:
    fit, shot = chart.fit, chart.shot
    fitted, left_out = float(np.nanmean(fit.errors)), float(np.nanmean(fit.left_out_errors))
    console.say(
        f"{shot.name}: chart found under {'' if shot.kelvin else 'about '}{kelvin:.0f} K; mean "
        f"dE2000 {fitted:.2f} fitted, {left_out:.2f} leaving each patch out"
    )
    if chart.chart.clipped.any():
        console.note("its white patch is clipped, and was left out")
    return {
        "file": Path(shot.name).name,
        "kelvin": round(kelvin),
        "kelvin_was_given": bool(shot.kelvin),
        "corners": chart.corners,
        "edition": fit.edition,
        "light_unevenness": fit.unevenness,
        "delta_e_mean": fitted,
        "delta_e_left_out_mean": left_out,
        "delta_e": [None if np.isnan(error) else round(error, 2) for error in fit.errors.tolist()],
    }


def _parse_corners(text: str) -> Floats | None:
    if text == "auto":
        return None
    numbers = re.findall(r"[0-9]{1,6}(?:\.[0-9]+)?", text)
    if len(numbers) != 8 or "-" in text:
        raise InputError(f"--corners is four points as X,Y,X,Y,X,Y,X,Y, not {text!r}")
    return np.array(numbers, np.float32).reshape(4, 2)
