"""Simulated sensors behind the interfaces of a V4L2 node and of Picamera2."""

import time
from collections import deque
from concurrent.futures import Future
from types import SimpleNamespace

import numpy as np
from frames import lit, mosaic, reflectances

from wbedge.runtime.cameras.controls import Control, Controls, Limits
from wbedge.runtime.cameras.modes import CameraMode
from wbedge.runtime.cameras.v4l2_camera import V4l2Camera

SIZE = (96, 64)
SCENE = lit(reflectances(*SIZE), 5000)

GAIN_LAWS = {
    "sixteenths": (Control.TEGRA_GAIN, Limits(16, 1024), lambda code: code / 16),
    "0.1 dB": (Control.TEGRA_GAIN, Limits(0, 480, 3), lambda code: 10 ** (code / 200)),
    "0.001 dB": (Control.TEGRA_GAIN, Limits(0, 48001, 100), lambda code: 10 ** (code / 20000)),
    "0.3 dB": (Control.ANALOGUE_GAIN, Limits(0, 140), lambda code: 10 ** (code * 0.015)),
    "imx477": (Control.ANALOGUE_GAIN, Limits(0, 978), lambda code: 1024 / (1024 - code)),
}


class FakeControls(Controls):
    def __init__(self, limits, values=None):
        super().__init__()
        self._limits = limits
        self.values = {control: span.least for control, span in limits.items()} | (values or {})

    def refresh(self):
        pass

    def limits(self, control):
        return self._limits.get(control)

    def get(self, control):
        return self.values[control]

    def _write(self, control, value):
        assert self._limits[control].least <= value <= self._limits[control].most
        self.values[control] = value


class FakeSensor:
    """A raw sensor whose settings take two frames to act, after the frame that is under way."""

    def __init__(self, gain_law="sixteenths", shift=0, black=64, fps=None, extra_controls=None):
        self.gain_control, gain_limits, self.to_gain = GAIN_LAWS[gain_law]
        limits = {Control.TEGRA_EXPOSURE_US: Limits(13, 683710), self.gain_control: gain_limits}
        self.controls = FakeControls(limits | (extra_controls or {}))
        self.shift, self.black, self.fps = shift, black, fps
        self.light, self.scene = 1.0, SCENE
        self.is_silent, self.error, self.is_closed = False, None, False
        self.sequence = -1
        self._under_way = deque([self._setting()] * 2)
        self._rng = np.random.default_rng(0)

    def open(self, request, label="vi-output, imx477 9-001a"):
        return V4l2Camera("/dev/video0", self, self.controls, label, request)

    def modes(self):
        return [CameraMode("SRGGB10", SIZE, 60, fourcc="RG10")]

    def set_format(self, fourcc, size, stride_bytes=0):
        self.stride_bytes = stride_bytes or 2 * size[0]
        return SimpleNamespace(
            fourcc=fourcc, format="SRGGB10", size=size, stride_bytes=self.stride_bytes
        )

    def set_fps(self, fps):
        return self.fps or fps

    def start(self):
        self._started_s = time.monotonic()

    def close(self):
        self.is_closed = True

    def read(self, timeout_s):
        if self.error:
            raise self.error
        if self.is_silent:
            return time.sleep(timeout_s)
        self.sequence += 1
        timestamp_s = 1 + self.sequence / 30
        if self.fps:
            due = int((time.monotonic() - self._started_s) * self.fps)
            self.sequence = max(self.sequence, due)
            timestamp_s = self._started_s + self.sequence / self.fps
            time.sleep(max(timestamp_s - time.monotonic(), 0))
        self._under_way.append(self._setting())
        self.exposure_us, self.gain = self._under_way.popleft()
        self.brightness = self.light * self.exposure_us * self.gain / 10_000
        noisy = self.scene * self.brightness + self._rng.normal(0, 0.001, self.scene.shape)
        words = mosaic(noisy, black=self.black)
        rows = (words << self.shift | words >> 10 - self.shift).view(np.uint8)
        data = np.pad(rows, ((0, 0), (0, self.stride_bytes - rows.shape[1]))).reshape(-1)
        return SimpleNamespace(data=data, sequence=self.sequence, timestamp_s=timestamp_s)

    def _setting(self):
        values = self.controls.values
        return values[Control.TEGRA_EXPOSURE_US], self.to_gain(values[self.gain_control])


