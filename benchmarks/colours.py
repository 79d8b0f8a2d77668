"""Whether real colours survive: charts, and pictures that are already right.

    python benchmarks/colours.py DATA

Chroma is CIELAB's on the 18 coloured patches, over that under one balance on the chart's own greys
with the same sensor profile. The greys' error is their mean angle from neutral, in sRGB codes as
the paper measures angles, and in linear light.
"""

import sys
from pathlib import Path

import numpy as np

import wbedge
from wbedge.calibration.chart_finder import find_chart, sample_points
from wbedge.calibration.chart_fit import GREYS
from wbedge.calibration.shots import Shot, linear_picture
from wbedge.files.pictures import read_codes
from wbedge.files.stills import InputOptions, StillSource
from wbedge.imaging.colour import decode_srgb, encode_srgb
from wbedge.imaging.metrics import angle_deg, delta_e_2000, linear_to_lab

DUMP = {"size": (2592, 1536), "format": "SGRBG8", "black": 12.5}


def measure_chart(path, **layout):
    still = StillSource(path).read(InputOptions(**layout))
    linear = linear_picture(Shot(path.name, still), still.sensor, 5000)
    chart = find_chart(linear.rgb, linear.shading)
    columns, rows = np.moveaxis(sample_points(chart.corners * linear.binning, 16).astype(int), 2, 0)
    ours = decode_srgb(wbedge.correct_file(path, **layout).picture[rows, columns] / 255).mean(
        axis=1
    )
    white = chart.patches[GREYS].sum(axis=0)
    matrix = still.sensor.matrix_at(still.sensor.kelvin_of(1 / white[0], 1 / white[2]))
    balanced = np.maximum(chart.patches / white @ matrix.T, 0)
    balanced *= ours[GREYS].mean() / balanced[GREYS].mean()
    kept = np.divide(*(np.hypot(*linear_to_lab(patches[:18])[1:]) for patches in (ours, balanced)))
    coded, lin = (angle_deg(g, np.ones(3)).mean() for g in (encode_srgb(ours[GREYS]), ours[GREYS]))
    print(
        f"{path.stem}, profile {still.sensor.name}: chroma kept {kept.mean():.2f}, worst "
        f"{kept.min():.2f}; greys {coded:.1f} degrees, {lin:.1f} linear"
    )


data = Path(sys.argv[1])
measure_chart(data / "raw-files/canon_g2_chart.crw")
for dump in sorted(data.glob("bayer-dumps/*door*.raw")):
    measure_chart(dump, **DUMP)
changes = [
    delta_e_2000(wbedge.correct_file(path).picture[..., :3] / 255, read_codes(path) / 255).mean()
    for path in sorted(data.glob("preset-scenes/*/*_G_AS.*"))
]
print(f"{len(changes)} truths change by dE2000 {np.mean(changes):.2f}, at most {max(changes):.2f}")
