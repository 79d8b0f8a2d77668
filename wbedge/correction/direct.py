"""The paper's method: five full-size presets in, the network's own pixels out."""

import numpy as np

from wbedge.correction.network import Network
from wbedge.correction.tiling import as_unit_floats, fuse_in_strips, fuse_in_tiles, store
from wbedge.errors import InputError, ModelError
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.presets import PRESET_KELVINS
from wbedge.imaging.sensor import SensorProfile
from wbedge.imaging.unknown_sensor import red_blue_correction
from wbedge.imaging.workers import Workers

_THUMBNAIL_SIZE = 32


def render_preset(
    frame_pass: FramePass,
    rows: Bytes,
    sensor: SensorProfile,
    kelvin: float,
    exposure_gain: float,
    workers: Workers | None,
) -> Bytes:
    """The frame under one fixed white balance: H x W x 3 sRGB."""
    correction = red_blue_correction(sensor, frame_pass.thumbnail(rows, _THUMBNAIL_SIZE).rgb)
    gains = (correction / sensor.neutral_at(kelvin)[::2, None, None]).astype(np.float32)
    out = np.empty(frame_pass.shape, frame_pass.dtype)
    return frame_pass.render(rows, gains, exposure_gain * sensor.matrix_at(kelvin), out, workers)


def render_presets(
    frame_pass: FramePass,
    rows: Bytes,
    sensor: SensorProfile,
    exposure_gain: float,
    workers: Workers | None,
) -> Bytes:
    """All five as the network's 15 x H x W channels."""
    presets = np.empty((len(PRESET_KELVINS), 3, *frame_pass.shape[:2]), frame_pass.dtype)
    for planes, kelvin in zip(presets, PRESET_KELVINS.values(), strict=True):
        preset = render_preset(frame_pass, rows, sensor, kelvin, exposure_gain, workers)
        planes[:] = preset.transpose(2, 0, 1)
    return presets.reshape(-1, *frame_pass.shape[:2])


def check_size(network: Network, width: int, height: int) -> None:
    if network.fixed_size not in (None, (width, height)):
        assert network.fixed_size
        raise InputError(
            f"{network.name} takes {network.fixed_size[0]}x{network.fixed_size[1]} pictures, not "
            f"{width}x{height}; export one with --mode direct --size {width}x{height}"
        )


def fuse(network: Network, presets: Bytes, workers: Workers, out: np.ndarray) -> None:
    """Fill H x W x 3 `out` from 15 x H x W `presets`."""
    check_size(network, presets.shape[2], presets.shape[1])
    planes = out.transpose(2, 0, 1)
    if network.moments_engine:
        fuse_in_pieces = fuse_in_strips if network.is_pointwise else fuse_in_tiles
        fuse_in_pieces(presets, network.moments_engine, network.engine, workers, planes)
        return
    fused = network.engine.run(as_unit_floats(presets[None]))[0]
    if np.isnan(fused).any():
        raise ModelError(f"{network.name} gave NaN; check it with `wbedge parity`")
    store(fused, planes)
