"""A path tracer for boxes and balls that gives one picture for each lamp, from the same paths.

Sharing paths keeps the lamps' noise alike, so mixing them in colour adds no coloured grain.
"""

import math

import numba
import numpy as np
from numpy import float32, uint32

LAMPS, BOUNCES = 3, 5
BOX, BALL = 0, 1
PLAIN, CHEQUERS, PLANKS, PHOTOGRAPH = range(4)
ZERO, ONE, FAR, NEAR = map(float32, (0, 1, 1e9, 1e-3))

VECTOR = np.float32, 3
SURFACE = np.dtype(
    [
        ("colour", *VECTOR),
        ("second_colour", *VECTOR),
        ("pattern", np.int32),
        ("photograph", np.int32),
        ("tile", *VECTOR),
        ("gloss", np.float32),
        ("roughness", np.float32),
        ("glow", np.float32, LAMPS),
    ],
    align=True,
)
SHAPE = np.dtype(
    [
        ("centre", *VECTOR),
        ("inverse_half", *VECTOR),
        ("cosine", np.float32),
        ("sine", np.float32),
        ("kind", np.int32),
        ("casts_shadow", np.int32),
    ],
    align=True,
)
EMITTER = np.dtype(
    [
        ("lamp", np.int32),
        ("centre", *VECTOR),
        ("half", *VECTOR),
        ("facing", *VECTOR),
        ("cutoff_cosine", np.float32),
        ("power", np.float32),
    ],
    align=True,
)


