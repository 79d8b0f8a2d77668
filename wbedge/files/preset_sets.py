"""Sets of five preset pictures, named as the public data sets name them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from wbedge.errors import InputError
from wbedge.files.pictures import PICTURE_SUFFIXES, read_picture
from wbedge.imaging.arrays import at_depth
from wbedge.imaging.presets import PRESET_KELVINS
from wbedge.imaging.still import Still

_LETTERED = re.compile(r"(.+)_([A-Z])(_.+)?")
_TRUTH = "G"
_STYLES = ("_CS", "_AS")
"""Camera standard, and Adobe standard for where that is missing."""


@dataclass(frozen=True)
class PresetSet:
    name: str
    presets: dict[str, Path]
    files: list[Path]
    """Every file of the set, the truth and unused styles too."""

    @property
    def truth(self) -> Path | None:
        return next((path for path in self.files if is_marked_truth(path, self.name)), None)


def is_marked_truth(path: Path, name: str) -> bool:
    return f"{path.stem}_".startswith(f"{name}_{_TRUTH}_")


def find_preset_sets(files: Iterable[Path]) -> list[PresetSet]:
    """Pictures that differ only in a preset letter. A series such as A, B, C, D is no set."""
    groups: dict[str, list[tuple[str, str, Path]]] = defaultdict(list)
    for path in files:
        if path.suffix.lower() in PICTURE_SUFFIXES and (match := _LETTERED.fullmatch(path.stem)):
            groups[match[1]].append((match[2], match[3] or "", path))
    sets = []
    for name, members in groups.items():
        letters = [letter for letter, tail, _ in members if tail != _STYLES[1]]
        repeats = len(set(letters)) < len(letters)
        by_name = defaultdict(list)
        for letter, tail, path in sorted(members, key=lambda member: member[1] == _STYLES[1]):
            by_name[name + tail if repeats and tail not in _STYLES else name].append((letter, path))
        for full_name, lettered in by_name.items():
            presets = {letter: path for letter, path in reversed(lettered) if letter != _TRUTH}
            if len(presets) > 1 and presets.keys() <= PRESET_KELVINS.keys():
                sets.append(PresetSet(full_name, presets, [path for _, path in lettered]))
    return sets


def preset_paths(preset_set: PresetSet) -> list[Path]:
    """In the order of the network's channels."""
    if missing := [letter for letter in PRESET_KELVINS if letter not in preset_set.presets]:
        raise InputError(
            f"the preset set {preset_set.name} lacks {' and '.join(missing)}: add "
            f"{preset_set.name}_{missing[0]}, named like {next(iter(preset_set.presets.values()))}"
        )
    return [preset_set.presets[letter] for letter in PRESET_KELVINS]


def read_preset_set(preset_set: PresetSet) -> Still:
    paths = preset_paths(preset_set)
    stills = [read_picture(path) for path in paths]
    daylight = stills[0].format
    for path, still in zip(paths, stills, strict=True):
        if still.pixels.shape != stills[0].pixels.shape:
            raise InputError(
                f"{path} is {still.format.width}x{still.format.height} but {paths[0].name} is "
                f"{daylight.width}x{daylight.height}; render all five presets at one size"
            )
    planes = [at_depth(s.pixels, stills[0].pixels.dtype).transpose(2, 0, 1) for s in stills]
    return replace(stills[0], presets=np.concatenate(planes))
