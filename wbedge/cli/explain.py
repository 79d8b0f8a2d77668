"""`wbedge explain`."""

import re
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wbedge.cli import console, options
from wbedge.errors import InputError


def explain(
    input: Annotated[Path, Argument(help="One RAW file, dump, picture or preset set.")],
    output: Annotated[
        str, Option("-o", "--output", help="The picture, or a folder/ for NAME-explained.png.")
    ] = "./",
    pixel: Annotated[
        list[str] | None, Option(metavar="X,Y", help="Plot this pixel's hull. May repeat.")
    ] = None,
    truth: Annotated[
        Path | None, Option(help="The true picture. A preset set's is found beside it.")
    ] = None,
    size: options.Size = None,
    format: options.Format = None,
    stride: options.Stride = None,
    shift: options.Shift = 0,
    black: options.Black = None,
    white: options.White = None,
    sensor: options.Sensor = None,
    crop: options.Crop = None,
    model: options.Model = None,
    mode: options.Mode = None,
    engine: options.Engine = None,
    threads: options.Threads = None,
    report: options.Report = None,
) -> None:
    """Draw the presets, pseudo-weights, gain field and chosen pixels' hulls."""
    from wbedge.api import load_network
    from wbedge.correction.stills import StillDeveloper
    from wbedge.evaluation import explanation
    from wbedge.files.figures import write_figure
    from wbedge.files.outputs import check_outputs, names_folder, write_json
    from wbedge.files.pictures import read_codes
    from wbedge.files.stills import find_stills
    from wbedge.imaging.workers import Workers

    pixels = [_parse_pixel(text) for text in pixel or ()]
    if len(pixels) > explanation.MOST_PIXELS:
        raise InputError(f"give --pixel at most {explanation.MOST_PIXELS} times")
    reading = options.input_options(sensor, size, format, stride, shift, black, white, crop)
    (source, *others), _ = find_stills([input], reading)
    if others:
        raise InputError(f"{input} holds {len(others) + 1} inputs; name one of its files")
    path = Path(output, f"{source.name}-explained.png") if names_folder(output) else Path(output)
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".pdf", ".svg"):
        raise InputError(f"cannot write {path}: name it .png, .jpg, .pdf or .svg")
    truth = truth or (source.preset_set.truth if source.preset_set else None)
    check_outputs([path, report], [*source.files, sensor, model, truth])
    still = source.read(reading)
    with (
        closing(load_network(model, mode, engine, threads)) as network,
        closing(Workers(threads)) as workers,
    ):
        console.say(network)
        console.prepare_kernels()
        developer = StillDeveloper(still, workers)
        presets, result = developer.presets(), developer.correct(network, as_bright_as_presets=True)
    true_pixels = read_codes(truth) if truth else None
    if true_pixels is not None and true_pixels.shape[:2] != result.picture.shape[:2]:
        raise InputError(f"{truth} is not the size of {source.path}; give a truth that is")
    figure, figures = explanation.explain(presets, result, true_pixels, pixels)
    write_figure(path, figure)
    console.say(f"wrote {path}")
    if report:
        write_json(report, {"pixels": figures, **network.summary()})


def _parse_pixel(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r" *([0-9]{1,9}) *[,x] *([0-9]{1,9}) *", text)):
        raise InputError(f"--pixel is a column and a row, such as 120,80, not {text!r}")
    return int(match[1]), int(match[2])
