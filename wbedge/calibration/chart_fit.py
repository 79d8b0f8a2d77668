"""One light's white and colour matrix, fitted to a chart's patches by ΔE2000."""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import least_squares

from wbedge.imaging.arrays import Doubles
from wbedge.imaging.colour import XYZ_TO_SRGB, adapt_to_d65
from wbedge.imaging.metrics import delta_e_2000_of_lab, linear_to_lab

with warnings.catch_warnings():
    # It warns of each optional library that it lacks.
    warnings.simplefilter("ignore")
    import colour

EDITIONS = ("ColorChecker24 - After November 2014", "ColorChecker24 - Before November 2014")
PATCHES = 24
GREYS = slice(19, 23)
"""Without white, which is a little yellow, and black, which is mostly glare."""

_PLACES = np.stack(np.meshgrid(np.linspace(-1, 1, 6), np.linspace(-1, 1, 4)), -1).reshape(-1, 2)
_OFF_DIAGONAL = ~np.eye(3, dtype=bool)
_EVEN_LIGHT_PRIOR = 6.0
"""Keeps a slope in the light from standing in for errors of the matrix."""


@dataclass(frozen=True, eq=False)
class ChartFit:
    edition: str
    white: Doubles
    """Camera RGB, G = 1."""
    matrix: Doubles
    measured: Doubles
    """24 x 3 linear sRGB, with the light's level and slope taken out."""
    errors: Doubles
    left_out_errors: Doubles
    """Each patch's ΔE2000 under a fit to the other 23."""
    unevenness: float
    """The light's brightest patch over its dimmest, less 1."""


@cache
def reference(edition: str) -> Doubles:
    """24 x 3 linear sRGB. Cyan lies outside the gamut and is left there."""
    chart = colour.CCS_COLOURCHECKERS[edition]
    xyz = colour.xyY_to_XYZ(np.array(list(chart.data.values())))
    return np.asarray(xyz @ (XYZ_TO_SRGB @ adapt_to_d65(colour.xy_to_XYZ(chart.illuminant))).T)


def linear_misfit(patches: Doubles) -> float:
    """The share of the reference's variation that no matrix on `patches` explains."""
    target = reference(EDITIONS[0])
    fitted = patches @ np.linalg.lstsq(patches, target, rcond=None)[0]
    return float(np.linalg.norm(fitted - target) / np.linalg.norm(target - target.mean()))


def colour_slope(patches: Doubles, is_used: np.ndarray) -> float:
    """How much the light's colour changes across the chart, in log(R / G) or log(B / G)."""
    target = reference(EDITIONS[0])[is_used]
    slopes = []
    for channel in patches[is_used].T:
        # Each channel is some mix of the reference's, under a level that slopes.
        def misfit(x: Doubles, channel: Doubles = channel) -> Doubles:
            predicted = target @ x[:3] * np.exp(_PLACES[is_used] @ x[3:])
            return np.asarray(
                (predicted / channel.mean() - channel / channel.mean())
                / (channel / channel.mean() + 0.3)
            )

        start = np.linalg.lstsq(target, channel, rcond=None)[0]
        slopes.append(least_squares(misfit, [*start, 0, 0]).x[3:])
    return float(2 * np.linalg.norm(np.subtract(slopes[::2], slopes[1]), axis=1).max())


def fit_chart(patches: Doubles, is_used: np.ndarray, leave_out: bool = True) -> ChartFit:
    """Against whichever edition of the chart fits better."""
    models = [_Model(patches, edition) for edition in EDITIONS]
    fits = [(model, model.fit(is_used)) for model in models]
    model, best = min(fits, key=lambda fit: fit[0].errors(fit[1], is_used)[is_used].mean())
    left_out = np.full(PATCHES, np.nan)
    for patch in np.flatnonzero(is_used & leave_out):
        others = is_used & (np.arange(PATCHES) != patch)
        left_out[patch] = model.errors(model.fit(others, best), others)[patch]
    errors = np.where(is_used, model.errors(best, is_used), np.nan)
    white, measured = model.white(is_used), model.predict(best, is_used)
    unevenness = float(np.expm1(np.ptp(_PLACES @ best[7:])))
    return ChartFit(
        model.edition, white / white[1], _matrix(best), measured, errors, left_out, unevenness
    )


class _Model:
    """Nine parameters: six of a matrix that keeps white white, and the light's level and slope."""

    def __init__(self, patches: Doubles, edition: str) -> None:
        self.edition = edition
        self._patches = patches
        self._target = reference(edition)
        self._target_lab = linear_to_lab(self._target)

    def white(self, is_used: np.ndarray) -> Doubles:
        greys = np.arange(PATCHES)[GREYS][is_used[GREYS]]
        return np.asarray(self._patches[greys].sum(axis=0) / self._target[greys].sum(axis=0))

    def predict(self, parameters: Doubles, is_used: np.ndarray) -> Doubles:
        level = np.exp(parameters[6] + _PLACES @ parameters[7:])[:, None]
        return np.asarray(level * self._patches / self.white(is_used) @ _matrix(parameters).T)

    def errors(self, parameters: Doubles, is_used: np.ndarray) -> Doubles:
        return delta_e_2000_of_lab(
            linear_to_lab(self.predict(parameters, is_used)), self._target_lab
        )

    def fit(self, is_used: np.ndarray, start: Doubles | None = None) -> Doubles:
        def residuals(parameters: Doubles) -> Doubles:
            # Squared and summed, these are the sum of the errors, rounded off at zero.
            errors = (self.errors(parameters, is_used)[is_used] ** 2 + 0.25) ** 0.25
            return np.append(errors, _EVEN_LIGHT_PRIOR * parameters[7:])

        if start is None:
            balanced = (self._patches / self.white(is_used))[is_used]
            matrix = np.linalg.lstsq(balanced, self._target[is_used], rcond=None)[0].T
            start = np.append(matrix[_OFF_DIAGONAL], np.zeros(3))
        return np.asarray(least_squares(residuals, start, ftol=1e-5, max_nfev=60).x)


def _matrix(parameters: Doubles) -> Doubles:
    matrix = np.zeros((3, 3))
    matrix[_OFF_DIAGONAL] = parameters[:6]
    return np.asarray(matrix + np.diag(1 - matrix.sum(axis=1)))
