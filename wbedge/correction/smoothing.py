"""Steady colour over time."""

import math

import numpy as np

from wbedge.imaging.arrays import Floats

_STEADY_TIME_CONSTANT_S = 0.35
_REAL_CHANGE = 0.1
"""Mean change in log gain from which the light is taken to have changed, and is chased faster."""
_ALERTNESS_TIME_CONSTANT_S = 0.35
_MOST_ALERTNESS = 8.0
_FORGOTTEN_AFTER_S = 1.0


class FieldSmoother:
    """Eases a field of log gains toward the latest estimate, by elapsed time."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._state: Floats | None = None
        self._alertness = self._time_s = 0.0

    def is_current(self, time_s: float) -> bool:
        """Not at first, nor after a long gap such as darkness; the target is then taken whole."""
        return self._state is not None and time_s - self._time_s <= _FORGOTTEN_AFTER_S

    def aim_at(self, estimate: Floats) -> None:
        self._target = estimate

    def advance(self, time_s: float) -> Floats:
        """The field at `time_s`."""
        if self._state is None or not self.is_current(time_s):
            self._state, self._time_s = self._target, time_s
            return self._state
        elapsed_s, self._time_s = max(time_s - self._time_s, 0), time_s
        gap = self._target - self._state
        # Alertness outlasts the gap that raised it, or the last degree would take seconds.
        fading = self._alertness * math.exp(-elapsed_s / _ALERTNESS_TIME_CONSTANT_S)
        alarm = (float(np.abs(gap).sum()) / gap.size / _REAL_CHANGE) ** 2
        self._alertness = min(max(alarm, fading), _MOST_ALERTNESS)
        share = -math.expm1(-elapsed_s * (1 + self._alertness) / _STEADY_TIME_CONSTANT_S)
        self._state = self._state + np.float32(share) * gap
        return self._state
