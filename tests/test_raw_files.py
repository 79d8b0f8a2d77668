import os
from pathlib import Path

import numpy as np
import pytest
from frames import D65_MATRIX, ORDERS, cast_deg, lit, mosaic, read, reflectances, write_dng
from PIL import Image, ImageOps

import wbedge
from wbedge.files.camera_raw import read_camera_raw
from wbedge.imaging.sensor import SensorProfile

rawpy = pytest.importorskip("rawpy")

SCENE = lit(reflectances(), 5000)
X_TRANS = "GGRGGB" + "GGBGGR" + "BRGRBG" + "GGBGGR" + "GGRGGB" + "RBGBRG"


@pytest.mark.parametrize("order", ORDERS)
def test_order_and_four_unequal_black_levels(tmp_path, order):
    blacks = (60, 64, 70, 50)
    samples = np.tile(np.reshape(blacks, (2, 2)), (32, 48)).astype(np.uint16)
    write_dng(tmp_path / "dark.dng", samples, order, blacks)
    assert read_camera_raw(tmp_path / "dark.dng", None, None).format.pattern == order
    assert not wbedge.correct_file(tmp_path / "dark.dng").picture.any()
    assert wbedge.correct_file(tmp_path / "dark.dng", black=40).picture.any()


def test_both_matrices_are_read(tmp_path):
    warm = D65_MATRIX * [[1.25], [1], [0.9]]
    write_dng(tmp_path / "two.dng", mosaic(SCENE), matrices={17: warm, 21: D65_MATRIX})
    expected = SensorProfile.from_matrices("", {2850: warm, 6500: D65_MATRIX})
    assert wbedge.read_sensor(tmp_path / "two.dng").neutrals == pytest.approx(expected.neutrals)


def test_a_dump_with_sensor_equals_the_dng(cli):
    write_dng("shot.dng", mosaic(SCENE))
    mosaic(SCENE).tofile("low.raw")
    (mosaic(SCENE) << 6).tofile("high.raw")
    cli("correct", "shot.dng", "-o", "dng.png")
    for name, format in (("low", "SRGGB10"), ("low", "SRGGB16"), ("high", "SRGGB16")):
        dump = (f"{name}.raw", "--size", "96x64", "--format", format, "--sensor", "shot.dng")
        assert "generic" not in cli("correct", *dump, "-o", "dump.png")
        assert (read("dump.png") == read("dng.png")).all()
    assert "black 100," in cli("correct", *dump, "--black", 100, "-o", "dump.png")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_all_orientations_come_out_upright(tmp_path, orientation):
    frame = mosaic(lit(reflectances(), 6500, 3000))
    write_dng(tmp_path / "plain.dng", frame)
    write_dng(tmp_path / "turned.dng", frame, orientation=orientation)

    def upright(array):
        image = Image.fromarray(np.ascontiguousarray(array))
        image.getexif()[274] = orientation
        return np.asarray(ImageOps.exif_transpose(image))

    plain = wbedge.correct_file(tmp_path / "plain.dng")
    turned = wbedge.correct_file(tmp_path / "turned.dng", flip="h")
    assert (turned.picture[:, ::-1] == upright(plain.picture)).all()
    assert (turned.gains[:, ::-1, 0] == upright(plain.gains[..., 0])).all()


def test_a_linear_dng_is_not_demosaiced(tmp_path):
    write_dng(tmp_path / "linear.dng", np.round(1023 * SCENE).astype(np.uint16), None)
    picture = wbedge.correct_file(tmp_path / "linear.dng").picture
    assert picture.shape == (64, 96, 3) and cast_deg(picture[:12]) < 2


def test_x_trans_is_not_read_as_bayer(tmp_path):
    cell = np.array(["RGB".index(letter) for letter in X_TRANS]).reshape(6, 6)
    scene = lit(reflectances(600, 600), 5000)
    sites = np.take_along_axis(scene, np.tile(cell, (100, 100))[..., None], 2)[..., 0]
    write_dng(tmp_path / "fuji.dng", np.round(64 + 959 * sites).astype(np.uint16), X_TRANS)
    wall = wbedge.correct_file(tmp_path / "fuji.dng").picture[20:40, 20:-20]
    assert cast_deg(wall) < 2 and wall.std(axis=1).max() < 3


def test_a_dng_without_matrices_says_that_it_is_generic(cli):
    write_dng("bare.dng", mosaic(SCENE), matrices={})
    assert "generic sensor profile" in cli("correct", "bare.dng", "-o", "out.png")
    assert cast_deg(read("out.png")[:12]) < 2
    assert "no colour matrix" in cli(
        "correct", "out.png", "-o", "x.png", "--sensor", "bare.dng", fails=True
    )


@pytest.mark.parametrize("kept", [0, 100, 6000])
def test_a_damaged_dng(cli, kept):
    write_dng("shot.dng", mosaic(SCENE))
    os.truncate("shot.dng", kept)
    assert "shot.dng is damaged" in cli("correct", "shot.dng", "-o", "out.png", fails=True)
    assert os.listdir() == ["shot.dng"]


def test_a_dump_is_not_guessed_from_its_length(cli):
    Path("frame.raw").write_bytes(np.random.default_rng(0).bytes(786432))
    with rawpy.imread("frame.raw") as guessed:
        assert guessed.sizes.width == 1024
    assert "--size" in cli("correct", "frame.raw", "-o", "out.png", fails=True)


def test_a_cameras_own_raw_suffix_is_read(cli):
    write_dng("shot.dng", mosaic(SCENE))
    os.rename("shot.dng", "shot.RAW")
    assert "96x64 RGGB, black 64" in cli("correct", "shot.RAW", "-o", "out.png")


def test_real_files(cli, data):
    printed = cli("correct", data / "raw-files", "-o", "out/")
    assert len(os.listdir("out")) == 5
    assert "1952x1112 GBRG, black 256" in printed
    chart = read("out/canon_g2_chart.png")
    assert max(cast_deg(chart[1250:1350, left : left + 100]) for left in (280, 930, 1590)) < 2.5
