"""Raspberry Pi cameras through Picamera2's raw stream. libcamera keeps control of exposure."""

import time
from collections.abc import Iterator
from concurrent.futures import TimeoutError as JobTimeoutError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from wbedge.errors import CameraError
from wbedge.files.pi_tuning import parse_pi_tuning
from wbedge.imaging.format_names import describe_frames, parse_pixel_format
from wbedge.imaging.readout import Readout
from wbedge.imaging.sensor import Levels, SensorProfile
from wbedge.runtime.cameras.camera import Camera, CameraRequest, never_started, silence_limit_s
from wbedge.runtime.cameras.modes import CameraMode, choose_mode
from wbedge.runtime.sources.source import DEFAULT_FPS, Captured

_MANUAL_FLICKER = 1
_ISP_SIZE = (320, 240)
"""libcamera needs a processed stream for its statistics. Nobody reads it, so it is small."""


class PiCamera(Camera):
    def __init__(self, picamera2: Any, number: int, request: CameraRequest) -> None:
        """`picamera2` is that library's `Picamera2` class."""
        self.name, self.notes = f"pi:{number}", []
        self._job: Any = None
        self._sequence, self._timestamp_s = -1, 0.0
        with pi_errors(self.name), ExitStack() as on_failure:
            self._camera = camera = picamera2(number)
            on_failure.callback(self.close)
            model = camera.camera_properties["Model"]
            mode = choose_mode(self.name, modes_of(camera), _unpacked(request))
            self.name += f" ({model})"
            self.sensor = request.sensor or _own_tuning(picamera2, model)
            self.fps = request.fps or min(mode.fps or DEFAULT_FPS, DEFAULT_FPS)
            self._configure(mode, request)
            camera.start()
            if not (first := self._next_request(silence_limit_s(self.fps))):
                raise never_started(self.name)
            # The order read back wins: a sensor that is mounted upside down gives another.
            stream = camera.camera_configuration()["raw"]
            blacks = first[1].get("SensorBlackLevels")
            self.format = describe_frames(
                stream["size"],
                stream["format"],
                stride=stream["stride"],
                shift=request.shift or 0,
                black=request.black,
                white=request.white,
                levels=Levels(tuple(blacks), 65535) if blacks else self.sensor.levels,
                readout=request.readout or self._readout(),
            )
            on_failure.pop_all()

    def read(self, timeout_s: float) -> Captured | None:
        with pi_errors(self.name):
            if not (completed := self._next_request(timeout_s)):
                return None
        data, metadata = completed
        timestamp_s = metadata["SensorTimestamp"] / 1e9
        # Requests are numbered without gaps, so lost frames show only in the timestamps.
        period_s = metadata.get("FrameDuration", 1e6 / self.fps) / 1e6
        elapsed_s = timestamp_s - self._timestamp_s if self._sequence >= 0 else 0
        self._sequence += max(round(elapsed_s / period_s), 1)
        self._timestamp_s = timestamp_s
        return Captured(
            self.format.rows_of(data[: self.format.frame_bytes]),
            self._sequence,
            timestamp_s,
            time.monotonic(),
            metadata.get("ExposureTime"),
            metadata.get("AnalogueGain"),
            metadata.get("DigitalGain", 1.0),
        )

    def close(self) -> None:
        # A capture that never ended would hold up the stop behind it.
        self._camera.cancel_all_and_flush()
        self._camera.close()

    def _readout(self) -> Readout | None:
        """libcamera gives each mode's part of the sensor as the largest crop on offer."""
        if (flaws := self.sensor.flaws) and not flaws.size:
            area = self._camera.camera_properties["PixelArrayActiveAreas"][0]
            self.sensor = replace(self.sensor, flaws=replace(flaws, size=tuple(area[2:])))
        return Readout(tuple(self._camera.camera_controls["ScalerCrop"][1]))

    def _configure(self, mode: CameraMode, request: CameraRequest) -> None:
        period_us = round(1e6 / self.fps)
        if (request.exposure_us or 0) > period_us:
            raise CameraError(f"--exposure does not fit in a frame of {period_us} us; lower --fps")
        controls = {
            "FrameDurationLimits": (period_us, period_us),
            "ExposureTime": request.exposure_us and round(request.exposure_us),
            "AnalogueGain": request.gain,
            "AeFlickerMode": request.flicker_hz and _MANUAL_FLICKER,
            "AeFlickerPeriod": request.flicker_period_us and round(request.flicker_period_us),
        }
        configuration = self._camera.create_video_configuration(
            main={"size": _ISP_SIZE},
            raw={"format": mode.format, "size": mode.size},
            sensor={"output_size": mode.size, "bit_depth": mode.bit_depth},
            controls={name: value for name, value in controls.items() if value},
            buffer_count=4,
        )
        self._camera.configure(configuration)

    def _next_request(self, timeout_s: float) -> tuple[Any, dict[str, Any]] | None:
        self._job = self._job or self._camera.capture_request(wait=False)
        with suppress(JobTimeoutError):
            request, self._job = self._camera.wait(self._job, timeout_s), None
            try:
                return request.make_buffer("raw"), request.get_metadata()
            finally:
                request.release()
        return None


def modes_of(camera: Any) -> list[CameraMode]:
    """Unpacked, because a Pi 5 answers a request for packed frames with lossy compression."""
    colour = [m for m in camera.sensor_modes if m.get("unpacked", "").startswith("S")]
    return [CameraMode(mode["unpacked"], tuple(mode["size"]), mode["fps"]) for mode in colour]


def _unpacked(request: CameraRequest) -> CameraRequest:
    if request.format is None:
        return request
    pattern, depth, *_ = parse_pixel_format(request.format)
    return replace(request, format=f"S{pattern}{depth}") if len(pattern) == 4 else request


def _own_tuning(picamera2: Any, model: str) -> SensorProfile:
    name = f"{model}.json"
    try:
        return parse_pi_tuning(picamera2.load_tuning_file(name), name)
    except RuntimeError as cause:
        raise CameraError(f"libcamera's {name} was not found; give its path as --sensor") from cause


@contextmanager
def pi_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, IndexError) as cause:
        raise CameraError(
            f"Picamera2 cannot use {name} ({cause.__cause__ or cause}). Close any program that is "
            "using it, and check it with `rpicam-hello --list-cameras`"
        ) from cause
