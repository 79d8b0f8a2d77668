import ast
import errno
import inspect
import io
import json
import os
import sys
import time
from importlib.machinery import ModuleSpec
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fake_cameras import GAIN_LAWS, SCENE, TUNING, FakePicamera2, FakeSensor, FakeWebcam
from frames import cast_deg, mosaic, write_photo
from hypothesis import given
from hypothesis import strategies as st

import wbedge
from wbedge.imaging.colour import decode_srgb
from wbedge.runtime.cameras import camera, discovery, levels
from wbedge.runtime.cameras.camera import CameraRequest
from wbedge.runtime.cameras.controls import Control, Limits
from wbedge.runtime.cameras.modes import CameraMode, choose_mode


@pytest.fixture(autouse=True)
def no_real_cameras(monkeypatch, tmp_path):
    monkeypatch.setattr(discovery, "DEVICES", tmp_path / "dev")


@pytest.fixture
def plug(monkeypatch):
    """Each opening of a camera gets the next of these sensors, or raises it."""

    def plug_in(*sensors, label="imx477"):
        waiting = iter(sensors)

        def open_camera(name, request):
            if isinstance(sensor := next(waiting), Exception):
                raise sensor
            return sensor.open(request, label)

        monkeypatch.setattr(discovery, "open_camera", open_camera)
        monkeypatch.setattr(discovery, "default_camera", lambda: "/dev/video0")
        return sensors[0]

    return plug_in


def brightness_in_stops(sensor, opened, frames):
    return np.log2([opened.read(0) and sensor.brightness for _ in range(frames)])


@pytest.mark.parametrize("law", GAIN_LAWS)
@pytest.mark.parametrize("light", [3, 0.25, 0.12])
@pytest.mark.parametrize("brighter_first", [False, True])
def test_exposure_settles_from_four_stops_within_a_second(law, light, brighter_first):
    sensor = FakeSensor(law)
    sensor.light, after = (4 * light, light / 4) if brighter_first else (light / 4, 4 * light)
    opened = sensor.open(CameraRequest(black=64), "imx477" if law == "imx477" else "unknown")
    settled = brightness_in_stops(sensor, opened, 90)[-1]
    sensor.light = after
    errors = brightness_in_stops(sensor, opened, 90) - settled
    assert np.abs(errors[30:]).max() < 0.25 and np.ptp(errors[45:]) == 0
    # It may pass the mark once; it may not swing back past it.
    signs = np.sign(errors[np.abs(errors) > 0.25])
    assert np.count_nonzero(np.diff(signs)) <= 1


@pytest.mark.parametrize("law", ["sixteenths", "0.1 dB", "imx477"])
def test_each_frame_reports_the_setting_that_made_it(law):
    sensor = FakeSensor(law)
    opened = sensor.open(CameraRequest(), "imx477" if law != "0.1 dB" else "imx219")
    sensor.light = 0.05
    for _ in range(30):
        frame = opened.read(0)
        assert frame.exposure_us == sensor.exposure_us
        assert frame.gain == pytest.approx(sensor.gain, rel=0.1)


@pytest.mark.parametrize(("hertz", "period_us"), [(50, 10_000), (60, 8333.3)])
@pytest.mark.parametrize("light", [0.3, 0.2, 0.05])
def test_flicker_keeps_to_whole_periods(hertz, period_us, light):
    sensor = FakeSensor()
    sensor.light = light
    stops = brightness_in_stops(sensor, sensor.open(CameraRequest(flicker_hz=hertz)), 60)
    periods = sensor.exposure_us / period_us
    assert periods == pytest.approx(round(periods), abs=0.001) and periods > 0.9
    assert stops[-1] == pytest.approx(np.log2(0.16 / SCENE[..., 1].mean()), abs=0.25)


def test_what_the_user_fixes_stays_fixed():
    for request in (CameraRequest(exposure_us=2000), CameraRequest(gain=2)):
        sensor = FakeSensor()
        brightness_in_stops(sensor, sensor.open(request), 40)
        assert sensor.exposure_us == 2000 if request.exposure_us else sensor.gain == 2
        assert sensor.brightness == pytest.approx(0.16 / SCENE[..., 1].mean(), rel=0.2)
    with pytest.raises(wbedge.CameraError, match="takes 1 to 64"):
        FakeSensor().open(CameraRequest(gain=100))


