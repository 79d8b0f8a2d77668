import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from frames import CLIP, read, write_clip, write_photo
from PIL import Image, ImageCms

from wbedge.imaging.colour import decode_srgb


def write_set(pattern, letters="TFDCS"):
    for letter in letters:
        write_photo(pattern.format(letter), seed=ord(letter))


@pytest.mark.parametrize(
    ("pattern", "extra", "name"),
    [
        ("room_{}_CS.png", "room_G_AS.png", "room.png"),
        ("room_{}_CS.jpg", "room_D_AS.jpg", "room.png"),
        ("room_{}_AS.png", "room_G_AS.png", "room.png"),
        ("12_{}.JPG", "notes.txt", "12.png"),
        ("Place7_12_{}_linear.png", ".hidden.png", "Place7_12.png"),
    ],
)
@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_preset_layouts(cli, pattern, extra, name, mode):
    write_set(pattern)
    Path(extra).write_bytes(b"never read")
    cli("correct", ".", "-o", "folder/", "--mode", mode)
    cli("correct", pattern.format("D"), "-o", "member/", "--mode", mode)
    assert os.listdir("folder") == os.listdir("member") == [name]
    assert (read(f"folder/{name}") == read(f"member/{name}")).all()


def test_a_lettered_series_is_not_a_preset_set(cli):
    write_set("cam_{}.png", "ABCD")
    cli("correct", ".", "-o", "out/")
    assert len(os.listdir("out")) == 4


def test_a_missing_preset(cli):
    write_set("room_{}_CS.png", "TFDC")
    assert "lacks S" in cli("correct", ".", "-o", "out/", fails=True)
    assert not os.path.exists("out")


def test_a_preset_of_another_size(cli):
    write_set("room_{}_CS.png")
    write_photo("room_T_CS.png", (40, 30))
    assert "room_T_CS.png is 40x30" in cli("correct", ".", "-o", "out/", fails=True)


@pytest.mark.parametrize("options", [(), ("--bin", 2, "--flip", "v")])
def test_written_presets_are_what_direct_mode_sees(cli, options):
    write_clip("frame.raw")
    cli("presets", "frame.raw", *CLIP, *options, "-o", "presets")
    warmth = [np.subtract(*read(f"presets/frame_{k}.png").mean(axis=(0, 1))[::2]) for k in "TFDCS"]
    assert warmth == sorted(warmth)
    cli("correct", "presets", "-o", "a.png", "--mode", "direct")
    cli("correct", "frame.raw", *CLIP, *options, "-o", "b.png", "--mode", "direct")
    assert (read("a.png") == read("b.png")).all()


def test_a_preset_set_can_be_binned_and_flipped(cli):
    write_set("room_{}.png")
    cli("presets", ".", "-o", "out", "--bin", 2, "--flip", "h")
    blocks = decode_srgb(read("room_T.png") / 255).reshape(16, 2, 24, 2, 3).mean(axis=(1, 3))
    assert np.abs(decode_srgb(read("out/room_T.png") / 255) - blocks[:, ::-1]).max() < 0.01


def test_raw_stills_are_brightened_and_streams_and_pictures_are_not(cli):
    ((write_clip("bright.raw") - 64) // 8 + 64).tofile("dim.raw")
    cli("correct", "dim.raw", *CLIP, "-o", "still.png")
    cli("run", "dim.raw", *CLIP, "-o", "stream.png")
    cli("correct", "stream.png", "-o", "picture.png")
    still, stream, picture = (
        decode_srgb(read(f"{name}.png") / 255)[..., 1].mean()
        for name in ("still", "stream", "picture")
    )
    assert still == pytest.approx(0.18, abs=0.01)
    assert stream == pytest.approx(0.04, abs=0.01) and picture == pytest.approx(stream, rel=0.02)


def test_pictures_as_people_save_them(cli):
    pixels = write_photo("plain.png")
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(pixels)).save("Turned, é.PNG", exif=exif)
    alpha = np.arange(48 * 32, dtype=np.uint8).reshape(32, 48)
    Image.fromarray(np.dstack([pixels, alpha])).save("clear.png")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    write_photo("tagged.tif", icc_profile=profile)
    Image.fromarray(pixels).convert("P").save("palette.png")
    Image.fromarray(pixels[:1, :1]).save("dot.png")
    cli("correct", ".", "-o", "out/")
    expected = read("out/plain.png")
    assert (read("out/Turned, é.png") == expected).all()
    assert (read("out/clear.png") == np.dstack([expected, alpha])).all()
    assert np.abs(read("out/tagged.png") - expected.astype(int)).max() <= 1
    assert read("out/palette.png").shape == expected.shape and read("out/dot.png").shape == (
        1,
        1,
        3,
    )


def test_one_bad_file_does_not_stop_the_others(cli):
    for name in "acd":
        write_photo(f"{name}.png")
    Path("b.jpg").write_bytes(b"not a picture")
    os.truncate("c.png", 200)
    printed = cli("correct", ".", "-o", "out/", fails=True)
    assert "b.jpg" in printed and "c.png" in printed and "2 of 4" in printed
    assert sorted(os.listdir("out")) == ["a.png", "d.png"]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (("a.png", "-o", "a.png"), "would replace the input"),
        (("a.png", "-o", "."), "would replace the input"),
        (("a.png", "A.jpg", "-o", "out/"), "would both be written"),
        (("a.png", "A.jpg", "-o", "out.png"), "give a folder"),
        (("a.png", "-o", "A.jpg/out.png"), "not a folder"),
        (("a.png", "-o", "out.xyz"), ".png"),
        (("absent.png", "-o", "out.png"), "check the path"),
        (("empty", "-o", "out/"), "holds no"),
    ],
)
def test_refusals_change_nothing(cli, arguments, advice):
    write_photo("a.png")
    write_photo("A.jpg")
    os.mkdir("empty")
    before = {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}
    assert advice in cli("correct", *arguments, fails=True)
    assert {path: path.is_file() and path.read_bytes() for path in Path().iterdir()} == before


def test_a_missing_extra_is_named(without, tmp_path):
    shutil.copy(__file__, tmp_path / "shot.dng")
    done = without(["rawpy"], "correct", "shot.dng", "-o", "out.png")
    assert done.returncode == 1 and "wbedge[raw]" in done.stderr and "Traceback" not in done.stderr
