"""Frames to calibrate and check with: the user's own, and our renders."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from wbedge.errors import InputError
from wbedge.files import assets
from wbedge.files.archives import read_arrays
from wbedge.files.stills import InputOptions, find_stills
from wbedge.imaging.sensor import generic_sensor
from wbedge.imaging.still import Still, linear_still
from wbedge.runtime.sources.files import is_clip

NamedStill = tuple[str, Still]

_MOST_USER_FRAMES = 64


def user_frames(paths: Sequence[Path], options: InputOptions) -> Iterator[NamedStill]:
    """Up to 64 frames, spread evenly over the files and through each clip."""
    sources, _ = find_stills(paths, options)
    chosen = sources[:: -(-len(sources) // _MOST_USER_FRAMES)]
    for source in chosen:
        if not is_clip(source.path, options):
            yield source.name, source.read(options)
            continue
        clip = options.open_clip(source.path)
        count = _MOST_USER_FRAMES // len(chosen)
        step = -(-(clip.frame_count or 1) // count)
        for index, rows in islice(enumerate(clip), 0, step * count, step):
            yield (
                f"{source.name}[{index}]",
                Still(rows, clip.format, options.sensor_for(clip.format)),
            )


def packaged_frames(
    purpose: Literal["calibration", "reference"], size: tuple[int, int] | None = None
) -> Iterator[NamedStill]:
    """Path-traced rooms and extreme frames, stretched to `size` if given. The sets share none."""
    arrays = read_arrays(assets.frames_path(purpose), InputError, "set of packaged frames")
    for name, roots in zip(arrays["names"], arrays["sqrt_rgb"], strict=True):
        linear = (roots / np.float32(255)) ** 2
        yield str(name), linear_still(resample(linear, size) if size else linear, generic_sensor())


def resample(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Nearest neighbours of an H x W x C picture, so that no new values appear."""
    columns, rows = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip(size, picture.shape[1::-1], strict=True)
    )
    return np.asarray(picture[rows][:, columns])
