"""The Python API. Arguments mean what the command line's options of the same name do."""

import os
from contextlib import closing
from pathlib import Path
from typing import get_args

from wbedge.correction.corrector import Corrector, Result
from wbedge.correction.network import Network
from wbedge.correction.stills import StillDeveloper
from wbedge.errors import (
    EngineError,
    InputError,
    MissingExtraError,
    ModelError,
    OutputError,
    WbedgeError,
)
from wbedge.files import assets
from wbedge.files.bundles import WEIGHTS, read_bundle
from wbedge.files.camera_raw import read_sensor
from wbedge.files.stills import InputOptions, find_stills
from wbedge.files.weights import Weights, check_tensors, is_pytorch_file, read_weights
from wbedge.imaging.frame_format import Flip, Readout
from wbedge.imaging.frame_pass import ChannelOrder, FramePass
from wbedge.imaging.presets import Mode
from wbedge.imaging.sensor import BlackLevels, SensorProfile
from wbedge.imaging.workers import Workers, thread_count
from wbedge.runtime.networks import network_from_bundle, network_from_weights
from wbedge.targets.catalogue import EngineName

__all__ = [
    "Corrector",
    "EngineError",
    "InputError",
    "MissingExtraError",
    "ModelError",
    "OutputError",
    "Readout",
    "Result",
    "SensorProfile",
    "WbedgeError",
    "correct_file",
    "create_corrector",
    "read_sensor",
]

PathLike = str | os.PathLike[str]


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
    model: PathLike | None = None,
    mode: Mode | None = None,
    engine: EngineName | None = None,
    order: ChannelOrder = "rgb",
    bin: int = 1,
    flip: Flip = "",
    threads: int | None = None,
    estimate_every: int = 1,
    fps: float = 30.0,
) -> Corrector:
    """A corrector for frames of `size` (width, height) in a `format` such as "SRGGB10P"."""
    options = InputOptions(_as_profile(sensor), size, format, stride, shift, black, white, readout)
    frame_format = options.frame_format()
    frame_pass = FramePass(frame_format, bin, flip)
    return Corrector(
        load_network(model, mode, engine, threads),
        options.sensor_for(frame_format),
        frame_pass,
        Workers(threads),
        order=order,
        estimate_every=estimate_every,
        fps=fps,
    )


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
    threads: int | None = None,
) -> Result:
    """What `wbedge correct` makes of one RAW file, dump, picture, or member of a preset set."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder; give one file at a time")
    options = InputOptions(_as_profile(sensor), size, format, stride, shift, black, white)
    (source,), _ = find_stills([Path(path)], options)
    still = source.read(options)
    with (
        closing(load_network(model, mode, engine, threads)) as network,
        closing(Workers(threads)) as workers,
    ):
        return StillDeveloper(still, workers, bin, flip).correct(network)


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
    name = "shipped" if model is None else os.fspath(model)
    return network_from_weights(name, load_weights(model, mode), mode)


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
