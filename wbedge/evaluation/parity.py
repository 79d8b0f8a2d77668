"""How far an engine is from PyTorch, on the network's output and on the final picture."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wbedge.calibration.inputs import Sample
from wbedge.correction.tiling import as_unit_floats
from wbedge.evaluation.references import Reference
from wbedge.files.bundles import Precision
from wbedge.imaging.arrays import Floats
from wbedge.imaging.field import FieldFitter, matrix_for_gains
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.metrics import angle_deg, delta_e_2000, lightness_difference
from wbedge.imaging.presets import NetworkInput, PresetMaker
from wbedge.targets.engine import Engine

LIMITS: dict[Precision, dict[str, float]] = {
    "fp32": {"network": 0.01, "picture": 0.01},
    "fp16": {"network": 0.1, "picture": 0.1},
    "int8": {"network": 1.0, "picture": 0.5},
}
"""Mean ΔE2000 at each stage. In direct mode the network's output is the picture."""

METRICS = {"delta_e": delta_e_2000, "angle_deg": angle_deg, "brightness": lightness_difference}

_CHUNK_PIXELS = 1 << 16
_LARGEST_UNBINNED_PICTURE = 1 << 18


@dataclass(frozen=True)
class ParityReport:
    frames: int
    frames_with_nan: list[str]
    figures: dict[str, dict[str, dict[str, float]]]
    """By stage and metric: the mean, p99 and worst over all pixels of all frames."""
    limits: dict[str, float]

    @property
    def share_of_limit(self) -> float:
        if self.frames_with_nan or not self.figures:
            return float("inf")
        return max(
            row["delta_e"]["mean"] / self.limits[stage] for stage, row in self.figures.items()
        )

    @property
    def failures(self) -> list[str]:
        failures = [f"NaN or infinity on the frame '{name}'" for name in self.frames_with_nan]
        if not self.figures:
            failures.append("nothing was compared")
        for stage, row in self.figures.items():
            if not (mean := row["delta_e"]["mean"]) <= self.limits[stage]:
                failures.append(
                    f"the {stage}'s mean dE2000 is {mean:.3f}, over {self.limits[stage]}"
                )
        return failures


def check_parity(
    engine: Engine, references: Iterable[Reference], precision: Precision
) -> ParityReport:
    errors: dict[str, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    frames, frames_with_nan = 0, []
    for sample, expected in references:
        frames += 1
        actual = engine.run(as_unit_floats(sample.presets[None]))[0]
        if not (np.isfinite(actual).all() and np.isfinite(expected).all()):
            frames_with_nan.append(sample.name)
            continue
        for stage, ours, theirs in _stages(sample, actual, expected):
            for start in range(0, len(ours), _CHUNK_PIXELS):
                chunk = slice(start, start + _CHUNK_PIXELS)
                for metric, measure in METRICS.items():
                    errors[stage][metric].append(
                        measure(ours[chunk], theirs[chunk]).astype(np.float32)
                    )
    figures = {
        stage: {metric: _summarise(np.concatenate(parts)) for metric, parts in by_metric.items()}
        for stage, by_metric in errors.items()
    }
    return ParityReport(frames, frames_with_nan, figures, LIMITS[precision])


def _stages(
    sample: Sample, actual: Floats, expected: Floats
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Pairs of N x 3 sRGB pixels."""
    yield "network", actual.reshape(3, -1).T, expected.reshape(3, -1).T
    if (still := sample.still) is None or sample.exposed is None:
        return
    is_large = still.format.width * still.format.height > _LARGEST_UNBINNED_PICTURE
    frame_pass = FramePass(still.format, binning=4 if is_large else 1)
    maker = PresetMaker(still.sensor)
    fit = FieldFitter(maker)
    inputs = NetworkInput(sample.presets, sample.exposed, maker.daylight_gains)
    pictures = []
    for output in (actual, expected):
        gains = np.exp(fit(np.ascontiguousarray(output), inputs))
        picture = frame_pass.render(still.rows, gains, matrix_for_gains(still.sensor, gains))
        pictures.append(picture.reshape(-1, 3) / 255)
    yield "picture", pictures[0], pictures[1]


def _summarise(errors: Floats) -> dict[str, float]:
    return {
        "mean": float(errors.mean(dtype=np.float64)),
        "p99": float(np.percentile(errors, 99)),
        "worst": float(errors.max()),
    }
