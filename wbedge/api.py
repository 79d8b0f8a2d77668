"""The Python API. Arguments mean what the command line's options of the same name do."""

import os
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, get_args

from wbedge.correction.corrector import Corrector, Result
from wbedge.correction.network import Network
from wbedge.correction.stills import StillDeveloper
from wbedge.errors import (
    CameraError,
    CameraLostError,
    EngineError,
    InputError,
    MissingExtraError,
    ModelError,
    OutputError,
    WbedgeError,
)
from wbedge.files import assets
from wbedge.files.bundles import WEIGHTS, read_bundle
from wbedge.files.profiles import write_sensor
from wbedge.files.saved_gains import read_gains, write_gains
from wbedge.files.sensors import read_sensor
from wbedge.files.stills import InputOptions, find_stills
from wbedge.files.weights import Weights, check_tensors, is_pytorch_file, read_weights
from wbedge.imaging.frame_format import FrameFormat
from wbedge.imaging.frame_pass import ChannelOrder, Depth
from wbedge.imaging.gain_field import GainField
from wbedge.imaging.presets import Mode
from wbedge.imaging.readout import Flip, Readout
from wbedge.imaging.sensor import BlackLevels, SensorProfile
from wbedge.imaging.workers import Workers, thread_count
from wbedge.runtime.networks import network_from_bundle, network_from_weights
from wbedge.runtime.placement import Place, pass_type
from wbedge.runtime.sources.files import open_file_source
from wbedge.runtime.sources.source import Source
from wbedge.runtime.stream import Stream, StreamFrame
from wbedge.targets.catalogue import EngineName

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "CameraError",
    "CameraLostError",
    "Corrector",
    "EngineError",
    "GainField",
    "InputError",
    "MissingExtraError",
    "ModelError",
    "OutputError",
    "Readout",
    "Result",
    "SensorProfile",
    "Stream",
    "StreamFrame",
    "WbedgeError",
    "correct_file",
    "create_corrector",
    "open_camera",
    "open_stream",
    "read_gains",
    "read_sensor",
    "write_gains",
    "write_sensor",
]

PathLike = str | os.PathLike[str]


class Processing(TypedDict, total=False):
    """The arguments that every stream takes."""

    model: PathLike | None
    mode: Mode | None
    engine: EngineName | None
    order: ChannelOrder
    bin: int
    flip: Flip
    threads: int | None
    estimate_every: int | None
    render_on: Place | None


def create_corrector(
    size: tuple[int, int],
    format: str,
    *,
    sensor: PathLike | SensorProfile | None = None,
    stride: int | None = None,
    shift: int = 0,
    black: float | BlackLevels | None = None,
    white: float | None = None,
    readout: Readout | None = None,
    fps: float = 30.0,
    **processing: "Unpack[Processing]",
) -> Corrector:
    """A corrector for frames of `size` (width, height) in a `format` such as "SRGGB10P"."""
    options = InputOptions(_as_profile(sensor), size, format, stride, shift, black, white, readout)
    frame_format = options.frame_format()
    return _corrector(frame_format, options.sensor_for(frame_format), fps, **processing)


def correct_file(
    path: PathLike,
    *,
    sensor: PathLike | SensorProfile | None = None,
    size: tuple[int, int] | None = None,
    format: str | None = None,
    stride: int | None = None,
    shift: int = 0,
    black: float | BlackLevels | None = None,
    white: float | None = None,
    model: PathLike | None = None,
    mode: Mode | None = None,
    engine: EngineName | None = None,
    bin: int = 1,
    flip: Flip = "",
    depth: Depth | None = None,
    readout: Readout | None = None,
    threads: int | None = None,
) -> Result:
    """What `wbedge correct` makes of one RAW file, dump, picture, or member of a preset set."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder; give one file at a time")
    options = InputOptions(_as_profile(sensor), size, format, stride, shift, black, white, readout)
    (source,), _ = find_stills([Path(path)], options)
    still = source.read(options)
    with (
        closing(load_network(model, mode, engine, threads)) as network,
        closing(Workers(threads)) as workers,
    ):
        return StillDeveloper(still, workers, bin, flip, depth or still.depth).correct(network)


def open_stream(
    path: PathLike,
    *,
    size: tuple[int, int] | None = None,
    format: str | None = None,
    sensor: PathLike | SensorProfile | None = None,
    stride: int | None = None,
    shift: int | None = None,
    black: float | BlackLevels | None = None,
    white: float | None = None,
    fps: float | None = None,
    frames: int | None = None,
    loop: bool = False,
    readout: Readout | None = None,
    **processing: "Unpack[Processing]",
) -> Stream:
    """Every frame of a clip, video or folder, or of "-" for standard input, corrected."""
    options = InputOptions(
        _as_profile(sensor), size, format, stride, shift or 0, black, white, readout
    )
    return _stream(open_file_source(Path(path), options, fps), frames, loop, processing)


def open_camera(
    device: PathLike | int | None = None,
    *,
    size: tuple[int, int] | None = None,
    format: str | None = None,
    fps: float | None = None,
    sensor: PathLike | SensorProfile | None = None,
    stride: int | None = None,
    shift: int | None = None,
    black: float | BlackLevels | None = None,
    white: float | None = None,
    exposure_us: float | None = None,
    gain: float | None = None,
    flicker_hz: int | None = None,
    reconnect: bool = False,
    readout: Readout | None = None,
    frames: int | None = None,
    **processing: "Unpack[Processing]",
) -> Stream:
    """A camera's newest frames, corrected. `device` is "/dev/video2", "pi:0", or None to pick."""
    from wbedge.runtime.cameras.camera import CameraRequest
    from wbedge.runtime.sources.camera import CameraSource

    layout = stride, shift, black, white
    request = CameraRequest(
        size, format, fps, _as_profile(sensor), *layout, exposure_us, gain, flicker_hz, readout
    )
    name = None if device is None else str(device)
    return _stream(CameraSource(name, request, reconnect), frames, False, processing)


