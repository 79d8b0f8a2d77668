"""Finding a 24-patch ColorChecker with OpenCV, and reading its patches."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from wbedge.calibration.chart_fit import linear_misfit
from wbedge.imaging.arrays import Bytes, Doubles, Floats
from wbedge.imaging.colour import encode_srgb
from wbedge.imaging.kernels.pixel import CLIP_LEVEL
from wbedge.imaging.sensor import DAYLIGHT_KELVIN, generic_sensor

COLUMNS, ROWS = 6, 4
_GRID = np.array([(0, 0), (COLUMNS, 0), (COLUMNS, ROWS), (0, ROWS)], np.float32)
_SAMPLED_HALF_SIDE = 0.18
"""Of a patch's pitch: small enough to stay inside it when the corners are a little off."""
_SAMPLES_A_SIDE = 24
_SEARCH_SIDE = 1400
_LARGEST_MISFIT = 0.55
"""A chart in very uneven light has about 0.3, and one read the wrong way round 0.7 or more."""


class Chart(NamedTuple):
    corners: Floats
    """4 x 2, from dark skin's to bluish green's, black's and white's."""
    patches: Doubles
    """24 x 3 linear camera RGB."""
    clipped: np.ndarray
    """24: whether part of the patch is."""
    misfit: float


def find_chart(rgb: Floats, shading: Floats) -> Chart | None:
    """Each view is tried until one shows a grid whose colours a matrix can explain."""
    for view, to_frame in _views(rgb * shading):
        detector = cv2.mcc.CCheckerDetector.create()
        try:
            found = detector.getListColorChecker() if detector.process(view, 3) else []
        except cv2.error:  # It fails inside on some pictures that hold no chart.
            continue
        charts = [
            read_chart(rgb, shading, box.getBox() * to_frame[0] + to_frame[1]) for box in found
        ]
        best = min(charts, key=lambda chart: chart.misfit, default=None)
        if best and best.misfit < _LARGEST_MISFIT:
            return best
    return None


def read_chart(rgb: Floats, shading: Floats, corners: Floats) -> Chart:
    """`corners` may come in any order, and the chart may be turned or mirrored."""
    around = corners[np.argsort(np.arctan2(*(corners - corners.mean(axis=0)).T[::-1]))]
    shaded = rgb * shading
    charts = []
    for order in (np.roll(around, turn, 0)[::way] for turn in range(4) for way in (1, -1)):
        columns, rows = np.moveaxis(sample_points(order, _SAMPLES_A_SIDE).astype(int), -1, 0)
        where = rows.clip(0, len(rgb) - 1), columns.clip(0, rgb.shape[1] - 1)
        # The middle half of the values: no dust or glint, and finer than a median of few bits.
        quarter = _SAMPLES_A_SIDE**2 // 4
        patches = np.sort(shaded[where], axis=1)[:, quarter:-quarter].mean(axis=1, dtype=np.float64)
        clipped = (rgb[where].max(axis=2) >= CLIP_LEVEL).mean(axis=1) > 0.1
        charts.append(Chart(order.astype(np.float32), patches, clipped, linear_misfit(patches)))
    return min(charts, key=lambda chart: chart.misfit)


def sample_points(corners: Floats, side: int) -> Floats:
    """24 x `side`² x 2 points in the middle of each patch."""
    offsets = np.linspace(-_SAMPLED_HALF_SIDE, _SAMPLED_HALF_SIDE, side)
    within = np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(1, -1, 2)
    centres = np.stack(np.meshgrid(range(COLUMNS), range(ROWS)), axis=-1).reshape(-1, 1, 2) + 0.5
    to_picture = cv2.getPerspectiveTransform(_GRID, np.ascontiguousarray(corners, np.float32))
    return np.asarray(cv2.perspectiveTransform((centres + within).astype(np.float32), to_picture))


def _views(rgb: Floats) -> Iterator[tuple[Bytes, Doubles]]:
    """BGR pictures, each with the scale and offset that take its points back to the frame.

    The whole frame comes first, then its mirror image, then parts in which a small chart is larger.
    """
    height, width, _ = rgb.shape
    parts = [(0, 0, 1), *((down, across, 2) for down in range(3) for across in range(3))]
    for down, across, zoom in parts:
        top, left = down * height // 4, across * width // 4
        part = rgb[top : top + height // zoom + 1, left : left + width // zoom + 1]
        scale = min(_SEARCH_SIDE / max(part.shape), 2)
        part = cv2.resize(part, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        view = _roughly_developed(part)
        yield view, np.array([(1 / scale, 1 / scale), (left, top)])
        if zoom == 1:
            yield view[:, ::-1].copy(), np.array([(-1 / scale, 1 / scale), (width - 1, 0)])


def _roughly_developed(rgb: Floats) -> Bytes:
    """Balanced on its brighter parts, which a coloured background sways less than the mean."""
    sample = np.minimum(rgb[::4, ::4].reshape(-1, 3), 1)
    light = (sample**3).mean(axis=0) ** (1 / 3) + 1e-6
    brightest = np.quantile(sample / light, 0.95) + 1e-6
    srgb = rgb / (light * brightest * 1.3) @ generic_sensor().matrix_at(DAYLIGHT_KELVIN).T
    return (255 * encode_srgb(srgb[..., ::-1])).astype(np.uint8)
