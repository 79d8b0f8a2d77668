import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from frames import CLIP, lit, mosaic, reflectances, write_clip, write_photo

import wbedge
from wbedge.imaging.colour import decode_srgb
from wbedge.imaging.metrics import angle_deg
from wbedge.imaging.sensor import generic_sensor

SIZE = (320, 240)
SCENE = reflectances(*SIZE)
RELEASED = Path(__file__).parent / "released"


def new_corrector(**options):
    return wbedge.create_corrector(SIZE, "SRGGB10", black=64, threads=1, **options)


def noisy(scene, rng):
    return (mosaic(scene) + rng.normal(0, 1, SIZE[::-1])).round().astype(np.uint16)


def grid(picture):
    return decode_srgb(picture / 255).reshape(4, 60, 4, 80, 3).mean(axis=(1, 3))


def test_a_still_scene_is_steady():
    corrector, rng, scene = new_corrector(), np.random.default_rng(0), lit(SCENE, 6500, 3000)
    cells = [grid(corrector.correct(noisy(scene, rng)).picture) for _ in range(60)]
    assert angle_deg(cells[1:], cells[:-1]).mean(axis=0).max() < 0.1


def test_the_gains_of_a_dim_still_scene_are_steady():
    corrector, rng, scene = new_corrector(), np.random.default_rng(0), lit(SCENE, 6500, 3000)
    fields = [corrector.correct(noisy(0.1 * scene, rng)).gains for _ in range(60)]
    assert angle_deg(fields[1:], fields[:-1]).mean(axis=0).max() < 0.1


def test_sudden_darkness_keeps_the_gains_but_a_dim_start_is_judged():
    dim = mosaic(0.01 * lit(SCENE, 7500))
    corrector = new_corrector()
    assert corrector.correct(dim).status == "ok"
    bright, dark = corrector.correct(mosaic(lit(SCENE, 3000))), corrector.correct(dim)
    assert dark.status == "dark" and (dark.gains == bright.gains).all()


@pytest.mark.parametrize("darkness", [0, 0.01, 0.05, None])
@pytest.mark.parametrize(("before", "after"), [(6500, 2800), (2800, 6500), (4000, 5000)])
def test_a_new_light_is_followed_within_a_second(before, after, darkness):
    corrector, rng = new_corrector(), np.random.default_rng(0)
    dark = [] if darkness is None else [darkness * lit(SCENE, before)] * 60
    for scene in [lit(SCENE, before)] * 9 + dark + [lit(SCENE, after)] * 30:
        picture = corrector.correct(noisy(scene, rng)).picture
    fresh = new_corrector().correct(mosaic(lit(SCENE, after))).picture
    assert angle_deg(grid(picture), grid(fresh)).max() < 0.5


@pytest.mark.parametrize(("fps", "looks"), [(5, 30), (30, 10), (60, 5)])
def test_the_network_looks_about_ten_times_a_second(monkeypatch, fps, looks):
    corrector, frame = new_corrector(fps=fps), mosaic(lit(SCENE, 5000))
    corrector.correct(frame)
    engine = corrector.network.engine
    monkeypatch.setattr(engine, "run", run := Mock(wraps=engine.run))
    for _ in range(30):
        corrector.correct(frame)
    assert run.call_count == looks


def test_smoothing_goes_by_time_not_by_frames():
    first, second = (mosaic(lit(SCENE, kelvin)) for kelvin in (5000, 4700))
    fields = []
    for count in (3, 24):
        corrector = new_corrector(estimate_every=1)
        corrector.correct(first, time_s=0)
        fields += [[corrector.correct(second, time_s=t) for t in np.linspace(0, 0.3, count)][-1]]
    assert fields[0].gains == pytest.approx(fields[1].gains, rel=0.003)


