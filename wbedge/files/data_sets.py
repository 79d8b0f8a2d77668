"""Everything that `train` and `evaluate` read, and its split."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from wbedge.errors import InputError
from wbedge.files.inputs import files_in, input_errors, natural_order, read_json
from wbedge.files.labels import LABEL_SUFFIXES, read_labelled_raws
from wbedge.files.paired_sets import PairedSet, find_pairs
from wbedge.files.pictures import PICTURE_SUFFIXES
from wbedge.files.scenes import CameraScenes, Rooms, held_out, read_scene_file

Split = Literal["train", "val", "test"]
Places = dict[Split, set[str]]


@dataclass(frozen=True)
class DataSet:
    cameras: list[CameraScenes]
    rooms: list[Rooms]
    pairs: list[PairedSet]
    places: Places | None = None
    """From a split file, for the preset sets."""
    files: list[Path] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(map(len, self.cameras)) + sum(map(len, self.rooms)) + len(self.pairs)

    def names(self) -> list[str]:
        folders = {pair.truth.absolute().parent.name for pair in self.pairs}
        return [c.name for c in self.cameras] + [r.name for r in self.rooms] + sorted(folders)

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for path in self.files:
            digest.update(f"{path.name} {path.stat().st_size}".encode(errors="replace"))
        for camera in self.cameras:
            digest.update(camera.lights.tobytes())
        return digest.hexdigest()

    def split(self, part: Split) -> "DataSet":
        """Without a split file every twentieth item is for validation, and none is for testing."""

        def chosen(count: int) -> np.ndarray:
            return {"train": ~held_out(count), "val": held_out(count)}.get(
                part, np.zeros(count, bool)
            )

        cameras = [camera.subset(chosen(len(camera))) for camera in self.cameras]
        rooms = [rooms.subset(chosen(len(rooms))) for rooms in self.rooms]
        if self.places is None:
            pairs = [self.pairs[index] for index in np.flatnonzero(chosen(len(self.pairs)))]
        else:
            places = self.places[part]
            pairs = [pair for pair in self.pairs if {pair.name, pair.name.split("_")[0]} & places]
        subset = DataSet(list(filter(len, cameras)), list(filter(len, rooms)), pairs)
        if not subset:
            advice = "check the split file's places" if self.places else "give at least two scenes"
            raise InputError(f"the '{part}' split is empty; {advice}")
        return subset


def read_data_set(paths: Sequence[Path]) -> DataSet:
    """Scene files, room files, label tables, preset sets with truths, and a split file."""
    files = list(dict.fromkeys(file for path in paths for file in _files(path)))

    def ending(*suffixes: str) -> list[Path]:
        return [file for file in files if file.suffix.lower() in suffixes]

    archives = [read_scene_file(file) for file in ending(".npz")]
    cameras = [archive for archive in archives if isinstance(archive, CameraScenes)]
    cameras += [camera for file in ending(*LABEL_SUFFIXES) for camera in read_labelled_raws(file)]
    pairs = find_pairs(ending(*PICTURE_SUFFIXES))
    splits = {file: _read_places(file, file in paths) for file in ending(".json") if pairs}
    splits = {file: places for file, places in splits.items() if places}
    if len(splits) > 1:
        raise InputError(f"{' and '.join(map(str, splits))} both split the data; give only one")
    used = [*ending(".npz", *LABEL_SUFFIXES), *splits]
    used += [file for pair in pairs for file in (*pair.preset_set.files, pair.truth)]
    rooms = [archive for archive in archives if isinstance(archive, Rooms)]
    data = DataSet(cameras, rooms, pairs, next(iter(splits.values()), None), used)
    if not data:
        raise InputError(
            f"{paths[0]} holds no data; give scene files (.npz), folders of preset sets with their "
            "truths, or a .csv of RAW files and their lights"
        )
    return data


def _files(path: Path) -> list[Path]:
    with input_errors(path):
        if not path.is_dir():
            path.stat()
            return [path]
        folders = [p for p in path.iterdir() if p.is_dir() and not p.name.startswith((".", "__"))]
    return [
        *files_in(path),
        *(file for folder in natural_order(folders) for file in _files(folder)),
    ]


def _read_places(path: Path, was_named: bool) -> Places | None:
    """Lists of places, under keys that contain train, val or test."""
    content = read_json(path)
    items = content.items() if isinstance(content, dict) else []
    lists = {key.lower(): value for key, value in items if isinstance(value, list)}
    if not any(part in key for key in lists for part in get_args(Split)):
        if was_named:
            raise InputError(f"{path} has no list whose key contains train, val or test; add them")
        return None
    return {
        part: {str(place) for key, places in lists.items() if part in key for place in places}
        for part in get_args(Split)
    }
