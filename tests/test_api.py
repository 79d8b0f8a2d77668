import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from frames import (
    CLIP,
    cast_deg,
    demo_frame,
    lit,
    mosaic,
    read,
    reflectances,
    write_clip,
    write_photo,
)

import wbedge
from wbedge.imaging.metrics import angle_deg

ROOT = Path(__file__).parents[1]
MIXED = mosaic(lit(reflectances(), 6500, 3000))


def corrector(**options):
    return wbedge.create_corrector((96, 64), "SRGGB10", black=64, **options)


def test_each_side_of_a_mixed_scene_beats_the_best_global_gain():
    scene = lit(reflectances(), 5600, 3000)
    result = corrector().correct(mosaic(scene))
    for side, cells in ((np.s_[:12, :15], np.s_[:6, :5]), (np.s_[:12, -15:], np.s_[:6, -5:])):
        under_global_gain = scene[side] / scene[:12].mean(axis=(0, 1))
        ours = scene[side].mean(axis=(0, 1)) * result.gains[cells]
        assert cast_deg(ours) < 0.5 * cast_deg(under_global_gain)
        assert cast_deg(result.picture[side]) < 3


@pytest.mark.parametrize("kelvin", [2850, 4000, 6500])
def test_one_light_gives_a_nearly_flat_field(kelvin):
    result = corrector().correct(mosaic(lit(reflectances(), kelvin)))
    assert np.log(result.gains).std(axis=(0, 1)).max() < 0.06
    assert cast_deg(result.picture[:12]) < 2


@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_frames_that_the_camera_has_balanced_do_not_turn_magenta(mode):
    wall = corrector(mode=mode).correct(mosaic(reflectances())).picture[2:12]
    red, green, blue = wall.mean(axis=(0, 1))
    assert abs((red + blue) / 2 - green) < 5 and cast_deg(wall) < 5


@pytest.mark.parametrize("colour", [(0.5, 0.0, 0.0), (0.4, 0.1, 0.04)])
def test_a_red_frame_is_red_in_the_array_and_the_file(cli, colour):
    frame = mosaic(np.broadcast_to(colour, (64, 96, 3)))
    frame.tofile("red.raw")
    cli("correct", "red.raw", *CLIP, "-o", "red.png")
    for red, green, blue in (corrector().correct(frame).picture[30, 40], read("red.png")[30, 40]):
        assert red > 1.3 * max(green, blue)


def test_the_demo_wall_is_grey_and_its_oranges_are_orange():
    picture = (
        wbedge.create_corrector((960, 540), "SRGGB10P", black=64).correct(demo_frame()).picture
    )
    assert max(cast_deg(picture[20:60, left : left + 60]) for left in (140, 460, 800)) < 3
    for left in (395, 545):
        red, green, blue = picture[435:445, left : left + 10].mean(axis=(0, 1))
        assert red > 1.3 * green > 2 * blue


@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_order_and_out(mode):
    out = np.zeros((64, 96, 3), np.uint8)
    result = corrector(mode=mode, order="bgr").correct(MIXED, out=out)
    assert result.picture is out
    assert (out[..., ::-1] == corrector(mode=mode).correct(MIXED).picture).all()


def test_results_are_never_overwritten():
    one = corrector()
    first = one.correct(MIXED)
    picture, gains = first.picture.copy(), first.gains.copy()
    for _ in range(4):
        one.correct(mosaic(lit(reflectances(seed=1), 2850)))
    assert (first.picture == picture).all() and (first.gains == gains).all()
    assert MIXED.flags.writeable


def test_gains_are_laid_out_like_the_picture():
    plain, flipped = corrector().correct(MIXED), corrector(flip="hv").correct(MIXED)
    assert (flipped.picture == plain.picture[::-1, ::-1]).all()
    assert (flipped.gains == plain.gains[::-1, ::-1]).all()
    assert (plain.gains[..., 1] == 1).all()


def test_frames_may_be_bytes_or_scattered_views():
    expected = corrector().correct(MIXED).picture
    wider = np.pad(MIXED, ((0, 0), (0, 8)))
    for frame in (MIXED.tobytes(), memoryview(MIXED), MIXED.view(np.uint8), wider[:, :96]):
        assert (corrector().correct(frame).picture == expected).all()


