"""Steady colour over time."""

import math

import numpy as np

from wbedge.imaging.arrays import Floats

_STEADY_TIME_CONSTANT_S = 0.5
_REAL_CHANGE = 0.08
"""Mean change in log gain from which the light is taken to have changed, and is chased faster."""


class FieldSmoother:
    """Eases a field of log gains toward the latest estimate, by elapsed time."""

    def __init__(self, fallback: Floats) -> None:
        self._fallback = fallback
        self.reset()

    def reset(self) -> None:
        self._state: Floats | None = None
        self._target = self._fallback
        self._time_s = 0.0

    def update(self, estimate: Floats | None, time_s: float) -> Floats:
        """The field at `time_s`. The first estimate is taken whole; None keeps the last one."""
        elapsed_s, self._time_s = max(time_s - self._time_s, 0), time_s
        if estimate is not None:
            self._target = estimate
        if self._state is None:
            self._state = estimate
            return self._target
        gap = self._target - self._state
        urgency = 1 + (float(np.abs(gap).sum()) / gap.size / _REAL_CHANGE) ** 2
        share = -math.expm1(-elapsed_s * urgency / _STEADY_TIME_CONSTANT_S)
        self._state = self._state + np.float32(share) * gap
        return self._state
