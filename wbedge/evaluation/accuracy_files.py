"""An evaluation's table of images and its sheet of the worst pictures."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from wbedge.evaluation.accuracy import Row, Shown
from wbedge.files.outputs import atomic_path
from wbedge.files.pictures import write_pictures

_CELL = (240, 180)
_CAPTION_HEIGHT = 30
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(path: Path, rows: Sequence[Row]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", -1, "utf-8", "replace", "") as file:
        table = csv.writer(file)
        figures = "delta_e", "mse", "mae", "chroma_kept", "share_outside_hull"
        table.writerow(["group", "image", "method", *figures, "delta_e_outside_hull"])
        for group, name, true_chroma, share, scores in rows:
            # A spreadsheet would run such a name as a formula.
            name = f"'{name}" if name.startswith(_FORMULA_STARTS) else name
            for method, (delta_e, mse, mae, chroma, outside) in scores.items():
                values = delta_e, mse, mae, chroma / max(true_chroma, 1e-9), share, outside
                cells = ("" if value is None else f"{value:.4f}" for value in values)
                table.writerow([group, name, method, *cells])


def write_sheet(path: Path, worst: Sequence[Shown]) -> None:
    width, height = _CELL[0] + 4, _CELL[1] + _CAPTION_HEIGHT
    sheet = Image.new("RGB", (width * len(worst[0].pictures), height * len(worst)), "#444")
    draw = ImageDraw.Draw(sheet)
    for row, shown in enumerate(worst):
        draw.text((2, row * height + 2), ascii(shown.name)[1:-1])
        for column, (caption, picture) in enumerate(shown.pictures.items()):
            draw.text((column * width + 2, row * height + 15), caption)
            sheet.paste(picture.resize(_CELL), (column * width, row * height + _CAPTION_HEIGHT))
    write_pictures({path: np.asarray(sheet)})
