"""One picture of what the network did: presets, pseudo-weights, gain field and hulls."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from wbedge.correction.corrector import Result
from wbedge.errors import InputError
from wbedge.files.figures import new_figure
from wbedge.imaging.arrays import Bytes, Doubles
from wbedge.imaging.kernels.hull import nearest_blends
from wbedge.imaging.presets import PRESET_KELVINS

Pixel = tuple[int, int]
MOST_PIXELS = 5
_WIDEST_PANEL = 640


def pseudo_weights(presets: np.ndarray, output: np.ndarray) -> Doubles:
    """The paper's maps: the output's distance to each of K x H x W x 3 presets, over their sum."""
    distances = np.linalg.norm(presets.astype(np.float64) - output, axis=3) + 1e-9
    return np.asarray(distances / distances.sum(axis=0))


def explain(
    presets: Sequence[Bytes], result: Result, truth: Bytes | None, pixels: Sequence[Pixel]
) -> tuple[Any, list[dict[str, Any]]]:
    """The figure, and the numbers for each pixel. By default three lie across the middle."""
    height, width, _ = result.picture.shape
    pixels = pixels or [(width * sixth // 6, height // 2) for sixth in (1, 3, 5)]
    for x, y in pixels:
        if x >= width or y >= height:
            raise InputError(f"--pixel {x},{y} is outside the {width}x{height} picture")
    step = -(-max(width, height) // _WIDEST_PANEL)
    small = np.stack([preset[::step, ::step, :3] for preset in presets])
    output = result.picture[::step, ::step, :3]
    panel_inches = min(3.2 * height / width, 5) + 0.5
    figure = new_figure(17, 3 * panel_inches + 3.8)
    grid = figure.add_gridspec(4, 5, height_ratios=[*[panel_inches] * 3, 3.8])

    def show(row: int, column: int, image: np.ndarray, title: str, **scale: Any) -> Any:
        axes = figure.add_subplot(grid[row, column], title=title, xticks=[], yticks=[])
        return axes.imshow(image, extent=(0, width, height, 0), **scale)

    weights = pseudo_weights(small, output)
    for column, (letter, kelvin) in enumerate(PRESET_KELVINS.items()):
        show(0, column, small[column], f"preset {letter}, {kelvin:.0f} K")
        scale = {"cmap": "viridis", "vmin": 0, "vmax": weights.max()}
        drawn = show(1, column, weights[column], f"pseudo-weight {letter}: dark is near", **scale)
    figure.colorbar(drawn, shrink=0.8)
    marked = show(2, 0, output, "output").axes
    if truth is not None:
        show(2, 1, truth[::step, ::step], "truth")
    for column, name in enumerate(("red", "blue") if result.gains is not None else ()):
        assert result.gains is not None
        gains = result.gains[..., 2 * column]
        # The scale always spans a tenth, so that a flat field looks flat.
        low, high = min(gains.min(), 0.95 * gains.mean()), max(gains.max(), 1.05 * gains.mean())
        scale = {"cmap": "magma", "vmin": low, "vmax": high, "interpolation": "bilinear"}
        figure.colorbar(show(2, 2 + column, gains, f"gain on {name}", **scale), shrink=0.8)

    figures = []
    for number, (x, y) in enumerate(pixels, 1):
        marked.text(x, y, str(number), ha="center", va="center", bbox={"fc": "w", "pad": 1.5})
        corners = np.array([preset[y, x, :3] for preset in presets], np.float64)
        points = {"output": result.picture[y, x, :3]} | (
            {} if truth is None else {"truth": truth[y, x]}
        )
        axes = figure.add_subplot(
            grid[3, number - 1], projection="3d", title=f"{number}: pixel {x},{y}"
        )
        figures.append(
            {"pixel": [x, y], "presets": corners.tolist(), **_draw_hull(axes, corners, points)}
        )
    return figure, figures


def _draw_hull(axes: Any, corners: Doubles, points: dict[str, Bytes]) -> dict[str, Any]:
    for pair in combinations(corners, 2):
        axes.plot(*np.transpose(pair), color="0.6", linewidth=0.8)
    axes.scatter(*corners.T, c=corners / 255, edgecolors="k", s=45, depthshade=False)
    for letter, corner in zip(PRESET_KELVINS, corners, strict=True):
        axes.text(*corner, f"  {letter}")
    figures: dict[str, Any] = {}
    for (name, codes), style in zip(points.items(), ("r*", "gX"), strict=False):
        point = codes.astype(np.float64)
        nearest = nearest_blends(corners[None], point[None])[0]
        distance = float(np.linalg.norm(nearest - point))
        label = f"{name}, {distance:.1f} codes from the hull"
        axes.plot(*point[:, None], style, markersize=10, label=label)
        axes.plot(*np.transpose([point, nearest]), f"{style[0]}:")
        figures |= {name: codes.tolist(), f"{name}_distance_to_hull": distance}
    axes.set(xlabel="R", ylabel="G", zlabel="B")
    axes.locator_params(nbins=4, integer=True)
    axes.set_box_aspect(None, zoom=0.82)
    axes.legend(loc="upper left", fontsize="small", frameon=False)
    return figures
