"""Picture memory that is used again only once nothing refers to it."""

import math
import weakref
from collections import deque

import numpy as np

from wbedge.imaging.arrays import Bytes

_MOST_SPARES = 6


class BufferPool:
    """Fresh memory costs a page fault every 4 KiB, which can take longer than filling it."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._spares: deque[memoryview] = deque(maxlen=_MOST_SPARES)

    def take(self) -> Bytes:
        try:
            memory = self._spares.pop()
        except IndexError:
            memory = np.empty(math.prod(self._shape), np.uint8).data
        # NumPy points every view at the first array over foreign memory, so that one dies last.
        flat = np.frombuffer(memory, np.uint8)
        weakref.finalize(flat, self._spares.append, memory).atexit = False
        return flat.reshape(self._shape)
