"""`wbedge export`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from wbedge.cli import console, options
from wbedge.errors import InputError

if TYPE_CHECKING:
    from wbedge.files.bundles import Manifest


def export(
    target: Annotated[
        Literal["jetson", "cuda", "cpu", "npu", "onnx"],
        Option(help="jetson and cuda run on TensorRT, cpu and npu on OpenVINO, onnx anywhere."),
    ],
    precision: Annotated[
        Literal["fp32", "fp16", "int8"] | None,
        Option(help="Default: fp32 for cpu and onnx, otherwise fp16."),
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="The bundle. Default: wbedge-TARGET-PRECISION/.")
    ] = None,
    model: Annotated[
        Path | None, Option(help="Our weights, the authors' .pth, or a bundle's weights.")
    ] = None,
    mode: options.Mode = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="Size of a direct bundle, and of headerless --data.")
    ] = None,
    data: Annotated[
        list[Path] | None, Option(help="Your frames for INT8: files or folders. May repeat.")
    ] = None,
    format: options.Format = None,
    stride: options.Stride = None,
    shift: options.Shift = 0,
    black: options.Black = None,
    white: options.White = None,
    sensor: options.Sensor = None,
    crop: options.Crop = None,
    report: options.Report = None,
) -> None:
    """Write a bundle: one folder that runs, and proves itself, on a board without PyTorch."""
    from wbedge.api import load_weights
    from wbedge.calibration.frames import user_frames
    from wbedge.export.bundle import export_bundle
    from wbedge.files.bundles import FILES, MANIFEST
    from wbedge.files.outputs import check_outputs, write_json

    precision = precision or ("fp32" if target in ("cpu", "onnx") else "fp16")
    mode = mode or "guided"
    path = output or Path(f"wbedge-{target}-{precision}")
    if data and precision != "int8":
        raise InputError(f"--data calibrates INT8, not {precision}; add --precision int8")
    reading = options.input_options(
        sensor, format and size, format, stride, shift, black, white, crop
    )
    frames = user_frames(data, reading) if data else ()
    check_outputs([report], [model, sensor, *(data or ()), *(path / n for n in (*FILES, MANIFEST))])
    weights = load_weights(model, mode)
    console.say(f"exporting model {model or 'shipped'}, {mode} mode, for {target} in {precision}")
    if size and mode == "guided" and not format:
        console.note("a guided bundle serves every camera size, so --size is not needed")
    if precision == "int8":
        source = (
            "your frames and the packaged set" if data else "the packaged set (no --data given)"
        )
        console.say(f"calibrating INT8 on {source}, and measuring each layer's sensitivity")
    console.prepare_kernels()
    direct_size = options.parse_size(size) if size else None
    manifest = export_bundle(path, weights, target, precision, mode, direct_size, frames)

    if calibration := manifest.provenance.get("calibration"):
        console.say(f"in INT8: {', '.join(calibration['int8_layers'])}")
        console.say(f"left in float: {', '.join(calibration['float_layers']) or 'none'}")
    if (target, precision) == ("npu", "fp32"):
        console.note("an NPU computes in FP16 and will miss FP32's parity limit; prefer fp16")
    console.say(f"wrote {path}/")
    if report:
        figures = {"bundle": str(path), "target": target, "precision": precision, "mode": mode}
        write_json(report, {**figures, **manifest.provenance})
    _print_next_steps(path, manifest)


def _print_next_steps(path: Path, manifest: "Manifest") -> None:
    from wbedge.files.bundles import read_bundle
    from wbedge.targets.catalogue import TARGET_ENGINES, open_engine, probe_engine
    from wbedge.targets.host import is_jetson

    engine = TARGET_ENGINES[manifest.target]
    runs_here = probe_engine(engine)[0] and (manifest.target != "jetson" or is_jetson())
    if runs_here and engine == "tensorrt":
        open_engine(read_bundle(path), engine, threads=1).close()
    if runs_here:
        console.say("Next, here or wherever you copy the folder:")
    else:
        console.say(
            f"{engine} for {manifest.target} is not on this computer (see `wbedge devices`)."
        )
        console.say(
            "Copy the folder to the board and run these there; first use builds the engine:"
        )
    bundle = shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
    width, height = manifest.input_size if manifest.mode == "direct" else (1920, 1080)
    clip = f"clip.raw --size {width}x{height} --format SRGGB10 --black 64"
    console.say(f"  wbedge parity {bundle}")
    console.say(f"  wbedge profile {bundle}")
    console.say(f"  wbedge run {clip} --model {bundle} -o none")
    console.say("The last needs your own clip, with its format and black level.")
