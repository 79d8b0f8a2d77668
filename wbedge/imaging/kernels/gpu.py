"""The two GPU kernels: the thumbnail and the render. What they do to a pixel is the CPU's code."""

from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

from numba import cuda
from numpy import float32, int32

from wbedge.imaging.arrays import Bytes, Floats, Integers
from wbedge.imaging.kernels import pixel
from wbedge.imaging.kernels.pixel import CLIP_LEVEL, HALF, ONE, ZERO, Triple
from wbedge.imaging.kernels.unpack import BYTE, MIPI10, NV12, WORD, YUYV, PlainLayout

_Function = TypeVar("_Function", bound=Callable[..., object])

BLOCK = (32, 8)
_TILE_COLUMNS, _TILE_ROWS = BLOCK[0] + 4, BLOCK[1] + 4
_WIDTH, _HEIGHT, _PACKING, _SHIFT, _IS_BAYER, _IS_SRGB, _RED_ROW, _RED_COLUMN = range(8)


def _on_gpu(function: _Function) -> _Function:
    return cast(_Function, cuda.jit(device=True, fastmath=True)(function))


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
def _stored(frame: Bytes, layout: PlainLayout, y: int, x: int) -> int:
    packing = layout[_PACKING]
    if packing == BYTE:
        return int32(frame[y, x])
    if packing == WORD:
        return int32(frame[y, 2 * x]) | int32(frame[y, 2 * x + 1]) << 8
    if packing == MIPI10:
        group = 5 * (x >> 2)
        return shared.mipi10_sample(
            int32(frame[y, group + (x & 3)]), int32(frame[y, group + 4]), x & 3
        )
    group = 3 * (x >> 1)
    return shared.mipi12_sample(int32(frame[y, group + (x & 1)]), int32(frame[y, group + 2]), x & 1)


@_on_gpu
def _site(frame: Bytes, layout: PlainLayout, tables: Any, y: int, x: int) -> float32:
    """A mosaic's linear value, mirrored at the borders, with any hot pixel replaced."""
    levels, ceilings, defects, first_defects = tables
    last_row, last_column = layout[_HEIGHT] - 1, layout[_WIDTH] - 1
    y, x = (
        max(last_row - abs(last_row - abs(y)), 0),
        max(last_column - abs(last_column - abs(x)), 0),
    )
    sample = _stored(frame, layout, y, x)
    for i in range(first_defects[y], first_defects[y + 1]):
        if defects[i, 1] == x:
            sample = (
                _stored(frame, layout, y, defects[i, 2]) + _stored(frame, layout, y, defects[i, 3])
            ) >> 1
    scale, offset = levels[y & 1, 2 * (x & 1)], levels[y & 1, 2 * (x & 1) + 1]
    return shared.to_linear(sample >> layout[_SHIFT], scale, offset, ceilings[y & 1, x & 1])


@_on_gpu
def _whole_pixel(frame: Bytes, layout: PlainLayout, levels: Floats, y: int, x: int) -> Triple:
    packing, pair = layout[_PACKING], x >> 1
    if packing == BYTE:
        first, second, third = frame[y, 3 * x], frame[y, 3 * x + 1], frame[y, 3 * x + 2]
    elif packing == NV12:
        row = layout[_HEIGHT] + (y >> 1)
        first, second, third = frame[y, x], frame[row, 2 * pair], frame[row, 2 * pair + 1]
    else:
        luma = 0 if packing == YUYV else 1
        first = frame[y, 2 * x + luma]
        second, third = frame[y, 4 * pair + 1 - luma], frame[y, 4 * pair + 3 - luma]
    samples, rows = (float32(first), float32(second), float32(third)), shared.matrix_of(levels)
    return (
        shared.decode_srgb(shared.dot(rows[0], samples) + levels[0, 3]),
        shared.decode_srgb(shared.dot(rows[1], samples) + levels[1, 3]),
        shared.decode_srgb(shared.dot(rows[2], samples) + levels[2, 3]),
    )


