"""Whether a stream's full-frame work runs on the CPU or the GPU."""

import logging
from importlib.util import find_spec
from typing import Literal, get_args

from wbedge.correction.network import Network
from wbedge.errors import InputError, MissingExtraError
from wbedge.imaging.frame_pass import FramePass
from wbedge.targets.tensorrt_engine import TensorRtEngine

Place = Literal["cpu", "gpu"]

_log = logging.getLogger(__name__)


def pass_type(network: Network, place: Place | None) -> type[FramePass]:
    """Without a `place`, frames follow a TensorRT network, if the GPU kernels are installed."""
    if place not in (None, *get_args(Place)):
        raise InputError(f"--render-on must be cpu or gpu, not {place!r}")
    if place is None and isinstance(network.engine, TensorRtEngine):
        if find_spec("numba_cuda"):
            place = "gpu"
        else:
            _log.warning("frames stay on the CPU; the 'gpu' extra would render them on the GPU")
    if place != "gpu":
        return FramePass
    if not find_spec("numba_cuda"):
        raise MissingExtraError.for_job("rendering on the GPU", "gpu", ImportError("no numba-cuda"))
    from wbedge.imaging.gpu_pass import GpuFramePass

    return GpuFramePass
