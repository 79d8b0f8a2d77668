"""What the model, the baselines and the oracles each make of a case."""

from collections.abc import Sequence

import numpy as np

from wbedge.correction import direct
from wbedge.correction.corrector import Corrector
from wbedge.correction.network import Network
from wbedge.evaluation.cases import Case
from wbedge.evaluation.scores import match_exposure
from wbedge.imaging.arrays import Bytes, Doubles
from wbedge.imaging.colour import decode_srgb, encode_srgb
from wbedge.imaging.field import matrix_for_gains
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.kernels.hull import nearest_blends
from wbedge.imaging.metrics import delta_e_2000
from wbedge.imaging.presets import PRESET_KELVINS
from wbedge.imaging.workers import Workers

GREY_WORLD, BEST_GAIN, BEST_BLEND = "grey world", "best global gain", "best blend"
_SHADES_OF_GREY_NORM = 6
_ORACLE_PIXELS = 600
_ORACLE_STEPS = (0.2, 0.07, 0.025, 0.008)
_NEIGHBOURS = np.array([(red, 0, blue) for red in (-1, 0, 1) for blue in (-1, 0, 1)])


def presets_of(case: Case) -> Bytes:
    """15 x H x W."""
    still = case.still
    if still.presets is not None:
        return still.presets
    return direct.render_presets(
        FramePass(still.format, still.sensor), still.rows, still.sensor, 1, None
    )


def run_model(network: Network, case: Case, presets: Bytes, workers: Workers) -> Bytes:
    still = case.still
    if network.mode == "guided":
        corrector = Corrector(network, still.sensor, FramePass(still.format, still.sensor), workers)
        return corrector.correct(still.rows).picture
    picture = np.empty_like(case.truth)
    direct.fuse(network, presets, workers, picture)
    return picture


def run_methods(case: Case, networks: Sequence[Network], workers: Workers) -> dict[str, np.ndarray]:
    """H x W x 3 sRGB codes by method."""
    presets = presets_of(case)
    pictures = np.moveaxis(presets.reshape(-1, 3, *presets.shape[1:]), 1, 3)
    known = case.linear[case.is_known]
    power = _SHADES_OF_GREY_NORM
    return {
        **{f"preset {letter}": p for letter, p in zip(PRESET_KELVINS, pictures, strict=True)},
        GREY_WORLD: _balanced_for(known.mean(axis=0), case),
        "shades of grey": _balanced_for((known**power).mean(axis=0) ** (1 / power), case),
        BEST_GAIN: _balanced_for(_best_light(case), case),
        BEST_BLEND: best_blend(presets, case.truth),
        **{network.mode: run_model(network, case, presets, workers) for network in networks},
    }


def best_blend(presets: Bytes, truth: Bytes) -> Doubles:
    """For each pixel, the point of the presets' hull that is nearest to the truth. Not rounded."""
    corners = presets.reshape(len(PRESET_KELVINS), 3, -1).transpose(2, 0, 1)
    targets = truth.reshape(-1, 3).astype(np.float64)
    return nearest_blends(np.ascontiguousarray(corners, np.float64), targets).reshape(truth.shape)


def _balanced_for(light: Doubles, case: Case) -> Bytes:
    still = case.still
    gains = ((light[1] + 1e-6) / (light[::2, None, None] + 1e-6)).astype(np.float32)
    return FramePass(still.format, still.sensor).render(
        still.rows, gains, matrix_for_gains(still.sensor, gains)
    )


def _best_light(case: Case) -> Doubles:
    """The one light with the least ΔE2000, by a search around the median on a sample of pixels."""
    linear, truth = case.linear[case.is_known], case.truth[case.is_known] / 255
    chosen = np.random.default_rng(0).integers(len(linear), size=_ORACLE_PIXELS)
    linear, truth, sensor = linear[chosen], truth[chosen], case.still.sensor
    matrix = sensor.matrix_at(5500)
    in_camera = np.maximum(decode_srgb(truth) @ np.linalg.inv(matrix).T, 0)
    ratios = np.log((linear + 1e-4) / (in_camera + 1e-4))
    log_light = np.median(ratios - ratios[:, 1:2], axis=0)
    for step in _ORACLE_STEPS:
        candidates = log_light + step * _NEIGHBOURS
        matrix = sensor.matrix_at(sensor.kelvin_of(*np.exp(-log_light[::2])))
        balanced = encode_srgb(np.minimum(linear / np.exp(candidates)[:, None], 1) @ matrix.T)
        errors = delta_e_2000(match_exposure(balanced, truth), truth).mean(axis=1)
        log_light = candidates[errors.argmin()]
    return np.asarray(np.exp(log_light))
