"""The two GPU kernels: the thumbnail and the render. What they do to a pixel is the CPU's code."""

import warnings
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

from numba import config, cuda
from numpy import float32, int32, uint32, uintp

from wbedge.imaging.arrays import Bytes, Floats, Integers
from wbedge.imaging.kernels import pixel
from wbedge.imaging.kernels.compiler import in_cache_folder
from wbedge.imaging.kernels.pixel import CLIP_LEVEL, HALF, ONE, ZERO, Matrix, Pair, Shares, Triple
from wbedge.imaging.kernels.unpack import BYTE, MIPI10, NV12, WORD, YUYV

_Function = TypeVar("_Function", bound=Callable[..., object])

GpuLayout = tuple[int, ...]
"""A frame's `Layout`, then its stride in bytes and how many hot pixels it has."""
_WIDTH, _HEIGHT, _PACKING, _SHIFT, _IS_BAYER, _IS_SRGB, _RED_ROW, _RED_COLUMN = range(8)
_STRIDE, _DEFECTS = range(8, 10)

Plan = tuple[int, ...]
"""The picture's width and height, and then these."""
_BINNING, _FLIP_COLUMNS, _FLIP_ROWS = range(2, 5)
_CELL_ROWS, _CELL_COLUMNS, _HAS_SHADING, _WRITES_WORDS = range(5, 9)

LEVEL_COUNT = 12
_CEILINGS, _MEAN_GAINS, _MATRIX, _NODES = (LEVEL_COUNT + start for start in (0, 4, 6, 15))
"""Where each part starts in a frame's one array of numbers. The levels come first."""

BLOCK = (32, 4)
_STRIP_ROWS = 8
TILE = (4 * BLOCK[0], _STRIP_ROWS * BLOCK[1])
_TILE_COLUMNS, _TILE_ROWS, _TILE_PITCH = TILE[0] + 4, TILE[1] + 4, 40


def _on_gpu(function: _Function) -> _Function:
    """Inlined, so that a kernel's constants reach it."""
    if config.ENABLE_CUDASIM:
        # The simulator's wrapper takes a lock at each call, on which its threads queue for minutes.
        return function
    return cast(_Function, cuda.jit(device=True, fastmath=True, forceinline=True)(function))


def _launcher(function: Callable[..., None], blocks: tuple[int, ...]) -> Any:
    with in_cache_folder() as is_writable, warnings.catch_warnings():
        # A thumbnail or a small frame cannot fill a GPU, and the user can do nothing about it.
        warnings.filterwarnings("ignore", ".*Grid size")
        return cuda.jit(fastmath=True, cache=is_writable)(function)[blocks, BLOCK]