class FakeWebcam(FakeSensor):
    def __init__(self, frames):
        limits = {
            Control.AUTO_WHITE_BALANCE: Limits(0, 1),
            Control.EXPOSURE_MODE: Limits(0, 3),
            Control.EXPOSURE_100_US: Limits(3, 2047),
            Control.MAINS_FREQUENCY: Limits(0, 2),
        }
        automatic = {Control.AUTO_WHITE_BALANCE: 1, Control.EXPOSURE_MODE: 3}
        self.controls, self.frames, self.fps = FakeControls(limits, automatic), iter(frames), None

    def modes(self):
        return [CameraMode("MJPEG", SIZE, 30, fourcc="MJPG")]

    def set_format(self, fourcc, size, stride_bytes=0):
        return SimpleNamespace(fourcc=fourcc, format="MJPEG", size=size, stride_bytes=0)

    def read(self, timeout_s):
        data = np.frombuffer(next(self.frames), np.uint8)
        return SimpleNamespace(data=data, sequence=0, timestamp_s=None)


TUNING = {
    "version": 2.0,
    "algorithms": [
        {"rpi.black_level": {"black_level": 4096}},
        {"rpi.awb": {"ct_curve": [2800, 0.9, 0.35, 4600, 0.55, 0.6, 7000, 0.4, 0.8]}},
        {
            "rpi.ccm": {
                "ccms": [
                    {"ct": 2800, "ccm": [1.8, -0.4, -0.4, -0.4, 1.6, -0.2, 0, -1, 2]},
                    {"ct": 7200, "ccm": [1.6, -0.4, -0.2, -0.2, 1.6, -0.4, 0, -0.6, 1.6]},
                ]
            }
        },
    ],
}


class FakePicamera2:
    """An upside-down sensor. A Pi 5 turns unpacked requests into 16 bits and compresses others."""

    is_pi_5, digital_gain = False, 1.0

    def __init__(self, camera_num=0):
        self.camera_properties = {"Model": "imx219"}
        self.sensor_modes = [{"unpacked": "SRGGB10", "size": SIZE, "fps": 47.57}]
        self.camera_controls = {"ScalerCrop": ((0, 0, 8, 8), (1544, 1168, 192, 128), None)}
        self.count = 0
        type(self).latest = self

    @staticmethod
    def global_camera_info():
        return [{"Model": "imx219", "Id": "/base/i2c@1/imx219@10", "Num": 0}]

    @staticmethod
    def load_tuning_file(tuning_file):
        assert tuning_file == "imx219.json"
        return TUNING

    def create_video_configuration(self, main, raw, sensor, controls, buffer_count):
        return {"main": main, "raw": raw, "sensor": sensor, "controls": controls}

    def configure(self, camera_config):
        packed = "_CSI2P" in camera_config["raw"]["format"]
        format = ("BGGR_PISP_COMP1" if packed else "SBGGR16") if self.is_pi_5 else "SBGGR10"
        self.config = camera_config | {"raw": {"format": format, "size": SIZE, "stride": 256}}

    def camera_configuration(self):
        return self.config

    def start(self):
        self.is_running = True

    def capture_request(self, wait):
        self.count += 1
        words = mosaic(0.5 * SCENE, "BGGR") << 6 * self.is_pi_5
        metadata = {
            "SensorTimestamp": 10**9 + 2 * self.count * 33_333_000,
            "FrameDuration": 33_333,
            "ExposureTime": 20_000,
            "AnalogueGain": 2.0,
            "DigitalGain": self.digital_gain,
            "SensorBlackLevels": (4096,) * 4,
        }
        buffer = np.pad(words, ((0, 0), (0, 32))).view(np.uint8).reshape(-1)
        job = Future()
        job.set_result(
            SimpleNamespace(
                make_buffer={"raw": buffer}.get, get_metadata=metadata.copy, release=lambda: None
            )
        )
        return job

    def wait(self, job, timeout=None):
        time.sleep(0.005)
        return job.result(timeout)

    def cancel_all_and_flush(self):
        pass

    def close(self):
        self.is_running = False
