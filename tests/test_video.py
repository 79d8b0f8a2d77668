"""YUV frames, video files and recordings."""

import json
import os
import pty
import resource
import signal
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from frames import CLIP, pad_with_junk, write_clip, write_photo

import wbedge

av = pytest.importorskip("av")

RUN = [sys.executable, "-m", "wbedge", "run"]
UNITY = wbedge.GainField(np.ones((2, 1, 1)), for_srgb=True)
COLOURS = np.uint8([[200, 40, 30], [30, 160, 60], [40, 60, 200], [128, 128, 128]])
PICTURE = COLOURS.reshape(2, 2, 3).repeat(32, 0).repeat(48, 1)


def decoded(path):
    with av.open(str(path)) as video:
        return list(video.decode(video=0))


def unchanged(frame, size, format, **options):
    corrector = wbedge.create_corrector(size, format, **options)
    corrector.lock(UNITY)
    return corrector.correct(frame).picture


@pytest.mark.parametrize(
    ("encoding", "red"),
    [
        ("", (81, 90, 240)),
        (":bt709", (63, 102, 240)),
        (":bt601-full", (76, 85, 255)),
        (":BT709-full", (54, 99, 255)),
    ],
)
def test_hand_written_yuv_is_red(encoding, red):
    y, u, v = red
    frames = {"YUYV": [y, u, y, v] * 2, "UYVY": [u, y, v, y] * 2, "NV12": [y, y, y, y, u, v]}
    for format, frame in frames.items():
        picture = unchanged(bytes(frame), (2, 2), format + encoding)
        assert np.abs(picture - np.array([255, 0, 0])).max() <= 1


@pytest.mark.parametrize("format", ["NV12", "YUYV"])
@pytest.mark.parametrize("binning", [1, 2])
def test_yuv_matches_opencv_with_padded_rows(format, binning):
    cv2 = pytest.importorskip("cv2")
    shape = (51, 70) if format == "NV12" else (34, 70, 2)
    frame = np.random.default_rng(0).integers(100, 156, shape, np.uint8)
    expected = cv2.cvtColor(frame, getattr(cv2, f"COLOR_YUV2RGB_{format}"))
    padded = pad_with_junk(frame.reshape(len(frame), -1), 192)
    ours = unchanged(padded, (70, 34), format, stride=192, bin=binning)
    expected = unchanged(expected, (70, 34), "RGB24", bin=binning)
    assert np.abs(ours.astype(int) - expected).max() <= 1