def _blocks(size: tuple[int, ...], each: tuple[int, int]) -> tuple[int, int]:
    return -(-size[0] // each[0]), -(-size[1] // each[1])


def _for_gpu(module: ModuleType) -> Any:
    """A copy of a module whose functions are compiled for the GPU and call one another there."""
    copy = ModuleType(module.__name__)
    namespace = vars(copy)
    for name, value in vars(module).items():
        source = getattr(value, "py_func", None)
        namespace[name] = _on_gpu(FunctionType(source.__code__, namespace)) if source else value
    return copy


shared = _for_gpu(pixel)


@_on_gpu
def _three(numbers: Floats, first: int) -> Triple:
    return numbers[first], numbers[first + 1], numbers[first + 2]


@_on_gpu
def _byte(frame: Bytes, layout: GpuLayout, y: int, x: int) -> int:
    """An unsigned index needs no check for counting from the end."""
    return int32(frame[uintp(int(y) * layout[_STRIDE] + int(x))])


@_on_gpu
def _stored(frame: Bytes, layout: GpuLayout, y: int, x: int) -> int:
    packing = layout[_PACKING]
    if packing == BYTE:
        return _byte(frame, layout, y, x)
    if packing == WORD:
        return _byte(frame, layout, y, 2 * x) | _byte(frame, layout, y, 2 * x + 1) << 8
    if packing == MIPI10:
        group, place = 5 * (x >> 2), x & 3
        high, low = _byte(frame, layout, y, group + place), _byte(frame, layout, y, group + 4)
        return shared.mipi10_sample(high, low, place)
    group, place = 3 * (x >> 1), x & 1
    high, low = _byte(frame, layout, y, group + place), _byte(frame, layout, y, group + 2)
    return shared.mipi12_sample(high, low, place)


@_on_gpu
def _site(frame: Bytes, layout: GpuLayout, tables: Any, y: int, x: int, is_inside: bool) -> float32:
    """A mosaic's linear value, mirrored at the borders, with any hot pixel replaced."""
    numbers, defects = tables
    cell = 2 * (y & 1) + (x & 1)
    if not is_inside:
        last_row, last_column = layout[_HEIGHT] - 1, layout[_WIDTH] - 1
        y = max(last_row - abs(last_row - abs(y)), 0)
        x = max(last_column - abs(last_column - abs(x)), 0)
    sample = _stored(frame, layout, y, x)
    if layout[_DEFECTS]:
        for i in range(defects[y], defects[y + 1], 3):
            if defects[i] == x:
                first = _stored(frame, layout, y, defects[i + 1])
                sample = (first + _stored(frame, layout, y, defects[i + 2])) >> 1
    scale, offset, ceiling = numbers[2 * cell], numbers[2 * cell + 1], numbers[_CEILINGS + cell]
    return shared.to_linear(sample >> layout[_SHIFT], scale, offset, ceiling)


@_on_gpu
def _whole_pixel(frame: Bytes, layout: GpuLayout, levels: Floats, y: int, x: int) -> Triple:
    packing, pair = layout[_PACKING], x >> 1
    chroma_row = layout[_HEIGHT] + (y >> 1) if packing == NV12 else y
    if packing == BYTE:
        first, second, third = 3 * x, 3 * x + 1, 3 * x + 2
    elif packing == NV12:
        first, second, third = x, 2 * pair, 2 * pair + 1
    else:
        luma = 0 if packing == YUYV else 1
        first, second, third = 2 * x + luma, 4 * pair + 1 - luma, 4 * pair + 3 - luma
    samples = (
        float32(_byte(frame, layout, y, first)),
        float32(_byte(frame, layout, chroma_row, second)),
        float32(_byte(frame, layout, chroma_row, third)),
    )
    return (
        shared.decode_srgb(shared.dot(_three(levels, 0), samples) + levels[3]),
        shared.decode_srgb(shared.dot(_three(levels, 4), samples) + levels[7]),
        shared.decode_srgb(shared.dot(_three(levels, 8), samples) + levels[11]),
    )


@_on_gpu
def _binned(frame: Bytes, layout: GpuLayout, tables: Any, y: int, x: int, binning: int) -> Triple:
    step = 2 if layout[_IS_BAYER] else 1
    red, green, blue, count = ZERO, ZERO, ZERO, ZERO
    for row in range(y * binning, (y + 1) * binning, step):
        for column in range(x * binning, (x + 1) * binning, step):
            if layout[_IS_BAYER]:
                red_row, red_column = row + layout[_RED_ROW], column + layout[_RED_COLUMN]
                red += _site(frame, layout, tables, red_row, red_column, True)
                green += HALF * _site(frame, layout, tables, red_row, red_column ^ 1, True)
                green += HALF * _site(frame, layout, tables, red_row ^ 1, red_column, True)
                blue += _site(frame, layout, tables, red_row ^ 1, red_column ^ 1, True)
            else:
                rgb = _whole_pixel(frame, layout, tables[0], row, column)
                red, green, blue = red + rgb[0], green + rgb[1], blue + rgb[2]
            count += ONE
    return red / count, green / count, blue / count


@_on_gpu
def _fill_tile(
    tile: Floats, frame: Bytes, layout: GpuLayout, tables: Any, top: int, left: int, is_inside: bool
) -> None:
    """Every fourth column lies together, so that neighbouring threads use different banks."""
    for row in range(cuda.threadIdx.y, _TILE_ROWS, BLOCK[1]):
        for step in range(5):
            column = cuda.threadIdx.x + step * BLOCK[0]
            if column < _TILE_COLUMNS:
                tile[uintp(row), column & 3, column >> 2] = _site(
                    frame, layout, tables, top + row, left + column, is_inside
                )


@_on_gpu
def _at(tile: Floats, y: int, x: int) -> float32:
    """From the thread's own first column."""
    return tile[uintp(y + 2), (x + 2) & 3, cuda.threadIdx.x + ((x + 2) >> 2)]


@_on_gpu
def _demosaiced(
    tile: Floats, y: int, x: int, is_red_row: bool, is_colour: bool, shares: Shares
) -> Triple:
    value = _at(tile, y, x)
    beside = _at(tile, y, x - 1) + _at(tile, y, x + 1), _at(tile, y - 1, x) + _at(tile, y + 1, x)
    far = _at(tile, y, x - 2) + _at(tile, y, x + 2), _at(tile, y - 2, x) + _at(tile, y + 2, x)
    left = _at(tile, y - 1, x - 1) + _at(tile, y + 1, x - 1)
    diagonal = left + (_at(tile, y - 1, x + 1) + _at(tile, y + 1, x + 1))
    if is_colour:
        own = value
        green, other = shared.at_colour_site(
            value, beside[0] + beside[1], diagonal, far[0] + far[1], shares
        )
    else:
        green = value
        own, other = shared.at_green_site(value, beside, diagonal, far, shares)
    return (own, green, other) if is_red_row else (other, green, own)


@_on_gpu
def _demosaiced_four(
    tile: Floats, y: int, is_red_row: bool, red_column: int, mean_gains: Pair
) -> Any:
    red, blue = mean_gains
    shares = shared.detail_shares(red if is_red_row else blue, blue if is_red_row else red)
    starts_with_colour = (red_column == 0) == is_red_row
    return (
        _demosaiced(tile, y, 0, is_red_row, starts_with_colour, shares),
        _demosaiced(tile, y, 1, is_red_row, not starts_with_colour, shares),
        _demosaiced(tile, y, 2, is_red_row, starts_with_colour, shares),
        _demosaiced(tile, y, 3, is_red_row, not starts_with_colour, shares),
    )


@_on_gpu
def _node_before(place: int, pixels: int, cells: int) -> tuple[int, float32]:
    """And how far past it a pixel lies. The outer nodes are half a cell from their neighbours."""
    position = (float32(int32(place)) + HALF) * (float32(cells) / float32(pixels)) + HALF
    node = int32(position)
    start = max(float32(node), HALF)
    return node, (position - start) / (min(float32(node) + ONE, float32(cells) + HALF) - start)


@_on_gpu
def _spread_across(gains: Floats, numbers: Floats, plan: Plan, node_row: int, x: int) -> None:
    """The gains for a thread's four columns, at two rows of nodes."""
    rows, columns = plan[_CELL_ROWS] + 2, plan[_CELL_COLUMNS] + 2
    for i in range(4):
        left, share = _node_before(min(x + i, plan[_WIDTH] - 1), plan[_WIDTH], columns - 2)
        for channel in range(3):
            for below in range(2):
                at = _NODES + (channel * rows + node_row + below) * columns + left
                is_one = channel == 1 and not plan[_HAS_SHADING]
                spread = shared.between(numbers[uintp(at)], numbers[uintp(at + 1)], share)
                gains[i, channel, below] = ONE if is_one else spread


@_on_gpu
def _shaded(camera: Triple, gains: Floats, i: int, share: float32, matrix: Matrix) -> int:
    """A pixel's three bytes, the first lowest."""
    here = (
        shared.between(gains[i, 0, 0], gains[i, 0, 1], share),
        shared.between(gains[i, 1, 0], gains[i, 1, 1], share),
        shared.between(gains[i, 2, 0], gains[i, 2, 1], share),
    )
    first, second, third = shared.to_linear_srgb(camera, here, matrix, True)
    return uint32(shared.to_byte(first) | shared.to_byte(second) << 8 | shared.to_byte(third) << 16)


@_on_gpu
def _store_four(out: Any, plan: Plan, y: int, x: int, pixels: Any) -> None:
    width, is_mirrored = plan[_WIDTH], plan[_FLIP_COLUMNS]
    row = width * (plan[_HEIGHT] - 1 - y if plan[_FLIP_ROWS] else y)
    if plan[_WRITES_WORDS]:
        a, b, c, d = (pixels[3], pixels[2], pixels[1], pixels[0]) if is_mirrored else pixels
        at = 3 * ((row + (width - 4 - x if is_mirrored else x)) >> 2)
        out[uintp(at)] = uint32(a | b << 24)
        out[uintp(at + 1)] = uint32(b >> 8 | c << 16)
        out[uintp(at + 2)] = uint32(c >> 16 | d << 8)
        return
    for i in range(4):
        if x + i < width:
            at = 3 * (row + (width - 1 - x - i if is_mirrored else x + i))
            for channel in range(3):
                out[uintp(at + channel)] = pixels[i] >> 8 * channel & 255


@_on_gpu
def _render(frame: Bytes, layout: GpuLayout, plan: Plan, tables: Any, out: Any) -> None:
    """A block shares a tile of the mosaic. A thread goes down a strip four pixels wide."""
    top, left = cuda.blockIdx.y * TILE[1], cuda.blockIdx.x * TILE[0]
    tile = cuda.shared.array((_TILE_ROWS, 4, _TILE_PITCH), float32)
    binning, last = plan[_BINNING], plan[_WIDTH] - 1
    is_demosaiced = layout[_IS_BAYER] and binning == 1
    if is_demosaiced:
        is_clear = top + TILE[1] + 2 <= layout[_HEIGHT] and left + TILE[0] + 2 <= layout[_WIDTH]
        if top > 0 and left > 0 and is_clear:
            _fill_tile(tile, frame, layout, tables, top - 2, left - 2, True)
        else:
            _fill_tile(tile, frame, layout, tables, top - 2, left - 2, False)
        cuda.syncthreads()
    x, first = left + 4 * cuda.threadIdx.x, top + _STRIP_ROWS * cuda.threadIdx.y
    if x > last:
        return
    numbers = tables[0]
    mean_gains = numbers[_MEAN_GAINS], numbers[_MEAN_GAINS + 1]
    matrix = _three(numbers, _MATRIX), _three(numbers, _MATRIX + 3), _three(numbers, _MATRIX + 6)
    gains, spread_row = cuda.local.array((4, 3, 2), float32), -1
    for y in range(first, min(first + _STRIP_ROWS, plan[_HEIGHT])):
        node_row, share = _node_before(y, plan[_HEIGHT], plan[_CELL_ROWS])
        if node_row != spread_row:
            _spread_across(gains, numbers, plan, node_row, x)
            spread_row = node_row
        if not is_demosaiced:
            camera = (
                _binned(frame, layout, tables, y, x, binning),
                _binned(frame, layout, tables, y, min(x + 1, last), binning),
                _binned(frame, layout, tables, y, min(x + 2, last), binning),
                _binned(frame, layout, tables, y, min(x + 3, last), binning),
            )
        elif y & 1 == layout[_RED_ROW]:
            camera = _demosaiced_four(tile, y - top, True, layout[_RED_COLUMN], mean_gains)
        else:
            camera = _demosaiced_four(tile, y - top, False, layout[_RED_COLUMN], mean_gains)
        pixels = (
            _shaded(camera[0], gains, 0, share, matrix),
            _shaded(camera[1], gains, 1, share, matrix),
            _shaded(camera[2], gains, 2, share, matrix),
            _shaded(camera[3], gains, 3, share, matrix),
        )
        _store_four(out, plan, y, x, pixels)


@_on_gpu
def _gather(frame: Bytes, layout: GpuLayout, tables: Any, shares: Floats) -> None:
    """One thread for each sampled row of each cell. `shares` is R x 5 x S x S: that row's share of
    the cell's red, green, blue and unclipped part, and its largest sample."""
    column, row, index = cuda.grid(3)
    size = shares.shape[2]
    if column >= size or row >= size:
        return
    binning = 2 if layout[_IS_BAYER] else 1
    top, bottom = shared.cell_span(row, size, layout[_HEIGHT] // binning)
    left, right = shared.cell_span(column, size, layout[_WIDTH] // binning)
    count = min(shares.shape[0], bottom - top)
    red, green, blue, unclipped, largest = ZERO, ZERO, ZERO, ZERO, ZERO
    y = shared.sampled_row(top, bottom, index, count)
    for x in range(left, right if index < count else left):
        rgb = _binned(frame, layout, tables, y, x, binning)
        if max(rgb[0], rgb[1], rgb[2]) < CLIP_LEVEL:
            red, green, blue, unclipped = (
                red + rgb[0],
                green + rgb[1],
                blue + rgb[2],
                unclipped + ONE,
            )
        if layout[_IS_BAYER]:
            largest = max(largest, float32(_stored(frame, layout, 2 * y, 2 * x) >> layout[_SHIFT]))
    scale = ONE / float32(count * (right - left))
    for plane, value in enumerate(
        (red * scale, green * scale, blue * scale, unclipped * scale, largest)
    ):
        shares[index, plane, row, column] = value


@cache
def render_kernel(layout: GpuLayout, plan: Plan) -> Any:
    """Compiled for one kind of frame, so that every choice between formats is made beforehand.

    Its arrays are flat, and `out` is in words if the plan says so. `defects` holds where each
    row's hot pixels start in it, then each one's column and the two columns that replace it.
    """

    def render(frame: Bytes, numbers: Floats, defects: Integers, out: Any) -> None:
        _render(frame, layout, plan, (numbers, defects), out)

    return _launcher(render, _blocks(plan, TILE))


@cache
def thumbnail_kernel(layout: GpuLayout, size: int, rows_per_cell: int) -> Any:
    def gather_thumbnail(frame: Bytes, numbers: Floats, defects: Integers, shares: Floats) -> None:
        _gather(frame, layout, (numbers, defects), shares)

    return _launcher(gather_thumbnail, (*_blocks((size, size), BLOCK), rows_per_cell))
