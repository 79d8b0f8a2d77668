"""The GPU's render of a 4K frame, beside a copy of as many bytes on the same GPU.

    python benchmarks/gpu.py

It needs an NVIDIA GPU, the `gpu` extra, and PyTorch's profiler to read the GPU's own clock.
"""

from functools import partial

import numpy as np
from frames import make_frames
from numba import cuda
from timing import compare, time_calls
from torch.profiler import ProfilerActivity, profile

import wbedge

SIZE, CALLS = (3840, 2160), 200

on_host = make_frames(*SIZE, 6)
# Taking turns, they are too large for the GPU's cache, as a camera's frames would be.
pairs = [(cuda.to_device(frame), cuda.device_array((*SIZE[::-1], 3), "u1")) for frame in on_host]
# A copy reads and writes each byte; the render reads the frame and writes the picture.
half = sum(array.nbytes for array in pairs[0]) // 2
copies = [(cuda.device_array(half, "u1"), cuda.device_array(half, "u1")) for _ in pairs]
adapting, locked = (
    wbedge.create_corrector(SIZE, "SRGGB10", black=64, render_on="gpu") for _ in range(2)
)
locked.correct(pairs[0][0])
locked.lock()


def copy(pair):
    pair[1].copy_to_device(pair[0])
    cuda.synchronize()


def time_on_gpu(case):
    with profile(activities=[ProfilerActivity.CUDA]) as trace:
        case()
    return sum(event.self_device_time_total for event in trace.key_averages()) / 1000 / (CALLS + 1)


cases = {
    "copying as many bytes": partial(time_calls, copy, copies, CALLS),
    "locked gains": partial(time_calls, lambda pair: locked.correct(*pair), pairs, CALLS),
    "the defaults": partial(time_calls, lambda pair: adapting.correct(*pair), pairs, CALLS),
    "the defaults, from and to NumPy": partial(
        time_calls,
        partial(adapting.correct, out=np.empty(locked.output_shape, "u1")),
        on_host,
        CALLS,
    ),
}
name = cuda.get_current_device().name
compare(f"4K on {name}, a whole call", cases, rounds=3)
busy = {label: partial(time_on_gpu, case) for label, case in cases.items()}
compare(f"4K on {name}, the GPU's busy time", busy, rounds=3)