def _stream(source: Source, frames: int | None, loop: bool, processing: Processing) -> Stream:
    with ExitStack() as on_failure:
        on_failure.callback(source.close)
        flip = source.orientation.frame_flip(processing.get("flip", ""))
        corrector = _corrector(
            source.format, source.sensor, source.fps, **processing | {"flip": flip}
        )
        stream = Stream(source, on_failure.enter_context(corrector), frames, loop)
        on_failure.pop_all()
    return stream


def _corrector(
    frame_format: FrameFormat,
    sensor: SensorProfile,
    fps: float,
    *,
    model: PathLike | None = None,
    mode: Mode | None = None,
    engine: EngineName | None = None,
    order: ChannelOrder = "rgb",
    bin: int = 1,
    flip: Flip = "",
    threads: int | None = None,
    estimate_every: int | None = None,
    render_on: Place | None = None,
) -> Corrector:
    with ExitStack() as on_failure:
        network = on_failure.enter_context(closing(load_network(model, mode, engine, threads)))
        frame_pass = pass_type(network, render_on)(frame_format, sensor, bin, flip)
        corrector = Corrector(
            network,
            sensor,
            frame_pass,
            Workers(threads),
            order=order,
            estimate_every=estimate_every,
            fps=fps,
        )
        on_failure.pop_all()
    return corrector


def load_network(
    model: PathLike | None,
    mode: Mode | None,
    engine: EngineName | None = None,
    threads: int | None = None,
) -> Network:
    """Without a `mode`, a bundle runs in its own and weights run guided."""
    if mode not in (None, *get_args(Mode)):
        raise InputError(f"--mode must be guided or direct, not {mode!r}")
    if model is not None and Path(model).is_dir():
        return network_from_bundle(read_bundle(Path(model)), mode, engine, thread_count(threads))
    if engine not in (None, "onnxruntime"):
        raise InputError(f"--engine {engine} runs bundles; make one with `wbedge export`")
    mode = mode or "guided"
    if model is None:
        return _shipped_network(mode)
    return network_from_weights(os.fspath(model), load_weights(model, mode), mode)


@cache
def _shipped_network(mode: Mode) -> Network:
    """Loading it takes longer than a small still. It has no state and nothing to close."""
    return network_from_weights("shipped", load_weights(None, mode), mode)


def load_weights(model: PathLike | None, mode: Mode) -> Weights:
    """Our weights, the authors' checkpoint, a bundle's, or with None the shipped ones."""
    path = assets.weights_path(mode) if model is None else Path(model)
    if path.is_dir():
        path = read_bundle(path).path / WEIGHTS
    if is_pytorch_file(path):
        try:
            from wbedge.model.checkpoints import read_checkpoint
        except ImportError as cause:
            raise MissingExtraError.for_job(
                f"the PyTorch checkpoint {path}", "train", cause
            ) from cause
        weights = read_checkpoint(path)
    else:
        weights = read_weights(path)
    check_tensors(weights, path)
    return weights


def _as_profile(sensor: PathLike | SensorProfile | None) -> SensorProfile | None:
    return sensor if sensor is None or isinstance(sensor, SensorProfile) else read_sensor(sensor)