def make_tracer(device, photographs):
    """A function that fills N x LAMPS x S x S x 3 pictures, on the `cpu` or with `cuda`."""
    if device == "cuda":
        from numba import cuda
    compiled = (
        cuda.jit(device=True, fastmath=True)
        if device == "cuda"
        else numba.njit(fastmath=True, error_model="numpy")
    )

    @compiled
    def draw(state):
        """The next state of a PCG generator, and a number in 0..1."""
        state = uint32(state * uint32(747796405) + uint32(2891336453))
        word = uint32((state >> ((state >> 28) + 4) ^ state) * 277803737)
        return state, float32(uint32(word >> 22 ^ word) >> 8) * float32(2**-24)

    @compiled
    def draw_vector(state):
        state, x = draw(state)
        state, y = draw(state)
        state, z = draw(state)
        return state, (x + x - ONE, y + y - ONE, z + z - ONE)

    @compiled
    def draw_direction(state):
        state, (height, turn, _) = draw_vector(state)
        radius, angle = math.sqrt(ONE - height * height), turn * float32(math.pi)
        return state, (radius * math.cos(angle), height, radius * math.sin(angle))

    @compiled
    def dot(a, b):
        return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]

    @compiled
    def times(a, b):
        return a[0] * b[0], a[1] * b[1], a[2] * b[2]

    @compiled
    def along(start, step, distance):
        x, y, z = step[0] * distance, step[1] * distance, step[2] * distance
        return start[0] + x, start[1] + y, start[2] + z

    @compiled
    def unit(v):
        return along((ZERO, ZERO, ZERO), v, ONE / math.sqrt(dot(v, v) + float32(1e-12)))

    @compiled
    def turned(v, cosine, sine):
        return cosine * v[0] + sine * v[2], v[1], cosine * v[2] - sine * v[0]

    @compiled
    def in_shape(v, shape):
        """Where the shape is the cube or ball of radius 1."""
        return times(turned(v, shape.cosine, shape.sine), shape.inverse_half)

    @compiled
    def distance_to(shape, origin, direction):
        start, step = in_shape(along(origin, shape.centre, -ONE), shape), in_shape(direction, shape)
        if shape.kind == BALL:
            a, b = dot(step, step), dot(start, step)
            square = b * b - a * (dot(start, start) - ONE)
            entry = (-b - math.sqrt(max(square, ZERO))) / a
            return entry if square > ZERO and entry > ZERO else FAR
        rate = ONE / step[0], ONE / step[1], ONE / step[2]
        x, y, z = times(start, rate)
        entry = max(-x - abs(rate[0]), -y - abs(rate[1]), -z - abs(rate[2]))
        leaving = min(abs(rate[0]) - x, abs(rate[1]) - y, abs(rate[2]) - z)
        return entry if ZERO < entry < leaving else FAR

    @compiled
    def nearest(shapes, origin, direction):
        index, least = -1, FAR
        for i in range(len(shapes)):
            distance = distance_to(shapes[i], origin, direction)
            if distance < least:
                index, least = i, distance
        return index, least

    @compiled
    def is_blocked(shapes, origin, step):
        for i in range(len(shapes)):
            if shapes[i].casts_shadow and distance_to(shapes[i], origin, step) < ONE:
                return True
        return False

    @compiled
    def face_at(shape, point):
        """The normal, two coordinates on the face in -1..1, and the place in metres."""
        offset = along(point, shape.centre, -ONE)
        x, y, z = in_shape(offset, shape)
        if abs(x) > max(abs(y), abs(z)):
            outward, on_face = (x, ZERO, ZERO), (z, y)
        elif abs(y) > abs(z):
            outward, on_face = (ZERO, y, ZERO), (x, z)
        else:
            outward, on_face = (ZERO, ZERO, z), (x, y)
        outward = times((x, y, z) if shape.kind == BALL else outward, shape.inverse_half)
        normal = unit(turned(outward, shape.cosine, -shape.sine))
        return normal, on_face, turned(offset, shape.cosine, shape.sine)

    @compiled
    def colour_at(surface, on_face, metres, photographs):
        if surface.pattern == PHOTOGRAPH:
            last = photographs.shape[1] - 1
            row, column = int((1 - on_face[1]) / 2 * last), int((1 + on_face[0]) / 2 * last)
            row, column = min(max(row, 0), last), min(max(column, 0), last)
            return times(surface.colour, photographs[surface.photograph, row, column])
        x = int(metres[0] / surface.tile[0] + 1000.3)
        y = int(metres[1] / surface.tile[1] + 1000.3)
        z = int(metres[2] / surface.tile[2] + 1000.3)
        share = ZERO
        if surface.pattern == CHEQUERS:
            share = float32((x + y + z) & 1)
        elif surface.pattern == PLANKS:
            share = draw(uint32(73856093 * x ^ 19349663 * y ^ 83492791 * z))[1]
        return along(surface.colour, along(surface.second_colour, surface.colour, -ONE), share)

    @compiled
    def lit_by(lamp, emitters, shapes, point, normal, state):
        """All of a lamp's emitters count, and one, chosen by its strength, tests for shadow."""
        total, chosen = ZERO, normal
        for i in range(len(emitters)):
            emitter = emitters[i]
            if emitter.lamp == lamp:
                state, jitter = draw_vector(state)
                step = along(along(emitter.centre, times(emitter.half, jitter), ONE), point, -ONE)
                toward, cutoff = unit(step), emitter.cutoff_cosine
                beam = max((-dot(toward, emitter.facing) - cutoff) / (ONE - cutoff), ZERO)
                strength = emitter.power * beam * max(dot(toward, normal), ZERO)
                strength /= dot(step, step) + float32(0.05)
                total += strength
                state, lot = draw(state)
                chosen = step if lot * total < strength else chosen
        return state, ZERO if total == ZERO or is_blocked(shapes, point, chosen) else total

    @compiled
    def trace_pixel(rooms, photographs, samples, place, pictures):
        room, row, column = place
        counts, side = rooms[4][room], pictures.shape[2]
        shapes, surfaces = rooms[0][room, : counts[0]], rooms[1][room]
        emitters, view = rooms[2][room, : counts[1]], rooms[3][room]
        state = draw(uint32(2654435761 * ((int(room) * side + row) * side + column + 1)))[0]
        for _ in range(samples):
            state, (across, down, _) = draw_vector(state)
            point = view[0, 0], view[0, 1], view[0, 2]
            direction = along(view[1], view[2], float32((2 * column + 1 + across) / side - 1))
            direction = unit(along(direction, view[3], float32((2 * row + 1 + down) / side - 1)))
            carried, sees_glow = (ONE, ONE, ONE), True
            for bounce in range(BOUNCES):
                index, distance = nearest(shapes, point, direction)
                if index < 0:
                    break
                surface, point = surfaces[index], along(point, direction, distance)
                normal, on_face, metres = face_at(shapes[index], point)
                point, facing = along(point, normal, NEAR), dot(direction, normal)
                state, scatter = draw_direction(state)
                state, lot = draw(state)
                is_mirrored = lot < surface.gloss * (0.04 + 0.6 * (1 + facing) ** 5)
                colour = colour_at(surface, on_face, metres, photographs)
                for lamp in range(LAMPS):
                    light = ZERO
                    if not is_mirrored:
                        state, light = lit_by(lamp, emitters, shapes, point, normal, state)
                    light += surface.glow[lamp] if sees_glow else ZERO
                    # A rare path to a very bright spot would leave a white speck.
                    light = min(light, ONE) if bounce else light
                    for channel in range(3):
                        seen = carried[channel] * light * colour[channel]
                        pictures[room, lamp, row, column, channel] += seen / float32(samples)
                if is_mirrored:
                    mirrored = along(direction, normal, -facing - facing)
                    direction = unit(along(mirrored, scatter, surface.roughness))
                else:
                    direction = unit(along(normal, scatter, ONE))
                    carried, sees_glow = times(carried, colour), False

    if device == "cpu":

        @numba.njit(parallel=True)
        def trace_on_cpu(rooms, photographs, samples, pictures):
            for index in numba.prange(len(pictures)):
                for row, column in np.ndindex(pictures.shape[2:4]):
                    trace_pixel(rooms, photographs, samples, (index, row, column), pictures)

        return lambda rooms, samples, pictures: trace_on_cpu(rooms, photographs, samples, pictures)

    @cuda.jit(fastmath=True)
    def trace_on_gpu(rooms, photographs, samples, pictures):
        column, row, index = cuda.grid(3)
        trace_pixel(rooms, photographs, samples, (index, row, column), pictures)

    uploaded = cuda.to_device(photographs)

    def trace(rooms, samples, pictures):
        blocks = pictures.shape[3] // 8, pictures.shape[2] // 8, len(pictures)
        rooms, on_gpu = tuple(map(cuda.to_device, rooms)), cuda.to_device(pictures)
        trace_on_gpu[blocks, (8, 8)](rooms, uploaded, samples, on_gpu)
        on_gpu.copy_to_host(pictures)

    return trace
