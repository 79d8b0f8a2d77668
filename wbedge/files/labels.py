"""A table of RAW files with measured lights, as spreadsheets save it."""

import csv
import io
import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from wbedge.errors import InputError, MissingExtraError
from wbedge.files.camera_raw import read_camera_raw
from wbedge.files.inputs import input_errors
from wbedge.files.scenes import CameraScenes
from wbedge.imaging.frame_pass import FramePass

LABEL_SUFFIXES = (".csv", ".tsv")
_THUMBNAIL_SIZE = 64
_HEADINGS = (
    ("file", "filename", "file name", "name", "image", "path"),
    ("r", "red"),
    ("g", "green"),
    ("b", "blue"),
)
_LAYOUT = "it needs the columns file, r, g and b: a RAW file, and its light in raw camera RGB"


def read_labelled_raws(path: Path) -> list[CameraScenes]:
    """One entry for each camera among the files."""
    by_camera = defaultdict(list)
    for file, light in read_labels(path):
        still = read_camera_raw(file)
        linear = FramePass(still.format, still.sensor).thumbnail(still.rows, _THUMBNAIL_SIZE).rgb
        roots = np.round(255 * np.sqrt(linear / (linear.max() + 1e-9))).astype(np.uint8)
        scene = still.sensor, roots.transpose(1, 2, 0), np.divide(light, light[1]), file.name
        by_camera[still.sensor.neutrals.tobytes()].append(scene)
    cameras = []
    for scenes in by_camera.values():
        sensors, pictures, lights, names = zip(*scenes, strict=True)
        arrays = np.stack(pictures), np.array(lights, np.float32), np.array(names)
        cameras.append(CameraScenes(path.stem, sensors[0], *arrays))
    return cameras


def read_labels(path: Path) -> list[tuple[Path, list[float]]]:
    """Files are relative to the table."""
    rows = _rows(path)
    header = [cell.casefold() for cell in rows[0][1]] if rows else []
    columns = [next((header.index(n) for n in names if n in header), -1) for names in _HEADINGS]
    if min(columns) < 0 or len(rows) < 2:
        raise InputError(f"{path} lacks its heading or its rows; {_LAYOUT}")
    labels = []
    for number, row in rows[1:]:
        try:
            name, *cells = (row[column] for column in columns)
            light = [float(cell.replace(",", ".")) for cell in cells]
            if any(row[len(header) :]) or not all(0 < value < math.inf for value in light):
                raise ValueError("not three positive numbers")
        except (IndexError, ValueError) as cause:
            raise InputError(f"line {number} of {path} is wrong ({cause}); {_LAYOUT}") from cause
        file = path.parent / name.replace("\\", "/")
        if not file.is_file():
            raise InputError(f"line {number} of {path} names {file}, which is missing; correct it")
        labels.append((file, light))
    return labels


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """Those that hold anything, with their line numbers."""
    try:
        from charset_normalizer import from_bytes
    except ImportError as cause:
        raise MissingExtraError.for_job(f"reading {path}", "raw", cause) from cause
    with input_errors(path):
        decoded = from_bytes(
            path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
        )
    text = str(decoded.best() or "").lstrip("\ufeff")
    delimiter = max(",;\t", key=text.strip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as cause:
        raise InputError(f"{path} is not a table ({cause}); save it as CSV") from cause
    return [(number, row) for number, row in rows if any(row) and row[0] != "sep="]
