"""Making small data sets in each layout that `train` and `evaluate` read."""

import json
from pathlib import Path

import numpy as np
from frames import D65_MATRIX, lit, reflectances
from PIL import Image

from wbedge.imaging.colour import encode_srgb
from wbedge.imaging.presets import PRESET_KELVINS
from wbedge.imaging.sensor import generic_sensor

LAYOUTS = {
    "paper": ("data/inputs/{}_12_{}_CS.png", "data/targets/{}_12_G_AS_96.png"),
    "rendered": ("data/{}_{}_CS.png", "data/{}_G_AS.png"),
    "cube": ("data/inputs/{}_{}.JPG", "data/truths/{}.JPG"),
}


def write_scenes(path, count=24, **changes):
    kelvins = np.linspace(2800, 7500, count)
    scenes = [lit(reflectances(64, 64, seed), kelvin) for seed, kelvin in enumerate(kelvins)]
    arrays = {
        "sqrt_rgb": np.round(255 * np.sqrt(scenes)).astype(np.uint8),
        "illuminant": [generic_sensor().neutral_at(kelvin) for kelvin in kelvins],
        "xyz_to_camera_a": D65_MATRIX,
        "xyz_to_camera_d65": D65_MATRIX,
    }
    np.savez(path, **(arrays | changes))


def write_pairs(layout="rendered", names=("Place1", "Place10", "Place2")):
    """Each has a black 12 x 8 chart in its top left corner."""
    sensor = generic_sensor()
    preset_pattern, truth_pattern = LAYOUTS[layout]

    def save(path, balanced):
        picture = np.round(255 * encode_srgb(balanced @ sensor.matrix_at(5500).T)).astype(np.uint8)
        picture[:8, :12] = 0
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(path, quality=98)

    for seed, name in enumerate(names):
        scene = reflectances(48, 32, seed)
        save(truth_pattern.format(name), scene)
        for letter, kelvin in PRESET_KELVINS.items():
            save(
                preset_pattern.format(name, letter),
                lit(scene, 6500, 3000) / sensor.neutral_at(kelvin),
            )
    if layout == "paper":
        split = {"two_illum_train": names[:1], "two_illum_val": names[1:2], "all_test": names[2:]}
        Path("data/split.json").write_text(json.dumps(split))