@pytest.mark.parametrize("shift", [0, 4, 6])
def test_an_imx477_needs_no_options(cli, plug, shift):
    tegra = {Control.TEGRA_BYPASS_MODE: Limits(0, 1), Control.TEGRA_STRIDE: Limits(0, 65535)}
    sensor = plug(FakeSensor(shift=shift, extra_controls=tegra))
    sensor.controls.values[Control.TEGRA_BYPASS_MODE] = 1
    sensor.scene = SCENE * (np.arange(64) >= 16)[:, None, None]
    printed = cli("run", "--camera", "--frames", 30, "-o", "out.rgb")
    assert f"--shift {shift}" in printed and "black 64" in printed
    picture = np.fromfile("out.rgb", np.uint8).reshape(-1, 64, 96, 3)[-1]
    assert picture[:12].mean() < 5 and picture[17:20].mean() > 80
    assert sensor.is_closed and sensor.controls.values[Control.TEGRA_BYPASS_MODE] == 1


@given(
    shift=st.sampled_from([0, 4, 6]),
    expected=st.sampled_from([0, 6]),
    brightness=st.floats(0, 5),
    repeats=st.booleans(),
)
def test_alignment_is_found_in_any_light_whatever_the_board_claims(
    shift, expected, brightness, repeats
):
    samples = mosaic(SCENE * brightness) + np.random.default_rng(0).integers(2, size=(64, 96))
    samples = np.minimum(samples, 1023).astype(np.uint16)
    words = samples << shift | (samples >> 10 - shift) * np.uint16(repeats)
    assert levels.find_shift(words, 10, expected, 64) == shift


def test_an_unknown_black_level_is_measured_or_asked_for():
    assert FakeSensor(black=42).open(CameraRequest(), "other").format.black == (42,) * 4
    sunlit = FakeSensor()
    sunlit.light = 200
    with pytest.raises(wbedge.CameraError, match="give --black"):
        sunlit.open(CameraRequest(), "other")
    assert sunlit.is_closed


def test_a_webcams_balance_is_held_and_restored_and_torn_jpegs_are_skipped(plug):
    buffer = io.BytesIO()
    write_photo(buffer, (96, 64), format="JPEG")
    webcam = plug(FakeWebcam(cycle([buffer.getvalue(), buffer.getvalue()[:700], b""])))
    before = dict(webcam.controls.values)
    with wbedge.open_camera(exposure_us=10_000, flicker_hz=60) as stream:
        frames = list(islice(stream, 3))
        held = [webcam.controls.values[control] for control in before]
    assert held == [0, 1, 100, 2] and webcam.controls.values == before
    assert frames[2].exposure_us == 10_000 and cast_deg(frames[2].picture[:16]) < 4


def test_a_slow_reader_gets_fresh_frames_and_drops_are_counted(plug):
    plug(FakeSensor(fps=60))
    with wbedge.open_camera(frames=30) as stream:
        newest_seen = []
        for frame in stream:
            time.sleep(0.05)
            newest_seen.append(frame.sequence)
    # Sixty a second into twenty: a queue would deliver them one by one.
    assert np.median(np.diff(newest_seen)) >= 2
    assert stream.dropped == newest_seen[-1] + 1 - 30


def test_frames_stay_whole_after_the_stream_has_moved_on(plug):
    plug(FakeSensor())
    with wbedge.open_camera(frames=20) as stream:
        kept = [(frame.picture[5:], frame.picture[5:].copy()) for frame in stream]
    assert all((view == copy).all() for view, copy in kept)


def test_a_silent_camera_times_out_and_its_recording_plays(cli, plug, monkeypatch):
    av = pytest.importorskip("av")
    monkeypatch.setattr(camera, "_SILENCE_S", 0.3)
    sensor = plug(FakeSensor(fps=60))
    read = sensor.read
    sensor.read = lambda timeout_s: read(timeout_s) if sensor.sequence < 40 else None
    assert "sent no frame" in cli("run", "--camera", "-o", "out.mp4", fails=True)
    with av.open("out.mp4") as video:
        ticks = np.array([frame.time for frame in video.decode(video=0)]) * 60
    assert len(ticks) > 3 and ticks == pytest.approx(ticks.round(), abs=0.01)


def test_reconnect_waits_and_keeps_the_lock(plug):
    first = FakeSensor(fps=60)
    plug(wbedge.CameraLostError("absent"), first, wbedge.CameraError("busy"), FakeSensor(fps=60))
    with wbedge.open_camera(reconnect=True) as stream:
        next(stream)
        stream.corrector.lock()
        first.error = OSError(errno.ENODEV, "No such device")
        frames = list(islice(stream, 8))
    assert first.is_closed and frames[-1].status == "locked"
    assert (np.diff([frame.sequence for frame in frames]) > 0).all()


def test_the_log_has_a_line_each_interval(cli, plug, monkeypatch):
    monkeypatch.setattr("wbedge.runtime.vitals.LOG_INTERVAL_S", 0.1)
    plug(FakeSensor(fps=60))
    printed = cli("run", "--camera", "--frames", 20, "-o", "none", "--report", "r.json")
    assert printed.count(" in all)") >= 2
    assert json.loads(Path("r.json").read_text())["latency_ms"]["median"] > 0


