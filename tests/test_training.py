import json
import os
from pathlib import Path

import numpy as np
import pytest
from frames import D65_MATRIX, lit, reflectances

from wbedge.api import load_weights
from wbedge.files.scenes import read_scenes
from wbedge.imaging.presets import Preprocessing
from wbedge.imaging.sensor import generic_sensor

pytest.importorskip("torch")

from wbedge.training.samples import SampleMaker

QUICK = ("--batch-size", 4, "--threads", 1)


def write_scenes(path, **changes):
    kelvins = np.linspace(2800, 7500, 24)
    scenes = [lit(reflectances(64, 64, seed), kelvin) for seed, kelvin in enumerate(kelvins)]
    arrays = {
        "sqrt_rgb": np.round(255 * np.sqrt(scenes)).astype(np.uint8),
        "illuminant": [generic_sensor().neutral_at(kelvin) for kelvin in kelvins],
        "xyz_to_camera_a": D65_MATRIX,
        "xyz_to_camera_d65": D65_MATRIX,
    }
    np.savez(path, **(arrays | changes))


def test_training_learns_and_its_weights_run(cli):
    write_scenes("camera.npz")
    errors = []
    for steps in (1, 120):
        cli("train", "camera.npz", *QUICK, "--steps", steps, "-o", "w.npz", "--report", "r.json")
        errors.append(json.loads(Path("r.json").read_text())["validation_error"])
    assert errors[1] < 0.85 * errors[0]
    assert sorted(os.listdir()) == ["camera.npz", "r.json", "w.npz"]
    assert "model w.npz" in cli("demo", "--model", "w.npz", "--frames", 1)


def test_a_seed_fixes_the_weights(cli):
    write_scenes("camera.npz")
    hashes = []
    for seed in (0, 0, 1):
        cli("train", "camera.npz", *QUICK, "--steps", 3, "--seed", seed, "--mode", "direct")
        hashes.append(load_weights("weights.npz", "direct").sha256())
    assert hashes[0] == hashes[1] != hashes[2]


def test_the_truth_of_a_grey_scene_is_grey(tmp_path, monkeypatch):
    monkeypatch.setattr("wbedge.training.samples.add_objects", lambda *arguments: None)
    lights = np.float32([[0.8, 1, 0.3], [0.4, 1, 0.7]])
    grey = np.round(255 * np.sqrt(lights / 2))[:, None, None] + np.zeros((64, 64, 1))
    write_scenes(tmp_path / "grey.npz", sqrt_rgb=grey.astype(np.uint8), illuminant=lights)
    maker = SampleMaker(read_scenes([tmp_path]), Preprocessing())
    batch = maker.batch(40, np.random.default_rng(0))
    assert (batch.truth - batch.exposed[:, 1:2]).abs().max() < 0.01
    assert (batch.exposed - batch.truth).abs().mean() > 0.02


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"illuminant": np.zeros((24, 3))}, "positive"),
        ({"sqrt_rgb": np.zeros((24, 64, 64))}, "uint8"),
        ({"xyz_to_camera_a": np.zeros((3, 3))}, "unusable"),
    ],
)
def test_bad_scene_files(cli, changes, advice):
    write_scenes("camera.npz", **changes)
    assert advice in cli("train", "camera.npz", fails=True)


def test_divergence_is_reported_and_writes_nothing(cli):
    write_scenes("camera.npz")
    printed = cli("train", "camera.npz", *QUICK, "--steps", 30, "--learning-rate", 1e30, fails=True)
    assert "diverged at step" in printed and os.listdir() == ["camera.npz"]


def test_the_shipped_model_beats_grey_world_on_a_left_out_data_set(data, monkeypatch):
    import wbedge

    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    from accuracy import measure

    assert not any("nus" in name for name in load_weights(None, "guided").training["cameras"])
    cameras = read_scenes(sorted(data.glob("scenes/nus-*.npz")))
    for light_count in (1, 2):
        rng, errors = np.random.default_rng(0), []
        for camera in cameras:
            corrector = wbedge.create_corrector((128, 128), "SRGGB16", sensor=camera.sensor, bin=2)
            errors += measure(
                camera.subset(np.arange(0, len(camera), 6)), corrector, light_count, rng
            )
        grey_world, ours = np.mean(errors, axis=0)
        assert ours < 0.8 * grey_world