@_on_gpu
def _binned(frame: Bytes, layout: PlainLayout, tables: Any, y: int, x: int, binning: int) -> Triple:
    step = 2 if layout[_IS_BAYER] else 1
    red, green, blue, count = ZERO, ZERO, ZERO, ZERO
    for row in range(y * binning, (y + 1) * binning, step):
        for column in range(x * binning, (x + 1) * binning, step):
            if layout[_IS_BAYER]:
                red_row, red_column = row + layout[_RED_ROW], column + layout[_RED_COLUMN]
                red += _site(frame, layout, tables, red_row, red_column)
                green += HALF * _site(frame, layout, tables, red_row, red_column ^ 1)
                green += HALF * _site(frame, layout, tables, red_row ^ 1, red_column)
                blue += _site(frame, layout, tables, red_row ^ 1, red_column ^ 1)
            else:
                rgb = _whole_pixel(frame, layout, tables[0], row, column)
                red, green, blue = red + rgb[0], green + rgb[1], blue + rgb[2]
            count += ONE
    return red / count, green / count, blue / count


@_on_gpu
def _demosaiced(
    tile: Floats, y: int, x: int, is_red_row: bool, is_colour: bool, mean_gains: Any
) -> Triple:
    """Around `tile[y, x]`."""
    red_gain, blue_gain = mean_gains
    shares = shared.detail_shares(
        red_gain if is_red_row else blue_gain, blue_gain if is_red_row else red_gain
    )
    value = tile[y, x]
    beside = tile[y, x - 1] + tile[y, x + 1], tile[y - 1, x] + tile[y + 1, x]
    far = tile[y, x - 2] + tile[y, x + 2], tile[y - 2, x] + tile[y + 2, x]
    diagonal = tile[y - 1, x - 1] + tile[y - 1, x + 1] + tile[y + 1, x - 1] + tile[y + 1, x + 1]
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
def _node_before(place: int, pixels: int, cells: int) -> tuple[int, float32]:
    """And how far past it a pixel lies. The outer nodes are half a cell from their neighbours."""
    position = (float32(place) + HALF) * float32(cells) / float32(pixels) + HALF
    node = int32(position)
    start = max(float32(node), HALF)
    return node, (position - start) / (min(float32(node) + ONE, float32(cells) + HALF) - start)


@_on_gpu
def _gain(plane: Floats, down: Any, across: Any) -> float32:
    row, column = down[0], across[0]
    upper = shared.between(plane[row, column], plane[row, column + 1], across[1])
    lower = shared.between(plane[row + 1, column], plane[row + 1, column + 1], across[1])
    return shared.between(upper, lower, down[1])


@cuda.jit(fastmath=True)  # type: ignore[untyped-decorator]
def render(
    frame: Bytes,
    layout: PlainLayout,
    tables: tuple[Floats, Floats, Integers, Integers],
    view: tuple[int, bool, bool],
    nodes: Floats,
    mean_gains: tuple[float32, float32],
    matrix: Floats,
    out: Bytes,
) -> None:
    """One thread a pixel of the H x W x 3 `out`. A block shares its part of the mosaic."""
    x, y = cuda.grid(2)
    height, width = out.shape[0], out.shape[1]
    binning, flip_columns, flip_rows = view
    across, down = cuda.threadIdx.x, cuda.threadIdx.y
    tile = cuda.shared.array((_TILE_ROWS, _TILE_COLUMNS), float32)
    is_demosaiced = layout[_IS_BAYER] and binning == 1
    if is_demosaiced:
        for row in range(down, _TILE_ROWS, BLOCK[1]):
            for column in range(across, _TILE_COLUMNS, BLOCK[0]):
                tile[row, column] = _site(
                    frame, layout, tables, y - down + row - 2, x - across + column - 2
                )
    cuda.syncthreads()
    if x >= width or y >= height:
        return
    if is_demosaiced:
        is_red_row = y & 1 == layout[_RED_ROW]
        is_colour = (x & 1 == layout[_RED_COLUMN]) == is_red_row
        camera = _demosaiced(tile, down + 2, across + 2, is_red_row, is_colour, mean_gains)
    else:
        camera = _binned(frame, layout, tables, y, x, binning)
    at = _node_before(y, height, nodes.shape[1] - 2), _node_before(x, width, nodes.shape[2] - 2)
    gains = (
        _gain(nodes[0], at[0], at[1]),
        _gain(nodes[1], at[0], at[1]),
        _gain(nodes[2], at[0], at[1]),
    )
    linear = shared.to_linear_srgb(camera, gains, shared.matrix_of(matrix))
    row, column = height - 1 - y if flip_rows else y, width - 1 - x if flip_columns else x
    for channel in range(3):
        out[row, column, channel] = shared.to_byte(linear[channel])


@cuda.jit(fastmath=True)  # type: ignore[untyped-decorator]
def gather_thumbnail(
    frame: Bytes,
    layout: PlainLayout,
    tables: tuple[Floats, Floats, Integers, Integers],
    shares: Floats,
) -> None:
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
