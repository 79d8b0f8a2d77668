"""Against the kernel's vivid driver. `.ci/vivid` provides it."""

import json
import os
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from frames import lit, mosaic, reflectances

import wbedge

pytestmark = pytest.mark.skipif(
    not os.environ.get("WBEDGE_VIVID"), reason="needs the vivid driver; .ci/vivid runs it in QEMU"
)

SINGLE, MULTI = "/dev/video0", "/dev/video2"
OUTPUTS = {SINGLE: "/dev/video1", MULTI: "/dev/video3"}
SMALL = {"size": (320, 180), "format": "SRGGB10", "black": 0, "estimate_every": 30}
HD = ("--size", "1280x720", "--format", "RG10")
both_kinds = pytest.mark.parametrize("device", [SINGLE, MULTI])


def v4l2(device, *arguments):
    command = ["v4l2-ctl", "-d", device, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def plain_colour_bars():
    for device in (SINGLE, MULTI):
        v4l2(device, "-c", "osd_text_mode=2,test_pattern=0,percentage_of_dropped_buffers=0")
        v4l2(device, "-c", "loop_video=0")


def loop_whole_frames(device, fourcc):
    """The driver would keep the scaling that an earlier, smaller mode left behind."""
    v4l2(device, "-v", f"width=1280,height=720,pixelformat={fourcc}", "-c", "loop_video=1")
    for target in ("crop", "compose"):
        v4l2(device, f"--set-selection=target={target},left=0,top=0,width=1280,height=720")


@contextmanager
def looping_back(device, frame, path):
    frame.tofile(path)
    v4l2(OUTPUTS[device], "-x", "width=1280,height=720,pixelformat=RG10")
    loop_whole_frames(device, "RG10")
    feed = ["--stream-out-mmap", f"--stream-from={path}", "--stream-loop", "--silent"]
    with subprocess.Popen(["v4l2-ctl", "-d", OUTPUTS[device], *feed]) as feeder:
        try:
            time.sleep(3)
            yield
        finally:
            feeder.terminate()


def test_devices_lists_both_cameras_with_commands_that_work(cli):
    printed = cli("devices")
    commands = [line.split()[1:] for line in printed.splitlines() if "wbedge run" in line]
    assert {command[2] for command in commands} == {SINGLE, MULTI}
    assert "1 frames" in cli(*commands[0], "--black", 0, "--frames", 1, "-o", "none")


@both_kinds
@pytest.mark.parametrize("format", ["SRGGB8", "SGRBG10", "SGBRG12", "SBGGR16", "YUYV", "NV12"])
def test_the_bars_have_their_colours(device, format):
    options = SMALL | {"format": format, "black": 0 if format.startswith("S") else None}
    with wbedge.open_camera(device, **options) as stream:
        unity = np.ones((2, 1, 1))
        stream.corrector.lock(wbedge.GainField(unity, stream.source.format.is_srgb))
        first, second = islice(stream, 2)
    assert first.timestamp_s < second.timestamp_s < time.monotonic()
    white, yellow, cyan, green, magenta, red, blue, black = first.picture[90, 20::40] > 128
    assert white.all() and not black.any()
    assert np.array_equal([red, green, blue], np.eye(3))
    assert np.array_equal([cyan, magenta, yellow], 1 - np.eye(3))


@both_kinds
def test_a_looped_back_frame_gives_the_files_bytes(cli, device):
    frame = mosaic(lit(reflectances(1280, 720), 6500, 3000))
    with looping_back(device, frame, "in.raw"):
        cli("run", "in.raw", *HD, "--black", 64, "--save-gains", "g.json", "-o", "file.rgb")
        locked = ("--black", 64, "--gains", "g.json", "--frames", 2)
        cli("run", "--camera", device, *HD, *locked, "-o", "camera.rgb")
    assert Path("camera.rgb").read_bytes() == 2 * Path("file.rgb").read_bytes()


def test_left_aligned_frames_from_an_imx477_need_no_options(cli, tmp_path):
    scene = lit(reflectances(1280, 720), 5000)
    scene[:100] = 0
    words = mosaic(scene)
    (tmp_path / "name").write_text("vi-output, imx477 9-001a\n")
    name = "/sys/class/video4linux/video0/name"
    subprocess.run(["mount", "--bind", tmp_path / "name", name], check=True)
    try:
        with looping_back(SINGLE, words << 6 | words >> 4, "in.raw"):
            printed = cli("run", "--camera", "--frames", 1, "-o", "out.rgb")
    finally:
        subprocess.run(["umount", name], check=True)
    assert "--shift 6" in printed and "black 64" in printed
    picture = np.fromfile("out.rgb", np.uint8).reshape(720, 1280, 3)
    assert picture[:90].max() == 0 and 130 < picture[150].mean() < 170


@both_kinds
def test_a_padded_stride_is_honoured(device):
    pictures = []
    for stride in (None, 704):
        with wbedge.open_camera(device, stride=stride, **SMALL) as stream:
            pictures.append(next(stream).picture)
            assert stream.source.format.stride_bytes == (stride or 640)
    assert np.array_equal(*pictures)


@both_kinds
def test_dropped_and_spoiled_buffers_are_counted(device):
    with wbedge.open_camera(device, fps=60, **SMALL) as stream:
        next(stream)
        v4l2(device, "-c", "percentage_of_dropped_buffers=50,inject_v4l2_buf_flag_error=1")
        frames = list(islice(stream, 20))
    assert stream.dropped == frames[-1].sequence - 20 > 5


@both_kinds
@pytest.mark.parametrize(
    ("fault", "words"), [("disconnect", "unplugged"), ("inject_fatal_streaming_error", "stopped")]
)
def test_a_fault_is_a_clear_error_and_the_recording_plays(cli, device, fault, words):
    import av

    def inject():
        while not (os.path.exists("out.mkv") and os.path.getsize("out.mkv") > 1000):
            time.sleep(0.2)
        v4l2(device, "-c", f"{fault}=1")

    threading.Thread(target=inject, daemon=True).start()
    mode = ("--size", "320x180", "--format", "YUYV")
    printed = cli("run", "--camera", device, *mode, "-o", "out.mkv", fails=True)
    assert words in printed and "--reconnect" in printed
    with av.open("out.mkv") as video:
        assert len(list(video.decode(video=0))) > 0


@both_kinds
@pytest.mark.parametrize("fault", ["disconnect", "inject_fatal_streaming_error"])
def test_reconnect_goes_on_after_a_fault(device, fault, caplog):
    with wbedge.open_camera(device, reconnect=True, **SMALL) as stream:
        first = next(stream)
        v4l2(device, "-c", f"{fault}=1")
        last = list(islice(stream, 8))[-1]
    assert "is connected" in caplog.text and last.sequence >= first.sequence + 8


def test_a_failed_start_leaves_the_camera_free(cli):
    v4l2(SINGLE, "-c", "inject_vidioc_streamon_error=1")
    command = ("run", "--camera", "--size", "320x180", "--frames", 1, "-o", "none")
    assert "cannot use /dev/video0" in cli(*command, fails=True)
    cli(*command, "--report", "r.json")
    assert json.loads(Path("r.json").read_text())["frames"] == 1


def test_bad_requests(cli):
    def refusal(*arguments):
        return cli("run", "--camera", *arguments, "-o", "out.mp4", fails=True)

    assert "SRGGB10: " in refusal(SINGLE, "--format", "pRAA")
    assert "give --black" in refusal(SINGLE, "--format", "RG10")
    assert "no exposure control" in refusal(SINGLE, "--exposure", 1000)
    assert "not a V4L2 video capture node" in refusal(OUTPUTS[SINGLE])
    assert "no camera at /dev/video9" in refusal("/dev/video9")
    with wbedge.open_camera(SINGLE, **SMALL):
        assert "another program" in refusal(SINGLE)
    assert not os.listdir()


def test_no_permission():
    wbedge.open_camera(SINGLE, **SMALL).close()
    os.seteuid(65534)
    try:
        with pytest.raises(wbedge.CameraError, match="video group"):
            wbedge.open_camera(SINGLE, **SMALL)
    finally:
        os.seteuid(0)


def test_changed_controls_are_put_back():
    before = v4l2(SINGLE, "-C", "gain_automatic")
    with wbedge.open_camera(SINGLE, size=(320, 180), format="YUYV", gain=2):
        assert v4l2(SINGLE, "-C", "gain_automatic") != before
    assert v4l2(SINGLE, "-C", "gain_automatic") == before


@both_kinds
def test_other_programs_see_the_output_node_as_a_camera(cli, device):
    colours = np.uint8([[200, 60, 40], [40, 90, 180]])
    colours.repeat(640, axis=0)[None].repeat(720, axis=0).tofile("in.rgb")
    wbedge.write_gains("unity.json", wbedge.GainField(np.ones((2, 1, 1)), for_srgb=True))
    loop_whole_frames(device, "YUYV")

    def watch():
        time.sleep(15)
        try:
            v4l2(device, "--stream-mmap", "--stream-count=3", "--stream-to=seen.yuyv")
        finally:
            os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()
    source = ("in.rgb", "--size", "1280x720", "--format", "RGB24", "--gains", "unity.json")
    cli("run", *source, "--loop", "-o", OUTPUTS[device])
    seen = np.fromfile("seen.yuyv", np.uint8).reshape(-1, 720, 640, 4)
    expected = [[100, 100, 100, 191], [89, 175, 89, 100]]
    assert np.abs(seen[:, 360, [100, 500]].astype(int) - expected).max(axis=(1, 2)).min() <= 2
