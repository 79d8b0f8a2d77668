"""`wbedge parity`."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from wbedge.cli import console, options

_STAGES = {"network": "network output", "picture": "final picture"}
_METRICS = {"delta_e": "dE2000", "angle_deg": "angle (degrees)", "brightness": "brightness (L*)"}


def parity(
    bundle: Annotated[Path, Argument(help="A folder that `wbedge export` wrote.")],
    engine: options.Engine = None,
    data: Annotated[
        list[Path] | None, Option(help="Check on your own frames instead; needs PyTorch.")
    ] = None,
    size: options.Size = None,
    format: options.Format = None,
    stride: options.Stride = None,
    shift: options.Shift = 0,
    black: options.Black = None,
    white: options.White = None,
    sensor: options.Sensor = None,
    crop: options.Crop = None,
    threads: options.Threads = None,
    report: options.Report = None,
) -> None:
    """Check that a bundle agrees with PyTorch on this device. Exits non-zero if not."""
    from wbedge.api import load_network, load_weights
    from wbedge.calibration.frames import user_frames
    from wbedge.calibration.inputs import make_sample
    from wbedge.evaluation.parity import check_parity
    from wbedge.evaluation.references import read_references
    from wbedge.export.reference_outputs import with_pytorch
    from wbedge.files.bundles import read_bundle
    from wbedge.files.outputs import check_outputs, write_json

    opened = read_bundle(bundle)
    manifest = opened.manifest
    check_outputs([report], [bundle, sensor, *(data or ())])
    references, source = read_references(opened), manifest.provenance.get("references")
    if data:
        reading = options.input_options(sensor, size, format, stride, shift, black, white, crop)
        samples = (
            make_sample(name, still, manifest.mode, manifest.preprocessing, manifest.input_size)
            for name, still in user_frames(data, reading)
        )
        references, source = with_pytorch(load_weights(bundle, manifest.mode), samples)
    with closing(load_network(bundle, None, engine, threads)) as network:
        console.say(network)
        console.prepare_kernels()
        frames = console.progress(references, None, "frame")
        result = check_parity(network.engine, frames, manifest.precision)

    console.say(f"{result.frames} {'of your' if data else 'reference'} frames against {source}")
    rows = [["", "mean", "p99", "worst", "limit on mean"]]
    for stage, by_metric in result.figures.items():
        for metric, figures in by_metric.items():
            limit = f"{result.limits[stage]:g}" if metric == "delta_e" else ""
            values = (f"{value:.4f}" for value in figures.values())
            rows.append([f"{_STAGES[stage]}: {_METRICS[metric]}", *values, limit])
    console.table(rows)
    if report:
        verdict = {"passed": not result.failures, "failures": result.failures, "references": source}
        write_json(report, verdict | network.summary() | asdict(result))
    if result.failures:
        console.say("FAIL")
        console.error(
            f"{'; '.join(result.failures)}. Export again, in a higher --precision if need be"
        )
        raise Exit(1)
    console.say("PASS")
