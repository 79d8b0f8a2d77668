"""The GPU's render of a 4K frame, beside a copy of as many bytes on the same GPU.

    python benchmarks/gpu.py

It needs an NVIDIA GPU and the `gpu` extra. The aim is at most twice the copy's time.
"""

from functools import partial

import numpy as np
from frames import make_frames
from numba import cuda
from timing import compare, time_calls

import wbedge

SIZE = (3840, 2160)

frame = cuda.to_device(make_frames(*SIZE, 1)[0])
out = cuda.device_array((*SIZE[::-1], 3), np.uint8)
# A copy reads and writes each byte; the render reads the frame and writes the picture.
source, target = (cuda.device_array((frame.nbytes + out.nbytes) // 2, np.uint8) for _ in range(2))
adapting, locked = (
    wbedge.create_corrector(SIZE, "SRGGB10", black=64, render_on="gpu") for _ in range(2)
)
locked.lock()


def copy(_):
    target.copy_to_device(source)
    cuda.synchronize()


cases = {
    "copying as many bytes": copy,
    "the render alone": partial(locked.correct, out=out),
    "with the thumbnail and the network": partial(adapting.correct, out=out),
}
timed = {name: partial(time_calls, case, [frame], 200) for name, case in cases.items()}
compare(f"4K on {cuda.get_current_device().name}", timed, rounds=5)
