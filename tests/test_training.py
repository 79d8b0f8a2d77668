import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from data_sets import LAYOUTS, write_pairs, write_scenes
from frames import lit, mosaic, reflectances, write_dng

from wbedge.api import load_weights
from wbedge.files.data_sets import read_data_set
from wbedge.files.scenes import Rooms
from wbedge.imaging.presets import Preprocessing
from wbedge.imaging.sensor import generic_sensor

torch = pytest.importorskip("torch")

from wbedge.training.samples import Relighter  # noqa: E402

QUICK = ("--batch-size", 4, "--threads", 1)


def trained(name="weights.npz"):
    return load_weights(name, "guided")


def test_training_learns_and_its_weights_run(cli):
    write_scenes("camera.npz")
    errors = []
    for steps in (1, 150):
        cli("train", "camera.npz", *QUICK, "--steps", steps, "-o", "w.npz", "--report", "r.json")
        errors.append(json.loads(Path("r.json").read_text())["validation_error"])
    assert errors[1] < 0.85 * errors[0]
    assert sorted(os.listdir()) == ["camera.npz", "r.json", "w-curves.png", "w.npz"]
    assert "model w.npz" in cli("demo", "--model", "w.npz", "--frames", 1)


def test_a_seed_fixes_the_weights(cli):
    write_scenes("camera.npz")
    hashes = []
    for seed in (0, 0, 1):
        cli("train", "camera.npz", *QUICK, "--steps", 3, "--seed", seed, "--mode", "direct")
        hashes.append(trained().sha256())
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_killed_run_resumes_to_the_same_weights(cli):
    write_scenes("camera.npz")
    command = ["train", "camera.npz", "--batch-size", "2", "--threads", "1", "--steps", "140"]
    with subprocess.Popen([sys.executable, "-m", "wbedge", *command]) as process:
        while process.poll() is None and not os.path.exists("weights.npz.checkpoint"):
            time.sleep(0.01)
        process.kill()
    assert not os.path.exists("weights.npz")
    assert "other data or settings" in cli(*command, "--seed", 1, fails=True)
    assert "resuming from step" in cli(*command)
    cli(*command, "-o", "unbroken.npz")
    assert trained().sha256() == trained("unbroken.npz").sha256()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("options", [(), ("--recipe", "paper", "--resize", "64x48")])
def test_each_preset_layout_trains(cli, layout, options):
    write_pairs(layout)
    cli("train", "data", *QUICK, "--steps", 2, *options)
    record = trained().training
    assert record["mode"] == ("direct" if options else "guided") and record["validation_error"] > 0


def test_fine_tuning_starts_from_the_model_and_a_subset_ignores_other_presets(cli):
    from wbedge.files.assets import weights_path

    write_scenes("camera.npz")
    start = ("--model", weights_path("guided"))
    cli("train", "camera.npz", *QUICK, "--steps", 5, *start, "--presets", "dst")
    before, after = (weights.tensors for weights in (load_weights(None, "guided"), trained()))
    assert 0 < np.abs(after["conv2.weight"] - before["conv2.weight"]).max() < 0.01
    is_used = after["conv1.weight"].any(axis=(0, 2, 3))[::3]
    assert is_used.tolist() == [letter in "DST" for letter in "DSCTF"]


