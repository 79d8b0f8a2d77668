"""Scene files for other sensors, under LED, fluorescent, filament and day light.

    python scripts/simulate_cameras.py FOLDER SPECTRAL DATA/scenes/intel-tau-*.npz

SPECTRAL is rawtoaces-data's folder of camera sensitivities and reflectances. A real scene's
colours reach the new sensor by the matrix that best maps those reflectances under the new lamp.
"""

import argparse
import json
from pathlib import Path

import colour
import numpy as np

from wbedge.files.scenes import held_out, read_scene_file
from wbedge.imaging.colour import XYZ_TO_SRGB
from wbedge.imaging.sensor import DAYLIGHT_KELVIN

SHAPE = colour.SpectralShape(380, 780, 5)
SCENES_PER_CAMERA = 24


def read_spectra(path):
    """Wavelengths down, channels across."""
    table = json.loads(path.read_bytes())["spectral_data"]["data"]["main"]
    return np.array([table[str(round(wavelength))] for wavelength in SHAPE.wavelengths])


def standard(name):
    return colour.SDS_ILLUMINANTS[name].copy().align(SHAPE).values


def lamp_families():
    names = list(colour.SDS_ILLUMINANTS)
    return [
        [standard(name) for name in names if name.startswith("LED-")],
        [standard(name) for name in names if name.startswith("FL")],
        [colour.sd_blackbody(kelvin, SHAPE).values for kelvin in range(2300, 3500, 200)],
        [standard(name) for name in ("D50", "D55", "D65", "D75")],
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("spectral", type=Path)
    parser.add_argument("scenes", nargs="+", type=Path)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    cameras = map(read_scene_file, arguments.scenes)
    sources = [camera.subset(~held_out(len(camera))) for camera in cameras]
    surfaces = read_spectra(arguments.spectral / "training/training_spectral.json").T
    observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"].copy().align(SHAPE).values
    families = lamp_families()

    def responses(sensitivities, lamp):
        """To each surface, with white last and its green 1."""
        seen = np.vstack([surfaces, np.ones(len(lamp))]) * lamp @ sensitivities
        return seen / seen[-1, 1]

    def fit(source, target):
        weights = np.append(np.ones(len(surfaces)), 1000)[:, None]
        return np.linalg.lstsq(weights * source, weights * target, rcond=None)[0].T

    srgb = responses(observer, standard("D65")) @ XYZ_TO_SRGB.T
    for path in sorted(arguments.spectral.glob("camera/*.json")):
        camera = read_spectra(path)
        pictures, lights = [], []
        for _ in range(SCENES_PER_CAMERA):
            family = families[rng.choice(4, p=(0.35, 0.3, 0.1, 0.25))]
            seen = responses(camera, family[rng.integers(len(family))])
            source = sources[rng.integers(len(sources))]
            matrix = fit(srgb, seen) @ source.sensor.matrix_at(DAYLIGHT_KELVIN)
            picture = np.maximum(source.balanced(rng.integers(len(source))) @ matrix.T, 0)
            pictures.append(np.round(255 * np.sqrt(picture / (picture.max() + 1e-9))))
            lights.append(seen[-1])
        matrices = {
            f"xyz_to_camera_{name.lower()}": fit(
                responses(observer, standard(name)), responses(camera, standard(name))
            )
            for name in ("A", "D65")
        }
        name = f"simulated-{path.stem.removesuffix('_380_780_5')}.npz"
        np.savez(
            arguments.output / name, sqrt_rgb=np.uint8(pictures), illuminant=lights, **matrices
        )


if __name__ == "__main__":
    main()
