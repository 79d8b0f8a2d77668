import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from frames import CLIP, pack, pad_with_junk, read, write_clip, write_photo

import wbedge

PICTURE_BYTES = 96 * 64 * 3
RUN = [sys.executable, "-m", "wbedge", "run"]


def pictures(path):
    return np.fromfile(path, np.uint8).reshape(-1, 64, 96, 3)


@pytest.mark.parametrize("mode", ["guided", "direct"])
def test_a_clip_gives_the_apis_bytes_whatever_the_threads(cli, mode):
    clip = write_clip("clip.raw", 9)
    corrector = wbedge.create_corrector((96, 64), "SRGGB10", black=64, mode=mode)
    expected = [corrector.correct(frame).picture for frame in clip]
    for threads in (1, 4):
        printed = cli(
            "run", "clip.raw", *CLIP, "-o", "out.rgb", "--threads", threads, "--mode", mode
        )
        assert (pictures("out.rgb") == expected).all()
    assert printed.startswith(f"model shipped, {mode} mode, engine ONNX Runtime")
    assert "generic sensor profile" in printed


@pytest.mark.parametrize(
    ("width", "stride", "packed_stride"), [(848, 1728, 1088), (1296, 2592, 1632)]
)
def test_real_strides_and_alignments_give_identical_bytes(cli, width, stride, packed_stride):
    rows = write_clip("plain.raw", 2, width, 16).reshape(-1, width)
    pad_with_junk(pack(rows, 10), packed_stride).tofile("packed.raw")
    pad_with_junk(rows << 6 | rows >> 4, stride).tofile("left.raw")
    for name, layout in {
        "plain": ("RG10",),
        "packed": ("pRAA", "--stride", packed_stride),
        "left": ("SRGGB10", "--stride", stride, "--shift", 6),
    }.items():
        cli("run", f"{name}.raw", "--size", f"{width}x16", "--format", *layout, "-o", f"{name}.rgb")
    assert len({Path(f"{name}.rgb").read_bytes() for name in ("plain", "packed", "left")}) == 1


def test_loop_frames_bin_and_report(cli):
    write_clip("clip.raw", 2)
    cli(
        "run",
        "clip.raw",
        *CLIP,
        "--loop",
        "--frames",
        7,
        "--bin",
        2,
        "-o",
        "none",
        "--report",
        "r.json",
    )
    report = json.loads(Path("r.json").read_text())
    assert (report["frames"], report["width"], report["height"]) == (7, 48, 32)
    assert sorted(os.listdir()) == ["clip.raw", "r.json"]


def test_a_torn_last_frame_is_reported_and_the_rest_kept(cli):
    write_clip("clip.raw", 3)
    os.truncate("clip.raw", 2 * 12288 + 1000)
    assert "1000 bytes" in cli("run", "clip.raw", *CLIP, "-o", "out.rgb")
    assert len(pictures("out.rgb")) == 2


@pytest.mark.parametrize(
    ("output", "frames", "names"),
    [
        ("out/", 2, ["000000.png", "000001.png"]),
        ("out/f.png", 2, ["f_000000.png", "f_000001.png"]),
        ("out/f%02d.jpg", 2, ["f00.jpg", "f01.jpg"]),
        ("out/f.png", 1, ["f.png"]),
    ],
)
def test_picture_outputs(cli, output, frames, names):
    write_clip("clip.raw", frames)
    cli("run", "clip.raw", *CLIP, "-o", output)
    assert sorted(os.listdir("out")) == names
    assert read(f"out/{names[0]}").shape == (64, 96, 3)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "y4m"])
def test_video_keeps_count_rate_and_colour(cli, suffix):
    av = pytest.importorskip("av")
    np.full((5, 64, 96, 3), (200, 40, 30), np.uint8).tofile("red.rgb")
    source = ("red.rgb", "--size", "96x64", "--format", "RGB24", "--fps", 25)
    cli("run", *source, "-o", "out.rgb")
    cli("run", *source, "-o", f"out.{suffix}")
    with av.open(f"out.{suffix}") as video:
        frames = list(video.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(5) / 25)
    decoded = np.array([frame.to_ndarray(format="rgb24") for frame in frames], float)
    assert np.abs(decoded - pictures("out.rgb")).mean() < 2


def test_a_folder_is_a_stream_in_natural_order(cli):
    os.mkdir("frames")
    clip = write_clip("clip.raw", 3)
    for number, frame in zip((1, 2, 10), clip, strict=True):
        frame.tofile(f"frames/f{number}.raw")
    cli("run", "clip.raw", *CLIP, "-o", "a.rgb")
    cli("run", "frames", *CLIP, "-o", "b.rgb")
    assert (pictures("a.rgb") == pictures("b.rgb")).all()


