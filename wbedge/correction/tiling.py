"""The network over a picture of any size: exact, in bounded memory, and in cache."""

from typing import NamedTuple

import numpy as np

from wbedge.imaging.arrays import Floats
from wbedge.imaging.workers import Workers
from wbedge.targets.engine import Engine

TILE_SIDE = 128
STRIP_PIXELS = 6144
_MOMENTS_HALO = 2
_OUTPUT_HALO = 4
"""One pixel for each 3x3 convolution on the way."""


class _Tile(NamedTuple):
    rows: slice
    columns: slice


def fuse_in_tiles(
    presets: np.ndarray,
    moments_engine: Engine,
    tile_engine: Engine,
    workers: Workers,
    out: np.ndarray,
) -> None:
    """Fill 3 x H x W `out` from 15 x H x W `presets`. Each is integer codes or floats in 0..1."""
    _, height, width = presets.shape
    tiles = [
        _Tile(slice(top, min(top + TILE_SIDE, height)), slice(left, min(left + TILE_SIDE, width)))
        for top in range(0, height, TILE_SIDE)
        for left in range(0, width, TILE_SIDE)
    ]

    def tile_moments(tile: _Tile) -> Floats:
        padded, inner = _with_halo(presets, tile, _MOMENTS_HALO)
        pixel_weights = np.zeros((1, 1, *padded.shape[2:]), np.float32)
        pixel_weights[0, 0, inner.rows, inner.columns] = 1 / (height * width)
        return moments_engine.run(padded, pixel_weights)

    moments = _total(workers.map(tile_moments, tiles))

    def fuse_tile(tile: _Tile) -> None:
        padded, inner = _with_halo(presets, tile, _OUTPUT_HALO)
        fused = tile_engine.run(padded, moments)[0, :, inner.rows, inner.columns]
        store(fused, out[:, tile.rows, tile.columns])

    workers.map(fuse_tile, tiles)


def fuse_in_strips(
    presets: np.ndarray, moments_engine: Engine, engine: Engine, workers: Workers, out: np.ndarray
) -> None:
    """The same for a network that looks at no neighbours, and so needs no halo."""
    pixels, flat_out = presets.reshape(1, len(presets), 1, -1), out.reshape(3, -1)
    assert np.may_share_memory(flat_out, out)
    count = pixels.shape[3]
    strips = [
        slice(start, min(start + STRIP_PIXELS, count)) for start in range(0, count, STRIP_PIXELS)
    ]
    every_pixel = np.full((1, 1, 1, STRIP_PIXELS), 1 / count, np.float32)

    def strip_moments(strip: slice) -> Floats:
        pixel_weights = _filled_out(every_pixel[..., : strip.stop - strip.start])
        return moments_engine.run(as_unit_floats(_filled_out(pixels[..., strip])), pixel_weights)

    moments = _total(workers.map(strip_moments, strips))

    def fuse_strip(strip: slice) -> None:
        fused = engine.run(as_unit_floats(_filled_out(pixels[..., strip])), moments)
        store(fused[0, :, 0, : strip.stop - strip.start], flat_out[:, strip])

    workers.map(fuse_strip, strips)


def as_unit_floats(presets: np.ndarray) -> Floats:
    floats = np.ascontiguousarray(presets, np.float32)
    if presets.dtype.kind == "u":
        floats /= np.float32(256**presets.itemsize - 1)
    return floats


def store(fused: Floats, out: np.ndarray) -> None:
    if out.dtype.kind == "u":
        fused = fused * np.float32(np.iinfo(out.dtype).max) + np.float32(0.5)
    out[...] = fused


def _total(shares: list[Floats]) -> Floats:
    return np.asarray(np.sum(shares, axis=0, dtype=np.float64), np.float32)


def _filled_out(strip: np.ndarray) -> np.ndarray:
    missing = STRIP_PIXELS - strip.shape[3]
    return np.pad(strip, ((0, 0), (0, 0), (0, 0), (0, missing))) if missing else strip


def _with_halo(presets: np.ndarray, tile: _Tile, halo: int) -> tuple[Floats, _Tile]:
    """At the picture's edge there is no halo, so the network pads there as it would untiled."""
    top, left = max(tile.rows.start - halo, 0), max(tile.columns.start - halo, 0)
    padded = presets[None, :, top : tile.rows.stop + halo, left : tile.columns.stop + halo]
    inner = _Tile(
        slice(tile.rows.start - top, tile.rows.stop - top),
        slice(tile.columns.start - left, tile.columns.stop - left),
    )
    return as_unit_floats(padded), inner
