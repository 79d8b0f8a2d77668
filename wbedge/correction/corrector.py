"""Frames of one format in, corrected pictures out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, get_args

import numpy as np

from wbedge.correction import direct
from wbedge.correction.estimator import LightEstimator, Status
from wbedge.correction.network import Network
from wbedge.correction.smoothing import FieldSmoother
from wbedge.errors import InputError
from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.field import kelvin_for_gains
from wbedge.imaging.frame_format import Frame, FrameFormat
from wbedge.imaging.frame_pass import ChannelOrder, FramePass
from wbedge.imaging.gain_field import GainField
from wbedge.imaging.orientation import flip_view
from wbedge.imaging.readout import Flip
from wbedge.imaging.sensor import Levels, SensorProfile
from wbedge.imaging.stopwatch import NO_STOPWATCH, Stopwatch
from wbedge.imaging.workers import Workers

_LOOK_INTERVAL_S = 0.09
"""Every third frame at 30 fps, with room for a camera's jitter."""


@dataclass(frozen=True, eq=False)
class Result:
    picture: Bytes
    """H x W x 3 sRGB. It is yours: wbedge never writes to it again."""
    gains: Floats | None
    """S x S x 3 gains on the sensor's red, green (always 1) and blue, laid out like the
    picture. None in direct mode, which has no gain field."""
    status: Status


class Estimate(NamedTuple):
    """All that rendering a frame needs to know about the frames before it."""

    gains: Floats | None
    status: Status


def _nothing() -> None:
    pass


