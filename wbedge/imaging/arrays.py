"""The array types that pass between stages."""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int32]


def to_eight_bits(codes: np.ndarray) -> Bytes:
    return codes if codes.itemsize == 1 else ((codes + np.uint32(128)) // 257).astype(np.uint8)


def at_depth(codes: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """8- or 16-bit codes as the one or the other."""
    if dtype.itemsize == 1:
        return to_eight_bits(codes)
    return codes if codes.itemsize == 2 else codes * np.uint16(257)
