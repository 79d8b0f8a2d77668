"""How well two simulated chart shots predict other surfaces under a third light.

    python benchmarks/calibration.py SPECTRAL

SPECTRAL is rawtoaces-data's folder of camera sensitivities and 190 reflectances. Each camera is
fitted under illuminants A and D65. The truth is each surface as seen under the third light and
adapted to D65; white is measured there, so that only the matrix is judged.
"""

import json
import sys
from pathlib import Path

import colour
import numpy as np

from wbedge.calibration.chart_fit import fit_chart
from wbedge.calibration.profile_parts import Light, with_lights
from wbedge.imaging.colour import XYZ_TO_SRGB, adapt_to_d65
from wbedge.imaging.metrics import delta_e_2000_of_lab, linear_to_lab
from wbedge.imaging.sensor import generic_sensor

SHAPE = colour.SpectralShape(380, 780, 5)


def read_spectra(path):
    table = json.loads(path.read_bytes())["spectral_data"]["data"]["main"]
    return np.array([table[str(round(wavelength))] for wavelength in SHAPE.wavelengths])


def aligned(spectrum):
    return spectrum.copy().align(SHAPE).values


def seen(surfaces, lamp, sensitivities):
    """The surfaces' responses and white's, with white's green as 1."""
    white = lamp @ sensitivities
    return surfaces * lamp @ sensitivities / white[1], white / white[1]


folder = Path(sys.argv[1])
chart = np.array(
    [aligned(patch) for patch in colour.SDS_COLOURCHECKERS["BabelColor Average"].values()]
)
others = read_spectra(folder / "training/training_spectral.json").T
observer = aligned(colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"])
lamps = {
    name: aligned(colour.SDS_ILLUMINANTS[name])
    for name in ("A", "D65", "D50", "LED-B3", "FL2", "FL11")
}
lamps["4000 K"] = colour.sd_blackbody(4000, SHAPE).values
errors = {name: [] for name in list(lamps)[2:]}
for path in sorted(folder.glob("camera/*.json")):
    camera, lights = read_spectra(path), []
    for name, kelvin in (("A", 2856), ("D65", 6504)):
        fit = fit_chart(seen(chart, lamps[name], camera)[0], np.ones(24, bool), leave_out=False)
        lights.append(Light(name, kelvin, fit.white, fit.matrix))
    sensor, _ = with_lights(generic_sensor(), lights)
    for name, means in errors.items():
        (raw, white), (xyz, white_xyz) = (seen(others, lamps[name], s) for s in (camera, observer))
        ours = raw / white @ sensor.matrix_at(sensor.kelvin_of(*1 / white[::2])).T
        truth = xyz @ (XYZ_TO_SRGB @ adapt_to_d65(white_xyz)).T
        means.append(delta_e_2000_of_lab(linear_to_lab(ours), linear_to_lab(truth)).mean())
for name, means in errors.items():
    print(
        f"{name}: mean dE2000 {np.mean(means):.2f} of {len(means)} cameras, worst {max(means):.2f}"
    )