TABLES = {
    "plain": "file,r,g,b\n{0},0.9,1,0.3\nb.dng,1,2,1.4\n",
    "european": "sep=;\r\nFile;R;G;B;Note\r\n{0};0,9;1;0,3;\r\n;;;;\r\nb.dng;1;2;1,4;x\r\n",
    "tabs": '\nblue\tgreen\tred\tName\n0.3\t1\t0.9\t"{0}"\n1.4\t2\t1\t b.dng \n',
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_raw_files_with_a_spreadsheet_of_lights(cli, table, encoding):
    pytest.importorskip("rawpy")
    for name in ("café.dng", "b.dng"):
        write_dng(name, mosaic(lit(reflectances(128, 128), 3000)))
    Path("lights.csv").write_bytes(TABLES[table].format("café.dng").encode(encoding))
    (camera,) = read_data_set([Path("lights.csv")]).cameras
    assert camera.lights == pytest.approx(np.array([[0.9, 1, 0.3], [0.5, 1, 0.7]]))
    wall = (camera.sqrt_rgb[0, :10].mean(axis=(0, 1)) / 255) ** 2
    assert wall / wall[1] == pytest.approx(generic_sensor().neutral_at(3000), rel=0.03)


@pytest.mark.parametrize("has_rooms", [False, True])
def test_the_truth_of_a_grey_scene_is_grey(tmp_path, monkeypatch, has_rooms):
    monkeypatch.setattr("wbedge.training.samples.add_objects", lambda *arguments: None)
    lights = np.float32([[0.8, 1, 0.3], [0.4, 1, 0.7]])
    grey = np.round(255 * np.sqrt(lights / 2))[:, None, None] + np.zeros((64, 64, 1))
    write_scenes(tmp_path / "grey.npz", sqrt_rgb=grey.astype(np.uint8), illuminant=lights)
    rng = np.random.default_rng(0)
    rooms = [Rooms("grey", rng.uniform(0.1, 1, (2, 3, 8, 8, 1)).repeat(3, 4))] * has_rooms
    relighter = Relighter(read_data_set([tmp_path]).cameras, rooms, Preprocessing())
    _, exposed, truth, *_ = map(
        np.stack, zip(*[relighter.sample(rng) for _ in range(60)], strict=True)
    )
    assert np.abs(truth - exposed[:, 1:2]).mean() < 0.002 < 0.1 * np.abs(exposed - truth).mean()


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"illuminant": np.zeros((24, 3))}, "positive"),
        ({"sqrt_rgb": np.zeros((24, 64, 64))}, "uint8"),
        ({"xyz_to_camera_a": np.zeros((3, 3))}, "unusable"),
        ({"count": 1}, "'train' split is empty"),
    ],
)
def test_bad_scene_files(cli, changes, advice):
    write_scenes("camera.npz", **changes)
    assert advice in cli("train", "camera.npz", fails=True)


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_faults_in_preset_sets_are_named_before_any_work(cli, command):
    from PIL import Image

    write_pairs("paper")
    Path("data/split.json").write_text('{"train": ["Place1"], "val": ["Gone"], "test": []}')
    assert "split is empty" in cli(command, "data", fails=True)
    Image.new("RGB", (9, 9)).save("data/inputs/Place2_12_T_CS.png")
    assert "Place2_12_T_CS.png is 9x9" in cli(command, "data", fails=True)
    os.remove("data/inputs/Place2_12_T_CS.png")
    assert "Place2_12 lacks T" in cli(command, "data", fails=True)
    os.remove("data/targets/Place1_12_G_AS_96.png")
    assert "Place1_12_D_CS.png has no truth" in cli(command, "data", fails=True)
    assert os.listdir() == ["data"]


def test_bad_label_tables(cli):
    for table, advice in {
        "file,r,g\n": "columns file, r, g and b",
        "file,r,g,b\na.dng,1,x,1\n": "line 2",
        "file,r,g,b\na.dng,0,9,1,0,3\n": "line 2",
        "file,r,g,b\na.dng,1,1,1\n": "a.dng, which is missing",
    }.items():
        Path("lights.csv").write_text(table)
        assert advice in cli("train", "lights.csv", fails=True)


@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_divergence_is_reported_and_writes_nothing(cli, mode):
    write_scenes("camera.npz")
    options = ("--steps", 30, "--learning-rate", 1e30, "--mode", mode)
    printed = cli("train", "camera.npz", *QUICK, *options, fails=True)
    assert "diverged at step" in printed and os.listdir() == ["camera.npz"]


def test_a_gpu_is_used_when_asked_or_refused_by_name(cli):
    write_scenes("camera.npz")
    has_gpu = torch.cuda.is_available()
    printed = cli("train", "camera.npz", "--steps", 25, "--device", "cuda", fails=not has_gpu)
    assert ("on cuda" if has_gpu else "cannot use cuda") in printed