@pytest.mark.parametrize("kelvin", [3000, 5500])
@pytest.mark.parametrize("texture", [0, 0.3])
@pytest.mark.parametrize("side", [50, 100])
def test_an_orange_object_does_not_tint_the_background(kelvin, texture, side):
    orange = np.linalg.inv(generic_sensor().matrix_at(5500)) @ (0.8, 0.25, 0.03)
    patches = np.random.default_rng(0).uniform(-texture, texture, (12, 16)).repeat(20, 0)
    grey = 0.3 * (1 + patches.repeat(20, 1))[..., None] * np.ones(3)
    corrector, backgrounds = new_corrector(), []
    for left in range(-side, 320, 6):
        scene = grey.copy()
        scene[120 - side // 2 : 120 + side // 2, max(left, 0) : left + side] = orange
        cells = grid(corrector.correct(mosaic(lit(scene, kelvin))).picture)
        backgrounds.append(cells[[0, 3]])
    assert angle_deg(backgrounds, backgrounds[0]).max() < 2


def test_a_mostly_green_scene_beats_grey_world_and_does_not_drift():
    rng = np.random.default_rng(0)
    leaves = np.linalg.inv(generic_sensor().matrix_at(5500)) @ (0.1, 0.25, 0.05)
    scene = leaves * rng.uniform(0.5, 1.5, (24, 32, 1)).repeat(10, 0).repeat(10, 1)
    scene[96:144] = 0.3
    corrector, frame = new_corrector(), mosaic(lit(scene, 5500))
    greys = [corrector.correct(frame).picture[100:140].mean(axis=(0, 1)) for _ in range(40)]
    errors = angle_deg(decode_srgb(np.array(greys) / 255), np.ones(3))
    assert errors.max() < 0.5 * angle_deg(1 / scene.mean(axis=(0, 1)), np.ones(3))
    assert errors[-1] <= errors[0] + 0.01


def test_a_lock_is_saved_and_reloaded_exactly_and_survives_a_resize(tmp_path):
    warm, cool = mosaic(lit(SCENE, 6500, 2800)), mosaic(lit(SCENE, 7500))
    corrector = new_corrector(flip="h")
    first = corrector.correct(warm)
    wbedge.write_gains(tmp_path / "gains.json", corrector.gain_field())
    field = wbedge.read_gains(tmp_path / "gains.json")

    other = new_corrector()
    other.lock(field)
    assert (other.correct(warm).picture[:, ::-1] == first.picture).all()
    smaller = wbedge.create_corrector((160, 120), "SRGGB10", black=64, flip="h")
    smaller.lock(field)
    result = smaller.correct(cool[:120, :160])
    assert (result.gains == first.gains).all() and result.status == "locked"
    other.unlock()
    assert (other.correct(cool).picture == new_corrector().correct(cool).picture).all()


def test_locking_from_the_command_line(cli):
    write_clip("clip.raw", 12)
    every = ("--estimate-every", 1, "--threads", 1)
    cli("run", "clip.raw", *CLIP, *every, "--frames", 4, "--save-gains", "a.json")
    cli("run", "clip.raw", *CLIP, *every, "--lock-after", 0.1, "--save-gains", "b.json")
    cli("run", "clip.raw", *CLIP, "--gains", "a.json", "--save-gains", "c.json")
    cli("run", "clip.raw", *CLIP, *every, "--save-gains", "free.json")
    a, b, c, free = (Path(f"{name}.json").read_bytes() for name in ("a", "b", "c", "free"))
    assert a == b == c != free
    write_photo("photo.png")
    assert "made for raw frames" in cli("run", "photo.png", "--gains", "a.json", fails=True)
    assert "guided" in cli("run", "photo.png", "--mode", "direct", "--lock-after", 1, fails=True)


def test_released_gains_still_open():
    field = wbedge.read_gains(RELEASED / "gains-1.json")
    assert field.gains.tolist() == [[[2, 1.5]], [[1.25, 2.5]]] and not field.for_srgb


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"version": 2}, "upgrade"),
        ({"red": [[float("nan"), 1]]}, "between"),
        ({"blue": [[1]]}, "not a whole gains file"),
        ({"format": "other"}, "not a whole gains file"),
    ],
)
def test_bad_gains_files(tmp_path, change, advice):
    content = json.loads((RELEASED / "gains-1.json").read_text()) | change
    (tmp_path / "bad.json").write_text(json.dumps(content))
    with pytest.raises(wbedge.InputError, match=advice):
        wbedge.read_gains(tmp_path / "bad.json")