def test_the_default_mode_is_the_nearest_to_1080p30():
    sizes = {(640, 480): 30, (1280, 720): 10, (1920, 1080): 5}
    modes = [CameraMode("YUYV", size, fps) for size, fps in sizes.items()]
    modes += [CameraMode("MJPEG", size, 30) for size in sizes]
    assert choose_mode("c", modes, CameraRequest()) == CameraMode("MJPEG", (1920, 1080), 30)
    assert choose_mode("c", modes, CameraRequest(size=(640, 480))).format == "YUYV"
    assert choose_mode("c", modes, CameraRequest(format="yuyv")).size == (640, 480)
    with pytest.raises(wbedge.CameraError, match="YUYV: 640x480 at 30 fps"):
        choose_mode("c", modes, CameraRequest(fps=60))


def test_no_camera(cli):
    assert "no camera was found" in cli("run", "--camera", "-o", "none", fails=True)
    assert "no camera found" in cli("devices")
    assert "need --camera" in cli("run", "clip.raw", "--gain", 2, fails=True)


@pytest.fixture
def pi(monkeypatch):
    module = SimpleNamespace(Picamera2=FakePicamera2, __spec__=ModuleSpec("picamera2", None))
    monkeypatch.setitem(sys.modules, "picamera2", module)


@pytest.mark.usefixtures("pi")
def test_a_pi_4_and_a_pi_5_give_the_same_picture_and_apply_digital_gain(monkeypatch, cli):
    pictures = []
    for is_pi_5, digital_gain in ((False, 1), (True, 1), (True, 1.5)):
        monkeypatch.setattr(FakePicamera2, "is_pi_5", is_pi_5)
        monkeypatch.setattr(FakePicamera2, "digital_gain", digital_gain)
        with wbedge.open_camera(format="SRGGB10P", flicker_hz=50) as stream:
            frame = list(islice(stream, 2))[-1]
        pictures.append(decode_srgb(frame.picture / 255))
        assert stream.source.sensor.name == "imx219.json" and stream.dropped >= 1
        assert (frame.exposure_us, frame.gain) == (20_000, 2)
        assert FakePicamera2.latest.config["controls"]["AeFlickerPeriod"] == 10_000
        assert not FakePicamera2.latest.is_running
    assert np.abs(pictures[0] - pictures[1]).max() < 0.01
    assert pictures[2][:16].mean() / pictures[1][:16].mean() == pytest.approx(1.5, rel=0.02)
    assert "wbedge run --camera pi:0 --format SRGGB10 --size 96x64" in cli("devices")


def test_the_fake_picamera2_has_the_real_librarys_signatures():
    if not (folder := os.environ.get("WBEDGE_PICAMERA2")):
        pytest.skip("set WBEDGE_PICAMERA2 to a folder that holds Picamera2's source")
    source = Path(folder, "picamera2/picamera2.py").read_text()
    source += Path(folder, "picamera2/request.py").read_text()
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for name, method in inspect.getmembers(FakePicamera2, inspect.isfunction):
        real = [{a.arg for a in node.args.args} for node in functions if node.name == name]
        assert any(set(inspect.signature(method).parameters) <= names for names in real), name
    names = {node.name for node in functions}
    assert {"make_buffer", "get_metadata", "release", "sensor_modes", "camera_properties"} <= names
    assert all(f'"{key}"' in source for key in ("unpacked", "fps", "stride", "Model", "Id"))


def test_a_tuning_file_is_read_as_libcamera_reads_it(tmp_path):
    (tmp_path / "sensor.json").write_text(json.dumps(TUNING), "utf-8-sig")
    sensor = wbedge.read_sensor(tmp_path / "sensor.json")
    assert sensor.neutral_at(5000) == pytest.approx([0.525, 1, 0.6333], abs=1e-3)
    assert sensor.matrix_at(5000)[0] == pytest.approx([1.7, -0.4, -0.3])
    assert wbedge.create_corrector((8, 8), "SRGGB12", sensor=sensor).format.black[0] == 256


def test_real_tuning_files(data):
    for path in data.glob("pi-tuning/*/*.json"):
        if "mono" in path.name:
            with pytest.raises(wbedge.InputError, match="monochrome"):
                wbedge.read_sensor(path)
            continue
        sensor = wbedge.read_sensor(path)
        assert sensor.is_guess == ("noir" in path.name)
        assert sensor.levels.black[0] == (3840 if "296" in path.name else 4096)
        assert sensor.neutral_at(2850)[0] > sensor.neutral_at(6500)[0]
