"""From a shot of a chart to one light's fit, or to what must be reshot."""

from dataclasses import dataclass

import numpy as np

from wbedge.calibration import chart_finder, chart_fit
from wbedge.calibration.chart_finder import Chart
from wbedge.calibration.chart_fit import ChartFit
from wbedge.calibration.shots import Linear, Shot, linear_picture
from wbedge.errors import InputError
from wbedge.imaging.arrays import Floats
from wbedge.imaging.frame_pass import MIDDLING_KELVIN
from wbedge.imaging.sensor import SensorProfile

_WHITE = 18
_DIMMEST_WHITE = 0.025
_LARGEST_COLOUR_SLOPE = 0.2


@dataclass(frozen=True, eq=False)
class MeasuredChart:
    shot: Shot
    picture: Linear
    chart: Chart
    fit: ChartFit

    @property
    def corners(self) -> list[list[int]]:
        """In the pixels of the full, upright picture."""
        corners: list[list[int]] = (
            (self.chart.corners * self.picture.binning).round().astype(int).tolist()
        )
        return corners


def measure_chart(shot: Shot, sensor: SensorProfile, corners: Floats | None) -> MeasuredChart:
    """`sensor` supplies any shading."""
    picture = linear_picture(shot, sensor, shot.kelvin or MIDDLING_KELVIN)
    chart = _locate(shot.name, picture, corners)
    is_used = ~chart.clipped
    if (count := int(chart.clipped.sum())) > chart.clipped[_WHITE]:
        raise InputError(
            f"the chart in {shot.name} was found, but {count} of its patches are clipped; reshoot "
            "it darker, with white below 90% of full scale"
        )
    if (white := chart.patches[_WHITE, 1]) < _DIMMEST_WHITE or (
        chart.patches[chart_fit.GREYS] <= 0
    ).any():
        raise InputError(
            f"the chart in {shot.name} was found, but is too dark: its white is at {white:.1%} of "
            "full scale. Reshoot it brighter, and check --black"
        )
    if (slope := chart_fit.colour_slope(chart.patches, is_used)) > _LARGEST_COLOUR_SLOPE:
        raise InputError(
            f"the chart in {shot.name} was found, but lies in light of two colours: it changes by "
            f"{np.expm1(slope):.0%} across it. Reshoot it under one kind of light"
        )
    return MeasuredChart(shot, picture, chart, chart_fit.fit_chart(chart.patches, is_used))


def _locate(name: str, picture: Linear, corners: Floats | None) -> Chart:
    if corners is None:
        if chart := chart_finder.find_chart(picture.rgb, picture.shading):
            return chart
        raise InputError(
            f"no 24-patch ColorChecker was found in {name}. Reshoot it larger, in focus, in one "
            "light and neither clipped nor dark, or give its --corners"
        )
    corners = np.asarray(corners / picture.binning, np.float32)
    if (corners > np.add(picture.rgb.shape[1::-1], 1)).any() or np.linalg.matrix_rank(
        corners - corners[0]
    ) < 2:
        raise InputError(f"--corners must be four distinct points inside {name}")
    return chart_finder.read_chart(picture.rgb, picture.shading, corners)
