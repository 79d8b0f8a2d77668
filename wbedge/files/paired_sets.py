"""Preset sets with their truths, in the layouts of the public data sets."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from wbedge.errors import InputError
from wbedge.files.pictures import picture_size, read_codes, srgb_still
from wbedge.files.preset_sets import (
    PresetSet,
    find_preset_sets,
    is_marked_truth,
    preset_paths,
    read_preset_set,
)
from wbedge.imaging.arrays import Bytes, to_eight_bits
from wbedge.imaging.still import Still


@dataclass(frozen=True)
class PairedSet:
    preset_set: PresetSet
    truth: Path

    @property
    def name(self) -> str:
        return self.preset_set.name


def find_pairs(pictures: Sequence[Path]) -> list[PairedSet]:
    """A set's truth is `NAME_G...` beside it, or `NAME` or `NAME_...` in any folder given.

    Every file's header is read, so that a fault shows before any work.
    """
    by_folder = groupby(sorted(pictures, key=lambda path: path.parent), lambda path: path.parent)
    sets = [found for _, files in by_folder for found in find_preset_sets(files)]
    names = {found.name for found in sets}
    used = {path for found in sets for path in found.files if not is_marked_truth(path, found.name)}
    truths = defaultdict(list)
    for path in pictures:
        fields = path.stem.split("_")
        prefixes = ("_".join(fields[:count]) for count in range(len(fields), 0, -1))
        if path not in used and (name := next((p for p in prefixes if p in names), None)):
            truths[name].append(path)
    return [_checked(found, truths[found.name]) for found in sets]


def read_pair(pair: PairedSet, size: tuple[int, int] | None = None) -> tuple[Still, Bytes]:
    """The set and its H x W x 3 truth at 8 bits, in which a masked chart is black."""
    presets, truth = read_preset_set(pair.preset_set).presets, read_codes(pair.truth)
    assert presets is not None
    presets = to_eight_bits(presets)
    if size:
        presets = np.stack([_resized(plane, size) for plane in presets])
        is_masked = _resized(np.where(truth.any(axis=2), 0, 255).astype(np.uint8), size) > 127
        truth = _resized(truth, size) * ~is_masked[..., None]
    return replace(srgb_still(presets[:3].transpose(1, 2, 0)), presets=presets), truth


def _resized(picture: Bytes, size: tuple[int, int]) -> Bytes:
    return np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.BOX))


def _checked(found: PresetSet, candidates: list[Path]) -> PairedSet:
    presets = preset_paths(found)
    if not candidates:
        raise InputError(
            f"{presets[0]} has no truth: add {found.name}_G_AS beside it, or also give the folder "
            f"that holds {found.name}"
        )

    def rank(path: Path) -> tuple[int, bool, bool]:
        shared = os.path.commonpath([path.absolute(), presets[0].absolute()])
        return len(shared), is_marked_truth(path, found.name), path.stem.endswith("_AS")

    truth, *others = sorted(candidates, key=rank, reverse=True)
    if others and rank(others[0]) == rank(truth):
        raise InputError(f"{truth} and {others[0]} could both be one set's truth; remove one")
    size = picture_size(presets[0])
    for path in (*presets[1:], truth):
        if (other := picture_size(path)) != size:
            raise InputError(
                f"{path} is {other[0]}x{other[1]} but {presets[0].name} is {size[0]}x{size[1]}; "
                "a set and its truth must have one size"
            )
    return PairedSet(found, truth)
