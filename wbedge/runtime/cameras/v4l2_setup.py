"""Putting a V4L2 camera's controls where wbedge needs them."""

from contextlib import suppress

from wbedge.errors import CameraError
from wbedge.imaging.format_names import describe_frames
from wbedge.runtime.cameras.camera import CameraRequest
from wbedge.runtime.cameras.controls import Control, Controls
from wbedge.runtime.cameras.exposure_controls import ExposureControls, line_time_us
from wbedge.runtime.cameras.modes import CameraMode

_MANUAL_EXPOSURE = 1
_MAINS_CHOICES = {50: 1, 60: 2}
_TEGRA_ROW_ALIGNMENT = 64
_TEGRA_RATE_UNIT = 1e-6


def prepare_tegra(controls: Controls, mode: CameraMode, stride_bytes: int | None) -> int:
    """Send a Jetson's frames to memory instead of its ISP. Returns the stride to ask for."""
    if not controls.limits(Control.TEGRA_BYPASS_MODE):
        return stride_bytes or 0
    if stride_bytes is None and mode.is_raw:
        row_bytes = describe_frames(mode.size, mode.format).row_bytes
        stride_bytes = row_bytes + -row_bytes % _TEGRA_ROW_ALIGNMENT
    controls.set(Control.TEGRA_BYPASS_MODE, 0)
    controls.set(Control.TEGRA_OVERRIDE, 1)
    controls.set(Control.TEGRA_SENSOR_MODE, mode.index)
    controls.set(Control.TEGRA_STRIDE, stride_bytes or 0)
    return stride_bytes or 0


def set_sensor_rate(controls: Controls, size: tuple[int, int], fps: float) -> float | None:
    """For sensors whose rate is a control. Returns what it became."""
    limits = controls.limits(Control.TEGRA_FRAME_RATE)
    if limits and limits.most * _TEGRA_RATE_UNIT >= 1:
        code = controls.set(Control.TEGRA_FRAME_RATE, fps / _TEGRA_RATE_UNIT)
        return code and code * _TEGRA_RATE_UNIT
    line_us = line_time_us(controls, size[0])
    if line_us and controls.first_of(Control.VERTICAL_BLANKING):
        blanking = controls.set(Control.VERTICAL_BLANKING, 1e6 / fps / line_us - size[1]) or 0
        return 1e6 / (line_us * (size[1] + blanking))
    return None


def check_exposure_request(name: str, controls: ExposureControls, request: CameraRequest) -> None:
    for option, value, span, unit in (
        ("exposure", request.exposure_us, controls.exposure_range_us, " microseconds"),
        ("gain", request.gain, controls.gain_range, ""),
    ):
        if value and not span:
            raise CameraError(f"{name} has no {option} control; leave out --{option}")
        if value and span and not 0.99 * span[0] <= value <= 1.01 * span[1]:
            raise CameraError(
                f"--{option} {value:g} is out of range: in this mode {name} takes "
                f"{span[0]:.6g} to {span[1]:.6g}{unit}"
            )


def take_over_exposure(controls: Controls) -> None:
    controls.set(Control.EXPOSURE_MODE, _MANUAL_EXPOSURE)
    controls.set(Control.AUTO_GAIN, 0)


def hold_white_balance(controls: Controls) -> bool:
    """Whether the camera's own balance is now still."""
    with suppress(OSError):
        return controls.set(Control.AUTO_WHITE_BALANCE, 0) is not None
    return False


def set_webcam_exposure(
    name: str, controls: Controls, exposure: ExposureControls, request: CameraRequest
) -> tuple[float | None, float | None]:
    """A webcam keeps its own automatic exposure, apart from what the user fixes."""
    mains = request.flicker_hz and _MAINS_CHOICES[request.flicker_hz]
    if mains and controls.set(Control.MAINS_FREQUENCY, mains) != mains:
        raise CameraError(f"{name} has no setting for mains flicker; leave out --flicker")
    if request.exposure_us or request.gain:
        take_over_exposure(controls)
    return (
        request.exposure_us and exposure.set_exposure_us(request.exposure_us),
        request.gain and exposure.set_gain(request.gain),
    )
