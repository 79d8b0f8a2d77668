"""Lens shading and hot pixels. They are kept in full-sensor coordinates and placed on a frame."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from wbedge.errors import InputError
from wbedge.imaging.arrays import Doubles, Floats, Integers
from wbedge.imaging.colour import interpolate_in_mired
from wbedge.imaging.readout import FLIPS, Readout

GRID_CELLS = 32
MOST_HOT_PIXELS = 100_000
_MOST_CELLS = 256
_LARGEST_GAIN = 32
NO_SHADING = np.empty((3, 0, 0), np.float32)
NO_DEFECTS = np.empty((0, 4), np.int32)


@dataclass(frozen=True, eq=False)
class Shading:
    kelvins: Doubles
    gains: Doubles
    """K x 3 x h x w on red, green and blue, at the centres of cells that tile the sensor."""

    def __post_init__(self) -> None:
        shape = self.gains.shape
        if len(shape) != 4 or shape[:2] != (len(self.kelvins), 3) or max(shape) > _MOST_CELLS:
            raise InputError(f"shading must be three tables of at most {_MOST_CELLS} cells a side")
        is_sound = (self.gains > 1 / _LARGEST_GAIN) & (self.gains < _LARGEST_GAIN)
        if not is_sound.all() or (self.kelvins < 1).any():
            raise InputError(
                f"shading gains must lie between 1/{_LARGEST_GAIN} and {_LARGEST_GAIN}"
            )


@dataclass(frozen=True, eq=False)
class SensorFlaws:
    size: tuple[int, int] | None
    """The full sensor's width and height, where known."""
    shading: Shading | None = None
    hot_pixels: Integers | None = None
    """N x 2: column and row."""
    pattern: str | None = None
    """The full sensor's Bayer order, where known. Another order reveals a flip."""

    def describe(self) -> str:
        hot = self.hot_pixels is not None and len(self.hot_pixels) and "hot pixels"
        return " and ".join(filter(None, [self.shading and "shading", hot]))  # type: ignore[list-item]


class PlacedFlaws:
    """The corrections for frames of one size and readout."""

    def __init__(self, flaws: SensorFlaws | None, readout: Readout | None, size: tuple[int, int]):
        self.defects = NO_DEFECTS
        self._shading = flaws.shading if flaws and readout else None
        if not flaws or not readout:
            return
        if flaws.hot_pixels is not None:
            self.defects = _defects(flaws.hot_pixels, readout, size)
        if self._shading:
            left, top, width, height = _crop_of(readout, size)
            full_width, full_height = flaws.size or (width, height)
            self._columns = left / full_width, width / full_width, "h" in readout.flip
            self._rows = top / full_height, height / full_height, "v" in readout.flip
            nodes = np.clip((np.arange(GRID_CELLS + 2) - 0.5) / GRID_CELLS, 0, 1)
            self._nodes = self._sampled(nodes, nodes)
            self.cells = cache(self.cells)  # type: ignore[method-assign]

    @property
    def has_shading(self) -> bool:
        return self._shading is not None

    def nodes(self, kelvin: float) -> Floats:
        """3 x 34 x 34 gains for the pass: at each cell's centre, and at the frame's edges."""
        if not self._shading:
            return NO_SHADING
        return interpolate_in_mired(kelvin, self._shading.kelvins, self._nodes).astype(np.float32)

    def cells(self, height: int, width: int, kelvin: float) -> Floats:
        """3 x `height` x `width` gains for a small picture of the whole frame."""
        assert self._shading
        sampled = self._sampled(*((np.arange(side) + 0.5) / side for side in (height, width)))
        return interpolate_in_mired(kelvin, self._shading.kelvins, sampled).astype(np.float32)

    def _sampled(self, rows: Doubles, columns: Doubles) -> Doubles:
        assert self._shading
        gains = self._shading.gains
        down, across = (
            linear_weights(start + span * (1 - shares if is_flipped else shares), cells)
            for shares, (start, span, is_flipped), cells in zip(
                (rows, columns), (self._rows, self._columns), gains.shape[2:], strict=True
            )
        )
        return np.asarray(np.exp(down @ np.log(gains) @ across.T))


def linear_weights(shares: Doubles, cells: int) -> Doubles:
    """N x `cells`: interpolation between cell centres, and on past them, at shares of a side."""
    if cells == 1:
        return np.ones((len(shares), 1))
    positions = shares * cells - 0.5
    lower = np.clip(positions.astype(int), 0, cells - 2)
    beyond = (positions - lower)[:, None]
    return np.asarray(np.eye(cells)[lower] * (1 - beyond) + np.eye(cells)[lower + 1] * beyond)


def locate(
    flaws: SensorFlaws | None, readout: Readout, size: tuple[int, int], pattern: str
) -> Readout | None:
    """Where a frame lies on the sensor; None if nothing says. One of full size needs no crop."""
    if flaws is None:
        return None
    if readout.crop is None and not readout.is_whole:
        if flaws.size and (size[0] > flaws.size[0] or size[1] > flaws.size[1]):
            raise _misfit("{}x{} frame".format(*size), flaws.size)
        if size != flaws.size:
            return None
    if flaws.size is None:
        return readout if readout.crop is None else None
    left, top, width, height = crop = readout.crop or (0, 0, *flaws.size)
    if left + width > flaws.size[0] or top + height > flaws.size[1]:
        raise _misfit(f"crop {left},{top},{width},{height}", flaws.size)
    binning = max(round(width / size[0]), 1)
    if any(
        abs(whole - binning * side) >= 2 * binning
        for whole, side in zip(crop[2:], size, strict=True)
    ):
        raise InputError(
            f"a {size[0]}x{size[1]} frame is not {width}x{height} sensor pixels, binned or not; "
            "give --crop the part of the sensor that it covers"
        )
    flip = readout.flip
    if not flip and flaws.pattern and len(pattern) == 4 and not (width % 2 or height % 2):
        row, column = divmod(pattern.index("R") ^ flaws.pattern.index("R"), 2)
        flip = FLIPS[(column ^ left % 2) + 2 * (row ^ top % 2)]
    return Readout(crop, binning, flip)


def _misfit(what: str, size: tuple[int, int]) -> InputError:
    return InputError(
        f"the {what} does not fit the profile's {size[0]}x{size[1]} sensor; give --sensor this "
        "camera's profile, calibrated at full size"
    )


def _crop_of(readout: Readout, size: tuple[int, int]) -> tuple[int, int, int, int]:
    return readout.crop or (0, 0, *size)


def _defects(hot_pixels: Integers, readout: Readout, size: tuple[int, int]) -> Integers:
    """N x 4, by row: row, column, and the nearest sound columns of that colour on either side."""
    left, top, width, height = _crop_of(readout, size)
    places = hot_pixels - (left, top)
    is_flipped = "h" in readout.flip, "v" in readout.flip
    places = np.where(is_flipped, np.subtract((width - 1, height - 1), places), places)
    # A sensor bins sites of one colour, so the mosaic keeps its order.
    places = places // (2 * readout.binning) * 2 + places % 2
    inside = set(map(tuple, places[((places >= 0) & (places < size)).all(axis=1)].tolist()))

    def nearest_sound(x: int, y: int, step: int) -> int | None:
        columns = range(x, size[0] if step > 0 else -1, step)
        return next((column for column in columns if (column, y) not in inside), None)

    defects = []
    for x, y in inside:
        sound = [c for c in (nearest_sound(x, y, -2), nearest_sound(x, y, 2)) if c is not None]
        defects += [(y, x, sound[0], sound[-1])] if sound else []
    return np.array(sorted(defects), np.int32).reshape(-1, 4)