class Corrector:
    """Corrects one stream of frames. Use one for each stream; they share nothing."""

    def __init__(
        self,
        network: Network,
        sensor: SensorProfile,
        frame_pass: FramePass,
        workers: Workers,
        *,
        order: ChannelOrder = "rgb",
        estimate_every: int | None = None,
        fps: float = 30.0,
    ) -> None:
        if order not in get_args(ChannelOrder):
            raise InputError(f"order must be 'rgb' or 'bgr', not {order!r}")
        if estimate_every is not None and estimate_every < 1:
            raise InputError(f"--estimate-every must be at least 1, not {estimate_every}")
        if not 0 < fps < math.inf:
            raise InputError(f"--fps must be above 0, not {fps}")
        direct.check_size(network, frame_pass.shape[1], frame_pass.shape[0])
        self.network = network
        self.sensor = sensor
        self.workers = workers
        self.fps = fps
        self._pass = frame_pass
        self._channels = slice(None, None, -1 if order == "bgr" else 1)
        self._estimate_every = estimate_every
        self._estimator = LightEstimator(network, sensor, frame_pass)
        self._smoother = FieldSmoother()
        self._locked: Floats | None = None
        self.reset()

    @property
    def format(self) -> FrameFormat:
        return self._pass.format

    @property
    def renders_on(self) -> str:
        return self._pass.place

    @property
    def flip(self) -> Flip:
        return self._pass.flip

    @property
    def output_shape(self) -> tuple[int, int, int]:
        return self._pass.shape

    @property
    def is_locked(self) -> bool:
        return self._locked is not None

    def gain_field(self) -> GainField:
        """The latest frame's gains, to save or to lock another corrector with."""
        self.check_guided()
        locked = self._locked
        return GainField(self._gains if locked is None else locked, self.format.is_srgb)

    def estimated_sensor(self) -> SensorProfile:
        """The profile that the frames so far suggest, for a sensor that came without one."""
        self.check_guided()
        if not (tracker := self._estimator.tint_tracker):
            raise InputError("only raw frames with no --sensor have a profile to estimate")
        return replace(tracker.profile(), levels=Levels(self.format.black, self.format.white))

    def lock(self, field: GainField | None = None) -> None:
        """Hold `field`, or else the latest gains, until `unlock`. Any thread may call these."""
        self.check_guided()
        field = field or self.gain_field()
        if field.for_srgb != self.format.is_srgb:
            kinds = ("raw frames", "sRGB pictures")
            raise InputError(
                f"these gains were made for {kinds[field.for_srgb]}, not "
                f"{kinds[not field.for_srgb]}; save them again from this source"
            )
        self._locked = field.gains

    def unlock(self) -> None:
        self._locked = None

    def correct(
        self, frame: Frame, out: Bytes | None = None, *, time_s: float | None = None
    ) -> Result:
        """Correct the stream's next frame, into `out` if given.

        Gains are smoothed by `time_s`, any monotonic clock; without it frames are 1 / fps apart.
        """
        rows = self.load(frame)
        out = self._pass.output_array(out, rows)
        estimate, look = self.begin_estimate(rows, time_s)
        if look is _nothing:
            return self.render(rows, estimate, out)
        with self.workers.alongside(look):
            return self.render(rows, estimate, out)

    def reset(self) -> None:
        """Forget earlier frames. Call it between unrelated pictures."""
        self._smoother.reset()
        self._gains: Floats = np.exp(self._estimator.daylight)
        self._frames_seen, self._judged_at_s = 0, 0.0
        self._estimator.reset()
        self._status: Status = "ok"

    def load(self, frame: Frame) -> Bytes:
        """What `estimate` and `render` take. With a GPU it is the frame's one upload."""
        return self._pass.load(frame)

    def estimate(
        self, rows: Bytes, time_s: float | None = None, stopwatch: Stopwatch = NO_STOPWATCH
    ) -> Estimate:
        """The first half of `correct`. It must see frames in order."""
        estimate, look = self.begin_estimate(rows, time_s, stopwatch)
        look()
        return estimate

    def begin_estimate(
        self, rows: Bytes, time_s: float | None = None, stopwatch: Stopwatch = NO_STOPWATCH
    ) -> tuple[Estimate, Callable[[], None]]:
        """A frame's gains, and the network's look at it, which must be done before the next frame.

        In a running stream the look tells only on later frames, so it can overlap this render.
        """
        if self.network.mode == "direct":
            return Estimate(None, "ok"), _nothing
        if time_s is None:
            time_s = self._frames_seen / self.fps
        elif not math.isfinite(time_s):
            raise InputError(f"time_s must be a finite number of seconds, not {time_s}")
        is_running = self._status == "ok" and self._smoother.is_current(time_s)
        is_due = not is_running or self._is_due(time_s)
        self._frames_seen += 1
        if (locked := self._locked) is not None:
            self._smoother.reset()
            self._gains, self._status = locked, "locked"
            return Estimate(locked, self._status), _nothing
        look: Callable[[], None] = _nothing
        if is_due or self._estimator.seems_useless(rows):
            self._judged_at_s = time_s
            self._status, thumbnail = self._estimator.judge(rows, stopwatch)
            if self._status != "ok":
                return Estimate(self._gains, self._status), _nothing
            look = partial(self._look, thumbnail, stopwatch)
        if not is_running:
            look()
        self._gains = np.exp(self._smoother.advance(time_s))
        stopwatch.lap("smoothing")
        return Estimate(self._gains, "ok"), look if is_running else _nothing

    def render(
        self,
        rows: Bytes,
        estimate: Estimate,
        out: Bytes | None = None,
        *,
        exposure_gain: float = 1.0,
        threaded: bool = True,
        stopwatch: Stopwatch = NO_STOPWATCH,
    ) -> Result:
        """The second half of `correct`. It changes nothing, so frames may render side by side."""
        workers = self.workers if threaded else None
        if estimate.gains is None:
            presets = direct.render_presets(self._pass, rows, self.sensor, exposure_gain, workers)
            stopwatch.lap("presets")
            with self._pass.filling(out, rows) as (picture, on_host):
                direct.fuse(self.network, presets, self.workers, on_host[..., self._channels])
            stopwatch.lap("network")
            return Result(picture, None, estimate.status)
        kelvin = kelvin_for_gains(self.sensor, estimate.gains)
        matrix = exposure_gain * self.sensor.matrix_at(kelvin)[self._channels]
        picture = self._pass.render(rows, estimate.gains, matrix, out, workers, kelvin)
        field = np.ones((*estimate.gains.shape[1:], 3), np.float32)
        flip_view(field, self._pass.flip)[..., ::2] = estimate.gains.transpose(1, 2, 0)
        stopwatch.lap("render")
        return Result(picture, field, estimate.status)

    def _is_due(self, time_s: float) -> bool:
        if self._estimate_every:
            return self._frames_seen % self._estimate_every == 0
        return not 0 <= time_s - self._judged_at_s < _LOOK_INTERVAL_S

    def _look(self, thumbnail: Floats, stopwatch: Stopwatch) -> None:
        self._smoother.aim_at(self._estimator.log_gains(thumbnail, stopwatch))

    def check_guided(self) -> None:
        if self.network.mode == "direct":
            raise InputError(
                "direct mode has no gain field to lock, save or learn from; use guided mode"
            )

    def close(self) -> None:
        self.workers.close()
        self.network.close()

    def __enter__(self) -> "Corrector":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
