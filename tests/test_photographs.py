"""Depth, colour profiles and EXIF."""

import io
import os
import struct

import numpy as np
import pytest
from frames import lit, mosaic, read, reflectances, write_dng, write_photo
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import IFD, Base

import wbedge
from wbedge.files.pictures import read_picture, save_picture
from wbedge.imaging.frame_pass import FramePass

codecs = pytest.importorskip("imagecodecs")
tifffile = pytest.importorskip("tifffile")

DEEP = (65535 * reflectances(48, 32) ** 0.45 * (1.1, 1, 0.8)).astype(np.uint16)


def read_deep(path):
    return tifffile.imread(path) if path.lower().endswith("tif") else codecs.imread(path)


@pytest.mark.parametrize("suffix", ["png", "TIF"])
@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_sixteen_bits_and_alpha_go_through(cli, suffix, mode):
    alpha = np.arange(48 * 32, dtype=np.uint16).reshape(32, 48) * 41
    pixels = np.dstack([DEEP, alpha])
    tifffile.imwrite("in.TIF", pixels, compression="lzw", byteorder=">", extrasamples=[2])
    codecs.imwrite("in.png", pixels)
    cli("correct", f"in.{suffix}", "--mode", mode, "-o", f"out.{suffix}")
    cli("correct", f"in.{suffix}", "--mode", mode, "-o", "shallow.png", "--depth", 8)
    deep = read_deep(f"out.{suffix}")
    assert deep.dtype == np.uint16 and (deep[..., 3] == alpha).all()
    assert np.abs(deep / 257 - read("shallow.png")).max() < (1 if mode == "guided" else 4)
    assert len(np.unique(deep[..., :3] % 257)) > 30


def test_the_deep_pass_loses_at_most_one_code(tmp_path):
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256, 1).repeat(3, 2)
    save_picture(tmp_path / "ramp.tif", ramp)
    still = read_picture(tmp_path / "ramp.tif")
    out = FramePass(still.format, depth=16).render(still.rows, np.ones((2, 1, 1)), np.eye(3))
    assert np.abs(out - ramp.astype(int)).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_deep_pictures_are_turned_upright(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    save_picture(tmp_path / f"in.{suffix}", DEEP, exif.tobytes())
    plane = Image.fromarray(DEEP[..., 0].copy())
    plane.getexif()[Base.Orientation] = orientation
    upright = np.asarray(ImageOps.exif_transpose(plane))
    assert np.array_equal(read_picture(tmp_path / f"in.{suffix}").pixels[..., 0], upright)


def test_a_deep_pictures_icc_profile_is_honoured(tmp_path):
    adobe = codecs.cms_profile("adobergb")
    tifffile.imwrite(
        tmp_path / "a.tif", DEEP.transpose(2, 0, 1), photometric="rgb", iccprofile=adobe
    )
    Image.fromarray((DEEP >> 8).astype(np.uint8)).save(tmp_path / "a.png", icc_profile=adobe)
    deep, shallow = (read_picture(tmp_path / name).pixels for name in ("a.tif", "a.png"))
    assert np.abs(deep / 257 - shallow).mean() < 1 < np.abs(deep / 257 - DEEP / 257).mean()


@pytest.mark.parametrize(
    ("name", "depth"),
    [("o.jpg", 8), ("o.png", 8), ("o.tif", 8), ("o.webp", 8), ("o.png", 16), ("o.tif", 16)],
)
def test_output_is_tagged_srgb_and_keeps_its_exif(cli, name, depth):
    exif = Image.Exif()
    exif.update({Base.Make: "Maker", Base.Orientation: 6})
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2020:01:02 03:04:05", Base.ColorSpace: 65535}
    exif[IFD.GPSInfo] = {1: "N"}
    write_photo("in.jpg", exif=exif)
    cli("correct", "in.jpg", "-o", name, "--depth", depth)
    with Image.open(name) as image:
        kept = image.getexif()
        assert image.size == (32, 48) and kept.get(Base.Orientation, 1) == 1
        assert kept[Base.Make] == "Maker" and kept.get_ifd(IFD.GPSInfo)[1] == "N"
        shot = kept.get_ifd(IFD.Exif)
        assert (shot[Base.DateTimeOriginal], shot[Base.ColorSpace]) == ("2020:01:02 03:04:05", 1)
        if "srgb" not in image.info:
            assert "sRGB" in ImageCms.getProfileDescription(io.BytesIO(image.info["icc_profile"]))


def test_a_raw_file_can_come_out_deep_and_keeps_its_maker(cli):
    pytest.importorskip("rawpy")
    write_dng("a.dng", mosaic(lit(reflectances(), 5000)), more_tags=[(271, "s", 0, "Maker")])
    cli("correct", "a.dng", "-o", "a.tif", "--depth", 16)
    assert np.abs(read_deep("a.tif") / 257 - wbedge.correct_file("a.dng").picture).max() < 1.5
    assert Image.open("a.tif").getexif()[Base.Make] == "Maker"
    assert "holds 8 bits" in cli("correct", "a.dng", "-o", "a.jpg", "--depth", 16, fails=True)


def test_a_four_colour_sensor_gives_the_scenes_colours(tmp_path):
    pytest.importorskip("rawpy")
    from wbedge.imaging.colour import XYZ_TO_SRGB, encode_srgb

    # Green, cyan, magenta and yellow.
    filters = np.array([[0.1, 0.8, 0.1], [0.1, 0.45, 0.45], [0.4, 0.1, 0.4], [0.45, 0.45, 0.05]])
    scene = reflectances(192, 128)
    planes = np.tile([[0, 2], [1, 3]], (64, 96))[..., None]
    samples = 64 + 959 * np.take_along_axis(scene @ filters.T, planes, 2)[..., 0]
    colours = [(50710, "B", 4, (1, 3, 4, 5))]
    matrices = {21: filters @ XYZ_TO_SRGB}
    write_dng(
        tmp_path / "a.dng", samples.astype(np.uint16), "GMCY", matrices=matrices, more_tags=colours
    )
    picture = wbedge.correct_file(tmp_path / "a.dng").picture / 255
    is_coloured = np.ptp(scene, axis=2) > 0.1
    assert np.median(np.abs(picture - encode_srgb(scene))[is_coloured]) < 0.04


def test_monochrome_and_enormous_raw_files_are_refused(cli):
    pytest.importorskip("rawpy")
    write_dng("mono.dng", np.full((64, 96), 300, np.uint16), None, matrices={})
    assert "monochrome" in cli("correct", "mono.dng", "-o", "out.png", fails=True)
    write_dng("huge.dng", mosaic(lit(reflectances(), 5000)))
    with tifffile.TiffFile("huge.dng") as tiff:
        places = [tiff.pages.first.tags[name].valueoffset for name in ("ImageWidth", "ImageLength")]
    with open("huge.dng", "r+b") as file:
        for place in places:
            file.seek(place)
            file.write(struct.pack("<I", 30_000))
    assert "250 megapixels" in cli("correct", "huge.dng", "-o", "out.png", fails=True)
    assert not os.path.exists("out.png")