def test_mixed_sizes_are_no_stream(cli):
    write_photo("a.png")
    write_photo("b.png", (20, 20))
    assert "b.png differs" in cli("run", ".", "-o", "out.rgb", fails=True)
    assert not os.path.exists("out.rgb")


def test_pipes_carry_only_pixels(cli):
    clip = write_clip("clip.raw", 4)
    cli("run", "clip.raw", *CLIP, "-o", "out.rgb")
    piped = subprocess.run(
        [*RUN, "-", *CLIP, "-o", "-"], input=clip.tobytes() + b"x", capture_output=True
    )
    assert piped.stdout == Path("out.rgb").read_bytes()
    assert b"1 bytes" in piped.stderr


def test_a_closed_pipe_is_an_error_without_a_traceback(cli):
    write_clip("clip.raw")
    command = [*RUN, "clip.raw", *CLIP, "--loop", "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(100)
        process.stdout.close()
        errors = process.stderr.read().decode()
    assert process.returncode == 1
    assert "closed" in errors and "Traceback" not in errors and "Exception" not in errors


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("source", [("clip.raw", "--loop"), ("-",)])
def test_a_signal_keeps_whole_frames(cli, number, source):
    clip = write_clip("clip.raw", 2)
    command = [*RUN, *source, *CLIP, "-o", "out.rgb", "--report", "r.json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(clip.tobytes())
        process.stdin.flush()
        while process.poll() is None and not os.path.exists("out.rgb"):
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait(60) == 0
    assert (
        os.path.getsize("out.rgb")
        == PICTURE_BYTES * json.loads(Path("r.json").read_text())["frames"]
    )


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (("--size", "960x640", "--format", "RG10"), ("24576", "1228800")),
        (("--size", "96x64", "--format", "RAW10"), ("unknown format", "SRGGB8")),
        (("--size", "96by64", "--format", "RG10"), ("1920x1080",)),
        (("--size", "96x64"), ("--format",)),
        ((), ("--size", "--format")),
        ((*CLIP, "-o", "out.gif"), (".mp4",)),
        ((*CLIP, "-o", "clip.raw/out.rgb"), ("not a folder",)),
        ((*CLIP, "--report", "clip.raw"), ("would replace the input",)),
        ((*CLIP, "-o", "same.rgb", "--report", "same.rgb"), ("same.rgb",)),
        ((*CLIP, "--model", "clip.raw"), ("not a whole weights file",)),
        ((*CLIP, "--model", "absent.npz"), ("absent.npz", "check the path")),
    ],
)
def test_bad_input_names_cause_and_fix(cli, arguments, advice):
    clip = write_clip("clip.raw", 2)
    printed = cli("run", "clip.raw", *arguments, fails=True)
    assert all(words in printed for words in advice), printed
    assert os.listdir() == ["clip.raw"] and Path("clip.raw").read_bytes() == clip.tobytes()


@pytest.mark.parametrize("output", ["out.rgb", "out.png"])
def test_a_failure_midway_leaves_no_output_and_keeps_the_old_one(cli, output):
    clip = write_clip("clip.raw", 12)
    clip[9] <<= 6
    clip.tofile("clip.raw")
    Path(output).write_bytes(b"earlier")
    assert "--shift 6" in cli("run", "clip.raw", *CLIP, "-o", output, fails=True)
    assert sorted(os.listdir()) == ["clip.raw", output] and Path(output).read_bytes() == b"earlier"


def test_an_input_is_not_replaced_through_a_link(cli):
    write_clip("clip.raw")
    os.symlink("clip.raw", "link.rgb")
    assert "would replace" in cli("run", "clip.raw", *CLIP, "-o", "link.rgb", fails=True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's always-full device")
def test_a_full_disk(cli):
    write_clip("clip.raw")
    os.symlink("/dev/full", "out.rgb")
    assert "No space left" in cli("run", "clip.raw", *CLIP, "-o", "out.rgb", fails=True)


def test_the_demo_needs_no_extra(without, tmp_path):
    done = without(
        ["torch", "cv2", "rawpy", "tifffile", "av", "openvino", "scipy"], "demo", "--frames", 5
    )
    assert done.returncode == 0, done.stderr
    assert "frames per second" in done.stdout
    assert read(tmp_path / "wbedge-demo.png").shape == (540, 1932, 3)