def write_video(path, times_s, pixel_format="yuv420p", matrix="ITU709", rotation=0):
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 30, {"crf": "5"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 96, 64, pixel_format
        codec.colorspace = 1 if matrix == "ITU709" else 6
        stream.time_base = codec.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for time_s in times_s:
            frame = av.VideoFrame.from_ndarray(PICTURE, "rgb24")
            frame = frame.reformat(format=pixel_format, dst_colorspace=matrix)
            frame.pts, frame.time_base = round(1000 * time_s), codec.time_base
            video.mux(stream.encode(frame))
        video.mux(stream.encode())


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuvj420p", "yuv444p", "yuv420p10le"])
@pytest.mark.parametrize("matrix", ["ITU709", "ITU601"])
def test_a_video_keeps_its_colours(tmp_path, pixel_format, matrix):
    write_video(tmp_path / "in.mkv", [0], pixel_format, matrix)
    with wbedge.open_stream(tmp_path / "in.mkv") as stream:
        stream.corrector.lock(UNITY)
        (frame,) = stream
    assert np.abs(frame.picture[16::32, 24::48].reshape(4, 3) - COLOURS.astype(int)).max() <= 4


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_video_comes_out_upright(tmp_path, turns):
    write_video(tmp_path / "in.mp4", [0], rotation=90 * turns)
    with wbedge.open_stream(tmp_path / "in.mp4") as stream:
        stream.corrector.lock(UNITY)
        assert np.abs(next(stream).picture - np.rot90(PICTURE, turns).astype(int)).mean() < 4


def test_uneven_times_carry_over_and_outputs_repeat(cli):
    times_s = [0, 0.03, 0.1, 0.5, 0.54]
    write_video("in.mp4", times_s)
    cli("run", "in.mp4", "-o", "a.mp4", "-o", "b.mkv", "-o", "c.rgb")
    for name in ("a.mp4", "b.mkv"):
        frames = decoded(name)
        assert [frame.time for frame in frames] == pytest.approx(times_s, abs=0.001)
        assert (frames[0].colorspace, frames[0].color_trc, frames[0].color_primaries) == (1, 13, 1)
    assert os.path.getsize("c.rgb") == 5 * PICTURE.size


def test_bad_videos(cli):
    write_photo("other.png")
    Path("list.mp4").write_text("ffconcat version 1.0\nfile other.png\n")
    Path("empty.mkv").touch()
    for name in ("list.mp4", "empty.mkv"):
        assert "no video" in cli("run", name, "-o", "out.rgb", fails=True)
    assert "check the path" in cli("run", "absent.mp4", fails=True)
    assert not os.path.exists("out.rgb")


def test_a_recording_that_was_cut_off_keeps_its_whole_frames(cli):
    clip = write_clip("clip.raw", 40).tobytes()
    subprocess.run([*RUN, "-", *CLIP, "-o", "cut.mp4"], input=clip, check=True)
    os.truncate("cut.mp4", os.path.getsize("cut.mp4") // 2)
    cli("run", "cut.mp4", "-o", "out.rgb")
    assert 15 <= os.path.getsize("out.rgb") / PICTURE.size < 25


def test_segments_hold_every_frame_and_replace_nothing(cli):
    write_clip("clip.raw", 5)
    for _ in range(2):
        cli("run", "clip.raw", *CLIP, "--loop", "--frames", 40, "--segment", 0.5, "-o", "r/a.mp4")
    assert [len(decoded(path)) for path in sorted(Path("r").iterdir())] == [15, 15, 10] * 2


def test_bitrate_sets_the_size(cli):
    np.random.default_rng(0).integers(64, 500, (90, 64, 96), np.uint16).tofile("clip.raw")
    cli("run", "clip.raw", *CLIP, "--bitrate", "200k", "-o", "out.mp4")
    assert os.path.getsize("out.mp4") * 8 / 3 == pytest.approx(200_000, rel=0.3)
    assert "such as 8M" in cli("run", "clip.raw", *CLIP, "--bitrate", 8, "-o", "o.mp4", fails=True)


@pytest.mark.parametrize("output", ["out.mp4", "out.rgb", "out/"])
def test_a_live_recording_never_replaces_an_earlier_one(cli, output):
    clip = write_clip("clip.raw", 2).tobytes()
    for _ in range(2):
        subprocess.run([*RUN, "-", *CLIP, "-o", output], input=clip, check=True)
    written = [path for path in Path().rglob("*") if path.is_file() and path.name != "clip.raw"]
    assert len(written) == (4 if output == "out/" else 2)


def start_recording(name, frames, **options):
    """A run on a pipe that has taken `frames` frames and then gone silent."""
    clip = write_clip("clip.raw", 10).tobytes()
    command = [*RUN, "-", *CLIP, "-o", name, "-o", "seen.rgb", "--report", "r.json"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, **options)
    process.stdin.write(clip * (frames // 10))
    process.stdin.flush()
    seen = Path("seen.rgb")
    while process.poll() is None and not (seen.exists() and seen.stat().st_size == frames * 18432):
        time.sleep(0.02)
    return process


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_recording_plays_after_any_signal(cli, name, number):
    with start_recording(name, 150) as process:
        process.send_signal(number)
        process.wait(60)
    if number == signal.SIGKILL:
        assert len(decoded(name)) >= 150 - 30
    else:
        assert process.returncode == 0
        assert len(decoded(name)) == json.loads(Path("r.json").read_text())["frames"] == 150


def test_ctrl_c_twice_at_a_terminal_still_plays(cli):
    keyboard, terminal = pty.openpty()
    name = os.ttyname(terminal)
    own_terminal = {"start_new_session": True, "preexec_fn": lambda: open(name, "r+b", 0).close()}
    with start_recording("out.mp4", 30, stderr=terminal, **own_terminal) as process:
        os.write(keyboard, b"\x03")
        time.sleep(0.02)
        os.write(keyboard, b"\x03")
        assert process.wait(60) == 0
    os.close(keyboard), os.close(terminal)
    assert len(decoded("out.mp4")) == 30


def test_a_reader_that_never_reads_cannot_hold_up_the_exit(cli):
    write_clip("clip.raw")
    command = [*RUN, "clip.raw", *CLIP, "--loop", "-o", "out.mp4", "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        time.sleep(0.3)
        process.terminate()
        assert process.wait(60) == 0
    assert decoded("out.mp4")


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.rgb"])
def test_a_disk_that_fills_leaves_a_playable_recording(cli, name):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    write_clip("clip.raw", 10)
    cli("run", "clip.raw", *CLIP)
    command = [*RUN, "clip.raw", *CLIP, "--loop", "-o", name]
    done = subprocess.run(command, preexec_fn=limit_files, capture_output=True, text=True)
    assert done.returncode == 1 and "with room" in done.stderr and "Traceback" not in done.stderr
    if name == "out.rgb":
        assert os.path.getsize(name) == 10 * PICTURE.size
    else:
        assert len(decoded(name)) > 30
