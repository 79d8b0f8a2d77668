"""From the paths and options that a user gives to stills."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from wbedge.errors import InputError
from wbedge.files.camera_raw import RAW_SUFFIXES, read_camera_raw
from wbedge.files.dumps import Clip
from wbedge.files.inputs import files_in
from wbedge.files.pictures import PICTURE_SUFFIXES, read_picture
from wbedge.files.preset_sets import PresetSet, find_preset_sets, read_preset_set
from wbedge.imaging.format_names import describe_frames, parse_pixel_format
from wbedge.imaging.frame_format import FrameFormat
from wbedge.imaging.readout import Readout
from wbedge.imaging.sensor import BlackLevels, SensorProfile, generic_sensor, srgb_sensor
from wbedge.imaging.still import Still

_DUMP_SUFFIXES = (".raw", ".bin", ".bayer")


@dataclass(frozen=True)
class InputOptions:
    """What a user says about their frames. Size and format together mean headerless."""

    sensor: SensorProfile | None = None
    size: tuple[int, int] | None = None
    format: str | None = None
    stride: int | None = None
    shift: int = 0
    black: float | BlackLevels | None = None
    white: float | None = None
    readout: Readout | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            parse_pixel_format(self.format)
        if (self.size is None) != (self.format is None):
            raise InputError("headerless frames need both --size WxH and --format")
        if self.format is None and (self.stride is not None or self.shift):
            raise InputError(
                "--stride and --shift describe headerless frames; add --size and --format"
            )

    @property
    def is_headerless(self) -> bool:
        return self.format is not None

    def frame_format(self) -> FrameFormat:
        assert self.size is not None and self.format is not None
        return describe_frames(
            self.size,
            self.format,
            stride=self.stride,
            shift=self.shift,
            black=self.black,
            white=self.white,
            levels=self.sensor.levels if self.sensor else None,
            readout=self.readout,
        )

    def sensor_for(self, format: FrameFormat) -> SensorProfile:
        return srgb_sensor() if format.is_srgb else self.sensor or generic_sensor()

    def open_clip(self, path: Path) -> Clip:
        clip = Clip(path, self.frame_format())
        levels = self.sensor.levels if self.sensor else None
        if levels and clip.frame_count and clip.format.bit_depth == 16:
            # A 16-bit format may hold the sensor's samples as they are, not scaled up to fill it.
            samples = next(iter(clip))[:, : clip.format.row_bytes].view(np.uint16)
            if samples.max() < 1 << int(levels.white).bit_length() and np.any(samples & 3):
                clip.format = replace(
                    clip.format,
                    black=levels.black if self.black is None else clip.format.black,
                    white=levels.white if self.white is None else clip.format.white,
                )
        return clip


@dataclass(frozen=True)
class StillSource:
    """One file, or one preset set."""

    path: Path
    preset_set: PresetSet | None = None

    @property
    def name(self) -> str:
        return self.preset_set.name if self.preset_set else self.path.stem

    @property
    def files(self) -> list[Path]:
        return self.preset_set.files if self.preset_set else [self.path]

    def read(self, options: InputOptions) -> Still:
        if self.preset_set:
            return read_preset_set(self.preset_set)
        suffix = self.path.suffix.lower()
        if suffix in PICTURE_SUFFIXES:
            return read_picture(self.path)
        if options.is_headerless and suffix not in RAW_SUFFIXES:
            return _read_first_frame(self.path, options)
        still = read_camera_raw(self.path, options.black, options.white, options.readout)
        if not options.sensor:
            return still
        # A phone writes each shot's own shading into it, which no profile knows better.
        flaws = still.sensor.flaws or options.sensor.flaws
        return replace(still, sensor=replace(options.sensor, flaws=flaws))


def find_stills(paths: Sequence[Path], options: InputOptions) -> tuple[list[StillSource], int]:
    """The stills that files and folders name, and how many stray files in folders were skipped."""
    listing = cache(files_in)

    @cache
    def set_of(folder: Path) -> dict[Path, PresetSet]:
        return {file: found for found in find_preset_sets(listing(folder)) for file in found.files}

    sources: dict[Path, StillSource] = {}
    truths = []
    skipped = 0
    for path in paths:
        files = [path]
        if path.is_dir():
            files = [file for file in listing(path) if _could_be_still(file, options)]
            skipped += len(listing(path)) - len(files)
            if not files:
                raise InputError(f"{path} holds no RAW files, dumps or pictures; check the path")
        for file in files:
            is_picture = file.suffix.lower() in PICTURE_SUFFIXES and file.exists()
            found = set_of(file.parent).get(file) if is_picture else None
            if found and file == path and file not in found.presets.values():
                truths.append((file, found))
                continue
            first = found.files[0] if found else file
            sources.setdefault(first.absolute(), StillSource(first, found))
    # A truth named without its set is a picture like any other.
    alone = [StillSource(f) for f, found in truths if found.files[0].absolute() not in sources]
    return [*sources.values(), *alone], skipped


def _could_be_still(path: Path, options: InputOptions) -> bool:
    if path.suffix.lower() in (*PICTURE_SUFFIXES, *RAW_SUFFIXES, *_DUMP_SUFFIXES):
        return True
    size = path.stat().st_size if options.is_headerless and path.is_file() else 0
    return size > 0 and size % options.frame_format().frame_bytes == 0


def _read_first_frame(path: Path, options: InputOptions) -> Still:
    clip = options.open_clip(path)
    rows = next(iter(clip))
    notes = [clip.leftover_note()] if clip.leftover_bytes else []
    if clip.frame_count != 1:
        notes.append(f"only the first frame of {path} is used; `wbedge run` corrects a whole clip")
    return Still(rows, clip.format, options.sensor_for(clip.format), notes=tuple(notes))
