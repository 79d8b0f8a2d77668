"""From what `-o` says to outputs."""

import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from wbedge.errors import InputError, OutputError
from wbedge.files.outputs import DISCARD, OutputGuard, names_folder
from wbedge.files.pictures import PICTURE_SUFFIXES
from wbedge.files.video_writer import COMPRESSED_SUFFIXES, VIDEO_SUFFIXES, import_av, open_video
from wbedge.runtime.sinks.pictures import numbered_pictures
from wbedge.runtime.sinks.raw_rgb import rgb_file, standard_output
from wbedge.runtime.sinks.recordings import recording, replacing
from wbedge.runtime.sinks.sink import Output, OutputSettings, Sink
from wbedge.runtime.sinks.v4l2_output import check_output_node, is_video_node, output_node

STANDARD_OUTPUT = "-"


def plan_outputs(
    names: Sequence[str], settings: OutputSettings, guard: OutputGuard
) -> list[Output]:
    suffixes = {Path(name).suffix.lower() for name in names}
    if settings.bits_per_second and not suffixes.intersection(COMPRESSED_SUFFIXES):
        raise InputError("--bitrate is for .mp4 and .mkv; add such an -o, or leave it out")
    if settings.segment_s is not None and not settings.segment_s > 0:
        raise InputError(f"--segment must be above 0 seconds, not {settings.segment_s}")
    if settings.segment_s and not suffixes.intersection((*VIDEO_SUFFIXES, ".rgb")):
        raise InputError("--segment splits a recording; add -o NAME.mp4, or leave it out")
    wanted = [name for name in names if name != DISCARD]
    if repeated := [name for name in wanted if wanted.count(name) > 1]:
        raise OutputError(f"-o {repeated[0]} is given twice; give each output its own name")
    return [_plan(name, settings, guard) for name in wanted]


def _plan(name: str, settings: OutputSettings, guard: OutputGuard) -> Output:
    path = Path(name)
    suffix = path.suffix.lower()
    if name == STANDARD_OUTPUT:
        if sys.stdout.isatty():
            raise OutputError("-o - would write pixels to this terminal; pipe it into a program")
        return Output(standard_output, may_block=True)
    if is_video_node(path):
        check_output_node(path)
        return Output(partial(output_node, path, settings.fps), may_block=True)
    if names_folder(name) or suffix in PICTURE_SUFFIXES:
        pattern = path / "%06d.png" if names_folder(name) else path
        return numbered_pictures(pattern, settings, guard)
    if suffix not in (".rgb", *VIDEO_SUFFIXES):
        kinds = ", ".join((*VIDEO_SUFFIXES, ".rgb", *PICTURE_SUFFIXES))
        raise OutputError(f"cannot write {name}: give a folder/, {kinds}, /dev/videoN, - or none")
    if suffix != ".rgb":
        import_av(f"writing {suffix}")
    guard.check(path)
    is_pipe = os.path.exists(path) and not path.is_file()

    def open_file(path: Path) -> AbstractContextManager[Sink]:
        if suffix == ".rgb":
            return rgb_file(path)
        rates = settings.fps, settings.bits_per_second
        return open_video(path, suffix, *rates, settings.threads, settings.is_live or is_pipe)

    if (settings.is_live or settings.segment_s) and not is_pipe:
        return Output(partial(recording, open_file, path, settings.segment_s))
    return Output(partial(replacing, open_file, path), may_block=is_pipe)
