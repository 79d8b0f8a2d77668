"""Raw sensors and webcams through V4L2."""

import io
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from wbedge.errors import CameraError
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.format_names import describe_frames
from wbedge.imaging.frame_format import Packing
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.sensor import generic_sensor, srgb_sensor
from wbedge.runtime.cameras import levels, v4l2_setup
from wbedge.runtime.cameras.camera import (
    POLL_S,
    Camera,
    CameraRequest,
    never_started,
    silence_limit_s,
)
from wbedge.runtime.cameras.controls import Controls
from wbedge.runtime.cameras.exposure import DELAY_FRAMES, AutoExposure, Setting
from wbedge.runtime.cameras.exposure_controls import EXPOSURE_CONTROLS, ExposureControls
from wbedge.runtime.cameras.known_sensors import find_known_sensor
from wbedge.runtime.cameras.modes import MJPEG, CameraMode, choose_mode
from wbedge.runtime.cameras.v4l2_errors import camera_errors
from wbedge.runtime.sources.source import DEFAULT_FPS, Captured
from wbedge.targets.host import read_system_file

if TYPE_CHECKING:
    from wbedge.runtime.cameras.v4l2_node import V4l2Node

_METERING_SIZE = 16
_ALIGNMENT_FRAMES = 3


class V4l2Camera(Camera):
    def __init__(
        self, name: str, node: "V4l2Node", controls: Controls, label: str, request: CameraRequest
    ) -> None:
        """It owns `node` and `controls`. `label` is what the drivers call the camera."""
        self.name, self.notes = f"{name} ({label})", []
        self._node, self._controls, self._request = node, controls, request
        self._known = find_known_sensor(label)
        self._auto_exposure: AutoExposure | None = None
        self._fixed = Setting(None, None)
        with ExitStack() as on_failure, camera_errors(name):
            on_failure.callback(self.close)
            self._set_mode(choose_mode(name, self._usable_modes(), request))
            exposure = ExposureControls(controls, self._known, self.format.width, self.fps)
            v4l2_setup.check_exposure_request(name, exposure, request)
            if self.format.is_bayer:
                self._start_raw(exposure)
            else:
                self._start_webcam(exposure)
            on_failure.pop_all()

    def read(self, timeout_s: float) -> Captured | None:
        with camera_errors(self.name, is_streaming=True):
            if (frame := self._read(timeout_s)) is None:
                return None
            setting = self._fixed
            if auto := self._auto_exposure:
                setting = auto.setting_at(frame.sequence)
                if auto.wants(frame.sequence):
                    auto.meter(self._pass.thumbnail(frame.rows, _METERING_SIZE), frame.sequence)
        return frame._replace(exposure_us=setting.exposure_us, gain=setting.gain)

    def close(self) -> None:
        self._node.close()
        self._controls.close()

    def _usable_modes(self) -> list[CameraMode]:
        """Unless asked for, raw modes give way to finished ones where black cannot be known."""
        modes = self._node.modes()
        finished = [mode for mode in modes if not mode.is_raw]
        request = self._request
        has_black = self._known or request.black is not None or request.sensor
        is_raw_usable = has_black or self._controls.first_of(*EXPOSURE_CONTROLS)
        return modes if request.format or is_raw_usable else finished or modes

    def _set_mode(self, mode: CameraMode) -> None:
        request, controls = self._request, self._controls
        stride = v4l2_setup.prepare_tegra(controls, mode, request.stride)
        given = self._node.set_format(mode.fourcc, mode.size, stride)
        if given.format is None:
            raise CameraError(
                f"{self.name} gave {given.fourcc} for {mode.format}, which wbedge cannot read; "
                "choose another --format"
            )
        if (given.fourcc, given.size) != (mode.fourcc, mode.size):
            self.notes.append("the driver chose {} {}x{}".format(given.format, *given.size))
        controls.refresh()
        wanted = request.fps or min(mode.fps or DEFAULT_FPS, DEFAULT_FPS)
        reported = self._node.set_fps(wanted)
        self.fps = v4l2_setup.set_sensor_rate(controls, given.size, wanted) or reported or wanted
        controls.refresh()
        if abs(self.fps - wanted) > 0.02 * wanted:
            self.notes.append(f"the driver chose {self.fps:.4g} fps")
        self._is_jpeg = given.format == MJPEG
        self._levels = (request.sensor and request.sensor.levels) or (
            self._known and self._known.levels
        )
        if self._is_jpeg:
            self.format = describe_frames(given.size, "RGB24")
            return
        # A YUV encoding that the user names overrules the driver's.
        is_named = ":" in (request.format or "") and given.fourcc == mode.fourcc
        self.format = describe_frames(
            given.size,
            request.format if is_named and request.format else given.format,
            stride=given.stride_bytes or None,
            black=request.black,
            white=request.white,
            levels=self._levels or None,
            readout=request.readout,
        )

    def _start_webcam(self, exposure: ExposureControls) -> None:
        self.sensor = srgb_sensor()
        fixed = v4l2_setup.set_webcam_exposure(self.name, self._controls, exposure, self._request)
        self._fixed = Setting(*fixed)
        if not v4l2_setup.hold_white_balance(self._controls):
            self.notes.append("the driver has no control to hold the camera's own white balance")
        self._node.start()

    def _start_raw(self, exposure: ExposureControls) -> None:
        request = self._request
        self.sensor = request.sensor or generic_sensor()
        knows_black = bool(self._levels) or request.black is not None
        if not exposure.exposure_range_us and not knows_black:
            raise self._needs_black("it has no exposure control to measure it with")
        if not exposure.exposure_range_us and request.flicker_hz:
            raise CameraError(f"{self.name} has no exposure control; leave out --flicker")
        if exposure.exposure_range_us or request.gain:
            v4l2_setup.take_over_exposure(self._controls)
        else:
            self.notes.append("the driver has no exposure control, so exposure stays as it is")
        v4l2_setup.hold_white_balance(self._controls)
        self._node.start()
        self._align(knows_black)
        if not knows_black:
            self._measure_black(exposure)
        self._pass = FramePass(self.format)
        self._auto_exposure = AutoExposure(exposure, request, self.fps)
        self._skip(DELAY_FRAMES)

    def _align(self, knows_black: bool) -> None:
        format, shift = self.format, self._request.shift
        if shift is None and format.packing == Packing.WORD and format.bit_depth < 16:
            compatible = read_system_file(Path("/proc/device-tree/compatible"))
            expected = levels.shift_of_soc(compatible, format.bit_depth)
            frames = [self._skip(1)[:, : format.row_bytes] for _ in range(_ALIGNMENT_FRAMES)]
            words = np.concatenate([rows.view(np.uint16)[::3] for rows in frames])
            black = min(format.black) if knows_black else None
            shift = levels.find_shift(words, format.bit_depth, expected, black)
            basis = "confirmed on" if shift == expected else "found from"
            self.notes.append(f"alignment: --shift {shift}, {basis} the first frames")
        self.format = replace(format, shift_bits=shift or 0)

    def _measure_black(self, exposure: ExposureControls) -> None:
        exposure.set_exposure_us(0)
        if exposure.gain_range:
            exposure.set_gain(exposure.gain_range[0])
        black = levels.measure_black(self._skip(DELAY_FRAMES + 2), self.format)
        if black is None:
            raise self._needs_black("light shows even at the least exposure")
        self.format = replace(self.format, black=(black,) * 4)
        self.notes.append(f"measured black as {black:g} at the least exposure")

    def _needs_black(self, reason: str) -> CameraError:
        return CameraError(
            f"the black level of {self.name} is unknown, and {reason}; give --black (often 64 at "
            "10 bits)"
        )

    def _skip(self, count: int) -> Bytes:
        """The last of the next `count` frames."""
        deadline_s = time.monotonic() + silence_limit_s(self.fps) + count / self.fps
        while time.monotonic() < deadline_s:
            if (frame := self._read(POLL_S)) and (count := count - 1) == 0:
                return frame.rows
        raise never_started(self.name)

    def _read(self, timeout_s: float) -> Captured | None:
        if (buffer := self._node.read(timeout_s)) is None:
            return None
        received_s, size = time.monotonic(), self.format.frame_bytes
        data = _decode_jpeg(buffer.data, self.format.width) if self._is_jpeg else buffer.data
        if len(data) < size:
            return None
        rows = self.format.rows_of(data[:size])
        return Captured(rows, buffer.sequence, buffer.timestamp_s or received_s, received_s)


def _decode_jpeg(data: Bytes, width: int) -> Bytes:
    """Empty for a torn frame, which USB cameras send now and then."""
    try:
        with Image.open(io.BytesIO(data.data), formats=["JPEG"]) as image:
            if image.width == width:
                return np.asarray(image.convert("RGB")).reshape(-1)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        pass
    return data[:0]
