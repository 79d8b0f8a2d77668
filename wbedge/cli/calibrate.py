"""`wbedge calibrate`."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option
from typer.core import TyperCommand

from wbedge.cli import console, options
from wbedge.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from wbedge.calibration.shots import Shot
    from wbedge.files.stills import InputOptions

_LISTS = ("--chart", "--dark", "--flat")
_KELVIN_RANGE = range(1500, 20001)


class ListsOfFiles(TyperCommand):
    """Reads `--chart a b` as `--chart a --chart b`, so that a shell's patterns work."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        option = ""
        for argument in args:
            if argument.startswith("-"):
                option = argument.partition("=")[0]
            elif option in _LISTS and spelled_out[-1] != option:
                spelled_out.append(option)
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)


def calibrate(
    chart: Annotated[
        list[str] | None,
        Option(metavar="FILE[:KELVIN]...", help="Shots of a 24-patch ColorChecker."),
    ] = None,
    dark: Annotated[
        list[str] | None, Option(metavar="FILE...", help="Shots with the lens covered.")
    ] = None,
    flat: Annotated[
        list[str] | None,
        Option(metavar="FILE[:KELVIN]...", help="Shots of an even, blank surface."),
    ] = None,
    corners: Annotated[
        list[str] | None,
        Option(metavar="X,Y,X,Y,X,Y,X,Y", help="The chart's four corners; once for each chart."),
    ] = None,
    max_delta_e: Annotated[
        float, Option(metavar="N", help="Refuse a chart whose mean error is above this.")
    ] = 5,
    output: Annotated[
        Path, Option("-o", "--output", help="The profile. Its picture goes beside it, as .png.")
    ] = Path("sensor.json"),
    size: options.Size = None,
    format: options.Format = None,
    stride: options.Stride = None,
    shift: options.Shift = 0,
    black: options.Black = None,
    white: options.White = None,
    sensor: options.Sensor = None,
    crop: options.Crop = None,
    report: options.Report = None,
) -> None:
    """Make a sensor profile from shots of a chart, or convert one with --sensor."""
    from wbedge.calibration import profile_parts
    from wbedge.calibration.darks import measure_darks
    from wbedge.calibration.shots import check_one_camera
    from wbedge.files.outputs import check_outputs, write_json
    from wbedge.files.profiles import write_sensor
    from wbedge.imaging.sensor import Levels

    if not (chart or dark or flat or sensor):
        raise InputError("give --chart, --dark or --flat shots to measure, or --sensor to convert")
    if output.suffix.lower() != ".json":
        raise InputError(f"a profile is JSON; name {output} with .json")
    reading = options.input_options(sensor, size, format, stride, shift, black, white, crop)
    charts, darks, flats = (
        [_shot(text, reading) for text in given or ()] for given in (chart, dark, flat)
    )
    shots = [*charts, *darks, *flats]
    check_one_camera(shots)
    picture = output.with_suffix(".png") if charts else None
    check_outputs([output, picture, report], [sensor, *(Path(shot.name) for shot in shots)])
    profile = reading.sensor or shots[0].still.sensor
    figures: dict[str, Any] = {"sensor": sensor.name if sensor else None}
    if shots:
        console.prepare_kernels()
        frame = shots[0].still.format
        levels = Levels(frame.black, frame.white)
        if darks:
            measured, hot_pixels = measure_darks(darks)
            levels = replace(levels, black=measured) if black is None else levels
            profile = profile_parts.with_hot_pixels(profile, hot_pixels, frame)
            figures |= {"black": measured, "hot_pixels": len(hot_pixels)}
            console.say(f"black {'/'.join(map(str, measured))}, {len(hot_pixels)} hot pixels")
            charts, flats = ([s.with_black(levels.black) for s in kind] for kind in (charts, flats))
        elif black is None and not any(frame.black) and frame.is_bayer:
            console.note("taking black as 0; if the sensor has a level, give --dark or --black")
        profile = replace(profile, name=output.stem, levels=levels)
    if flats:
        profile, largest = profile_parts.with_flats(profile, flats)
        figures["largest_shading_gain"] = largest
        console.say(f"shading: gains of up to {largest:.2f}")
    if charts and picture:
        try:
            from wbedge.cli.calibrate_charts import fit_charts
        except ImportError as cause:
            raise MissingExtraError.for_job("measuring a chart", "calibrate", cause) from cause
        profile, fitted = fit_charts(profile, charts, corners, max_delta_e, picture)
        figures |= fitted
    write_sensor(output, profile, figures)
    console.say(f"wrote {output}; use it as --sensor")
    if report:
        write_json(report, figures)


def _shot(text: str, reading: "InputOptions") -> "Shot":
    from wbedge.calibration.shots import Shot
    from wbedge.files.stills import StillSource

    match = None if os.path.exists(text) else re.fullmatch(r"(.+):([0-9]{1,9})[kK]?", text)
    name, kelvin = (match[1], int(match[2])) if match else (text, None)
    if kelvin is not None and kelvin not in _KELVIN_RANGE:
        raise InputError(f"{text}: a light's temperature is from 1500 to 20000 kelvin")
    return Shot(name, StillSource(Path(name)).read(reading), kelvin)
