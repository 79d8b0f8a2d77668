"""The picture that shows what a calibration found and how well it fits."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wbedge.calibration.chart_finder import COLUMNS, ROWS, sample_points
from wbedge.calibration.chart_fit import reference
from wbedge.calibration.charts import MeasuredChart
from wbedge.imaging.arrays import Bytes, Doubles
from wbedge.imaging.colour import encode_srgb

_PATCH = 110
_PANEL = (COLUMNS * _PATCH, ROWS * _PATCH)
_HEADING = 56


def draw_charts(charts: Sequence[MeasuredChart]) -> Bytes:
    row_height = _PANEL[1] + _HEADING
    sheet = Image.new("RGB", (2 * _PANEL[0] + 10, row_height * len(charts)), "#333")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    for row, measured in enumerate(charts):
        top, fit = row * row_height, measured.fit
        heading = (
            f"{ascii(measured.shot.name)[1:-1]}: mean dE2000 {np.nanmean(fit.errors):.2f} fitted, "
            f"{np.nanmean(fit.left_out_errors):.2f} leaving each patch out\n"
            "Each patch: measured on the left, reference on the right; its fitted / left-out error"
        )
        draw.text((6, top + 6), heading, font=font)
        sheet.paste(_found(measured), (0, top + _HEADING))
        for patch, pair in enumerate(zip(fit.measured, reference(fit.edition), strict=True)):
            down, across = divmod(patch, COLUMNS)
            x, y = _PANEL[0] + 10 + across * _PATCH, top + _HEADING + down * _PATCH
            for half, colour in enumerate(pair):
                box = x + 52 * half, y, x + 52 * half + 52, y + 82
                draw.rectangle(box, tuple(_codes(colour).tolist()))
            errors = f"{fit.errors[patch]:.1f} / {fit.left_out_errors[patch]:.1f}"
            draw.text(
                (x, y + 85), "clipped" if measured.chart.clipped[patch] else errors, font=font
            )
    return np.asarray(sheet)


def _found(measured: MeasuredChart) -> Image.Image:
    """The chart under its own fit, with the squares that were read."""
    chart, fit, picture = measured.chart, measured.fit, measured.picture
    margin = 0.15 * np.ptp(chart.corners, axis=0)
    low = np.maximum(chart.corners.min(axis=0) - margin, 0).astype(int)
    high = (chart.corners.max(axis=0) + margin).astype(int) + 1
    part = (picture.rgb * picture.shading)[low[1] : high[1], low[0] : high[0]]
    white = fit.white * chart.patches[19, 1] / reference(fit.edition)[19, 1]
    image = Image.fromarray(_codes(part / white @ fit.matrix.T))
    scale = min(np.divide(_PANEL, image.size))
    image = image.resize((round(image.width * scale), round(image.height * scale)))
    draw = ImageDraw.Draw(image)
    for square in (sample_points(chart.corners, 2) - low) * scale:
        draw.polygon(square[[0, 1, 3, 2]].ravel().tolist(), outline="magenta", width=2)
    return image


def _codes(linear: Doubles) -> Bytes:
    return np.round(255 * encode_srgb(linear)).astype(np.uint8)
