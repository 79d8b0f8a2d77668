"""Correcting single pictures: brightness, orientation and transparency around the corrector."""

from functools import cached_property

import numpy as np

from wbedge.correction import direct
from wbedge.correction.brightness import gain_toward_mid_grey
from wbedge.correction.corrector import Corrector, Result
from wbedge.correction.network import Network
from wbedge.imaging.arrays import Bytes, at_depth
from wbedge.imaging.frame_pass import Depth, FramePass
from wbedge.imaging.orientation import flip_view
from wbedge.imaging.presets import PRESET_KELVINS
from wbedge.imaging.readout import Flip
from wbedge.imaging.sensor import DAYLIGHT_KELVIN
from wbedge.imaging.still import Still
from wbedge.imaging.workers import Workers


class StillDeveloper:
    """Makes upright H x W x 3 sRGB pictures of one still; x 4 where it has transparency."""

    def __init__(
        self, still: Still, workers: Workers, binning: int = 1, flip: Flip = "", depth: Depth = 8
    ) -> None:
        self._still = still
        self._workers = workers
        self._binning = binning
        self._pass = FramePass(
            still.format, still.sensor, binning, still.orientation.frame_flip(flip), depth
        )

    def correct(self, network: Network, as_bright_as_presets: bool = False) -> Result:
        still = self._still
        corrector = Corrector(network, still.sensor, self._pass, self._workers)
        if network.mode == "direct":
            picture = np.empty(self._pass.shape, self._pass.dtype)
            direct.fuse(network, self.preset_channels(), self._workers, picture)
            return Result(self._finish(picture), None, "ok")
        estimate = corrector.estimate(still.rows)
        result = corrector.render(still.rows, estimate)
        gain = self._preset_gain if as_bright_as_presets else self._gain_for(result.picture)
        if gain > 1:
            result = corrector.render(still.rows, estimate, result.picture, exposure_gain=gain)
        assert result.gains is not None
        gains = still.orientation.turn(result.gains)
        return Result(self._finish(result.picture), gains, result.status)

    def presets(self) -> list[Bytes]:
        """The five presets in the order of `PRESET_KELVINS`, as direct mode sees them."""
        planes = self.preset_channels().reshape(len(PRESET_KELVINS), 3, *self._pass.shape[:2])
        return [self._finish(preset.transpose(1, 2, 0)) for preset in planes]

    def preset_channels(self) -> Bytes:
        """The network's 15 x H x W input, before any turning upright."""
        still = self._still
        if still.presets is not None and self._binning == 1:
            presets = at_depth(still.presets, self._pass.dtype)
            return flip_view(presets.transpose(1, 2, 0), self._pass.flip).transpose(2, 0, 1)
        if still.presets is not None:
            pictures = still.presets.reshape(-1, 3, *still.presets.shape[1:]).transpose(0, 2, 3, 1)
            return np.concatenate([self._in_daylight(p).transpose(2, 0, 1) for p in pictures])
        gain = self._preset_gain
        return direct.render_presets(self._pass, still.rows, still.sensor, gain, self._workers)

    @cached_property
    def _preset_gain(self) -> float:
        is_srgb = self._still.format.is_srgb
        return 1.0 if is_srgb else self._gain_for(self._in_daylight(self._still.rows))

    def _gain_for(self, picture: Bytes) -> float:
        return 1.0 if self._still.format.is_srgb else gain_toward_mid_grey(picture)

    def _in_daylight(self, frame: Bytes) -> Bytes:
        rows, sensor = self._still.format.rows_of(frame), self._still.sensor
        return direct.render_preset(self._pass, rows, sensor, DAYLIGHT_KELVIN, 1.0, self._workers)

    def _finish(self, picture: Bytes) -> Bytes:
        still = self._still
        height, width, _ = picture.shape
        if still.alpha is not None:
            step, alpha = self._binning, at_depth(still.alpha, picture.dtype)
            blocks = alpha[: height * step, : width * step].reshape(height, step, width, step)
            alpha = blocks.mean(axis=(1, 3)).round().astype(picture.dtype) if step > 1 else alpha
            picture = np.dstack([picture, flip_view(alpha, self._pass.flip)])
        return still.orientation.finish(picture)
