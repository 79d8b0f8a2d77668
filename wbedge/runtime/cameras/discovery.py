"""Finding cameras, and opening one by name."""

import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from wbedge.errors import CameraError, CameraLostError, MissingExtraError
from wbedge.files.inputs import natural_order
from wbedge.runtime.cameras.camera import Camera, CameraRequest
from wbedge.runtime.cameras.controls import Controls
from wbedge.runtime.cameras.exposure_controls import EXPOSURE_CONTROLS
from wbedge.runtime.cameras.modes import CameraMode
from wbedge.runtime.cameras.pi_camera import PiCamera, modes_of, pi_errors
from wbedge.runtime.cameras.v4l2_camera import V4l2Camera
from wbedge.runtime.cameras.v4l2_errors import NotACameraError, camera_errors
from wbedge.targets.host import read_system_file

if TYPE_CHECKING:
    from wbedge.runtime.cameras.v4l2_node import V4l2Node

DEVICES = Path("/dev")
_NAMES = Path("/sys/class/video4linux")
_PI_RECEIVERS = ("unicam", "rp1-cfe")
_PI_PROCESSORS = ("bcm2835-isp", "pispbe")
_LOOPBACK = "v4l2 loopback"


class FoundCamera(NamedTuple):
    name: str
    """What `--camera` takes."""
    label: str
    modes: list[CameraMode]
    problem: str | None = None


def list_cameras() -> list[FoundCamera]:
    """The best choice first."""
    found = [*_pi_cameras(), *_v4l2_cameras()]
    return sorted(found, key=lambda camera: (bool(camera.problem), _LOOPBACK in camera.label))


def default_camera() -> str:
    cameras = list_cameras()
    if not cameras:
        raise CameraLostError("no camera was found; plug one in, or give a file to read")
    if cameras[0].problem:
        raise CameraError(cameras[0].problem)
    return cameras[0].name


def open_camera(name: str, request: CameraRequest) -> Camera:
    if match := re.fullmatch(r"pi:([0-9]+)", name):
        return PiCamera(_picamera2(), int(match[1]), request)
    path = _path_of(name)
    with ExitStack() as on_failure, camera_errors(path):
        node = on_failure.enter_context(closing(open_node(path)))
        controls, sensor_name = _sensor_controls(path, node)
        on_failure.pop_all()
    return V4l2Camera(str(path), node, controls, _label(node, sensor_name), request)


def lasting_name(name: str) -> str:
    """udev's link to a USB camera, which follows it to a new number; otherwise `name`."""
    links = DEVICES.glob("v4l/by-id/*")
    return next((str(link) for link in links if link.resolve() == _path_of(name).resolve()), name)


def open_node(path: Path, for_output: bool = False) -> "V4l2Node":
    if not sys.platform.startswith("linux"):
        raise CameraError("cameras work on Linux only; give a file or a pipe")
    with camera_errors(path):
        path.stat()
        try:
            from wbedge.runtime.cameras.v4l2_node import V4l2Node
        except ImportError as cause:
            raise MissingExtraError.for_job("a V4L2 device", "camera", cause) from cause
        return V4l2Node(path, for_output)


def _path_of(name: str) -> Path:
    return DEVICES / f"video{name}" if name.isdecimal() else Path(name)


def _v4l2_cameras() -> Iterator[FoundCamera]:
    for path in natural_order(DEVICES.glob("video*")):
        try:
            with camera_errors(path), closing(open_node(path)) as node:
                modes = node.modes()
        except NotACameraError:
            continue
        except (CameraError, MissingExtraError) as error:
            yield FoundCamera(str(path), _system_name(path), [], str(error))
            continue
        if node.driver in _PI_RECEIVERS and not find_spec("picamera2"):
            yield FoundCamera(str(path), _label(node), [], str(_no_picamera2("not installed")))
        elif modes and node.driver not in (*_PI_RECEIVERS, *_PI_PROCESSORS):
            yield FoundCamera(str(path), _label(node), modes)


def _pi_cameras() -> Iterator[FoundCamera]:
    if not find_spec("picamera2"):
        return
    try:
        picamera2 = _picamera2()
    except CameraError as error:
        yield FoundCamera("pi:0", "Raspberry Pi", [], str(error))
        return
    for number, about in enumerate(picamera2.global_camera_info()):
        if "/usb" in about["Id"]:
            continue
        name = f"pi:{number}"
        try:
            with pi_errors(name), closing(picamera2(number)) as camera:
                modes = modes_of(camera)
        except CameraError as error:
            yield FoundCamera(name, about["Model"], [], str(error))
        else:
            yield FoundCamera(name, about["Model"], modes)


def _sensor_controls(path: Path, node: "V4l2Node") -> tuple[Controls, str]:
    """On most boards they are on the sensor's sub-device, which is certain only if it is alone."""
    from wbedge.runtime.cameras.v4l2_controls import V4l2Controls

    own = V4l2Controls(path)
    if own.first_of(*EXPOSURE_CONTROLS) or not node.bus.startswith("platform"):
        return own, _system_name(path)
    sensors = []
    for subdevice in DEVICES.glob("v4l-subdev*"):
        with closing(V4l2Controls(subdevice)) as controls:
            sensors += [subdevice] if controls.first_of(*EXPOSURE_CONTROLS) else []
    if len(sensors) != 1:
        return own, _system_name(path)
    own.close()
    return V4l2Controls(sensors[0]), _system_name(sensors[0])


def _system_name(path: Path) -> str:
    return read_system_file(_NAMES / path.resolve().name / "name")


def _label(node: "V4l2Node", sensor_name: str = "") -> str:
    return ", ".join(dict.fromkeys(filter(None, [node.card, sensor_name, node.driver])))


def _picamera2() -> Any:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as cause:  # Under the wrong NumPy it raises ValueError.
        raise _no_picamera2(cause) from cause
    return Picamera2


def _no_picamera2(cause: object) -> CameraError:
    return CameraError(
        f"a Raspberry Pi camera needs Picamera2 ({cause}). Run `sudo apt install "
        "python3-picamera2`, make the venv with --system-site-packages, and keep the system's NumPy"
    )
