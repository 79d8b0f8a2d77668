"""The plot of a run's errors."""

from collections.abc import Sequence
from pathlib import Path

from wbedge.files.figures import new_figure, write_figure
from wbedge.training.loop import Point


def plot_curves(path: Path, curve: Sequence[Point]) -> None:
    figure = new_figure(7, 4)
    axes = figure.subplots()
    steps, training, validation = zip(*curve, strict=True)
    axes.plot(steps, training, ".-", label="training")
    axes.plot(steps, validation, ".-", label="validation")
    axes.set(xlabel="step", ylabel="colour error")
    axes.grid(alpha=0.3)
    axes.legend()
    write_figure(path, figure)