def test_correctors_side_by_side_share_nothing():
    def stream(seed):
        frames = [
            mosaic(lit(reflectances(640, 400, seed + i), 3000 + 900 * seed)) for i in range(3)
        ]
        with wbedge.create_corrector((640, 400), "SRGGB10", black=64) as own:
            return [own.correct(frame).picture.tobytes() for frame in frames * 5]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(stream, range(4))) == list(map(stream, range(4)))


def test_noise_does_not_flicker():
    rng, one = np.random.default_rng(0), corrector()
    scene = lit(reflectances(), 6500, 3000)
    fields = [one.correct(mosaic(rng.normal(scene, 0.004))).gains for _ in range(300)]
    assert angle_deg(fields[1:], fields[:-1]).mean(axis=(1, 2)).max() < 0.1


def test_a_change_of_light_is_followed_within_a_second():
    one, lamp = corrector(), mosaic(lit(reflectances(), 2850))
    one.correct(mosaic(lit(reflectances(), 6500)), time_s=10.0)
    for frame in range(1, 11):
        result = one.correct(lamp, time_s=10 + frame / 10)
    assert np.abs(np.log(result.gains / corrector().correct(lamp).gains)).mean() < 0.03


@pytest.mark.parametrize(("level", "status"), [(64, "dark"), (0, "dark"), (1023, "blown")])
def test_useless_frames_keep_the_last_gains(level, status):
    one, useless = corrector(), np.full_like(MIXED, level)
    assert np.isfinite(one.correct(useless).gains).all()
    good = one.correct(MIXED)
    held = one.correct(useless)
    assert (good.status, held.status) == ("ok", status)
    assert (held.gains == good.gains).all()
    assert (good.gains == corrector().correct(MIXED).gains).all()


@pytest.mark.parametrize(
    ("frame", "out", "advice"),
    [
        (MIXED[:-1], None, "12288 in all"),
        (MIXED.T, None, "64 rows"),
        (MIXED.astype(np.float32), None, "uint16"),
        (MIXED.astype(">u2"), None, "uint16"),
        (MIXED.tolist(), None, "NumPy array or bytes"),
        (MIXED << 6, None, "--shift 6"),
        (MIXED, np.empty((64, 96, 4), np.uint8), "shape"),
        (MIXED, np.empty((64, 96, 6), np.uint8)[..., ::2], "contiguous"),
    ],
)
def test_bad_frames(frame, out, advice):
    with pytest.raises(wbedge.InputError, match=advice):
        corrector().correct(frame, out)


@pytest.mark.parametrize(
    "options",
    [{"bin": 3}, {"flip": "x"}, {"order": "rgba"}, {"mode": "fast"}, {"threads": 0}, {"fps": 0}],
)
def test_bad_options(options):
    with pytest.raises(wbedge.InputError, match=next(iter(options))):
        corrector(**options)


def test_correct_file_equals_the_command(cli):
    write_photo("photo.png")
    cli("correct", "photo.png", "-o", "out.png", "--flip", "h")
    assert (wbedge.correct_file("photo.png", flip="h").picture == read("out.png")).all()


def test_the_readmes_example_runs_without_pytorch(tmp_path):
    write_clip(tmp_path / "clip.raw", 2, 1920, 1080)
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    check = "import sys; assert not {'torch', 'cv2', 'rawpy', 'onnx'} & set(sys.modules)"
    assert len(example.splitlines()) <= 10
    subprocess.run([sys.executable, "-c", example + check], cwd=tmp_path, check=True)


def test_the_opencv_example_matches_the_file_api(tmp_path):
    pytest.importorskip("cv2")
    write_photo(tmp_path / "in.png")
    script = ROOT / "examples/opencv_frames.py"
    subprocess.run([sys.executable, script, "in.png", "out.png"], cwd=tmp_path, check=True)
    assert (read(tmp_path / "out.png") == wbedge.correct_file(tmp_path / "in.png").picture).all()
