"""Weights in the shapes that the packaged graphs take."""

from collections.abc import Mapping

import numpy as np

from wbedge.files import assets
from wbedge.imaging.arrays import Floats

PADDED = {15: 16, 60: 64}
"""Groups of channels, and the whole vectors that they are filled out to."""
_GROUP_SIZES = {15: 15, 45: 15, 60: 60, 120: 60}
_IS_OFF_CENTRE = np.arange(9).reshape(3, 3) != 4


def is_pointwise(tensors: Mapping[str, Floats]) -> bool:
    kernels = (tensor for tensor in tensors.values() if tensor.shape[2:] == (3, 3))
    return not any(kernel[..., _IS_OFF_CENTRE].any() for kernel in kernels)


def tensors_for(graph: assets.GraphName, tensors: Mapping[str, Floats]) -> dict[str, Floats]:
    """With zeros after each group of channels, and cut to their centre taps for a 1x1 graph."""
    fitted = {}
    for name, shape in assets.tensor_shapes()[graph].items():
        tensor = tensors[name]
        if tensor.shape[2:] == (3, 3) and shape[2:] == [1, 1]:
            tensor = tensor[..., 1:2, 1:2]
        places = (_places(*sizes) for sizes in zip(tensor.shape, shape, strict=True))
        fitted[name] = np.zeros(shape, np.float32)
        fitted[name][np.ix_(*places)] = tensor
    return fitted


def _places(size: int, padded_size: int) -> np.ndarray:
    if size == padded_size:
        return np.arange(size)
    groups, members = np.divmod(np.arange(size), _GROUP_SIZES[size])
    return np.asarray(groups * PADDED[_GROUP_SIZES[size]] + members)
