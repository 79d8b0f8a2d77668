"""Options that mean the same on every command."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from typer import Argument, Option

from wbedge.errors import InputError

if TYPE_CHECKING:
    from wbedge.files.stills import InputOptions
    from wbedge.imaging.readout import Readout

Model = Annotated[
    Path | None,
    Option(help="Our weights, the authors' .pth, or a bundle. Default: the shipped model."),
]
Mode = Annotated[
    Literal["guided", "direct"] | None,
    Option(help="guided (default) fits a gain field; direct outputs the network's own pixels."),
]
Engine = Annotated[
    Literal["onnxruntime", "openvino-cpu", "openvino-npu", "tensorrt"] | None,
    Option(help="Run a bundle on this engine instead of its target's."),
]
RenderOn = Annotated[
    Literal["cpu", "gpu"] | None,
    Option(help="Where full frames are rendered. Default: with TensorRT and the gpu extra, gpu."),
]
Sensor = Annotated[
    Path | None,
    Option(help="Our profile, a Raspberry Pi tuning file, or a RAW or DNG from the camera."),
]
Size = Annotated[str | None, Option(metavar="WxH", help="Size of headerless frames.")]
Format = Annotated[
    str | None,
    Option(metavar="NAME", help="Format of headerless frames: SRGGB10P, BayerRG12, pRAA, NV12..."),
]
Stride = Annotated[int | None, Option(metavar="BYTES", help="Row length with padding.")]
Shift = Annotated[int, Option(metavar="BITS", help="Right shift of left-aligned samples.")]
Black = Annotated[float | None, Option(metavar="N", help="Black level, after any shift.")]
White = Annotated[float | None, Option(metavar="N", help="White level, after any shift.")]
Crop = Annotated[
    str | None,
    Option(
        metavar="L,T,W,H",
        help="Where frames lie on the sensor, for its shading; or full. Add ,h if it mirrors.",
    ),
]
Depth = Annotated[
    int | None, Option(metavar="8|16", help="Bits a channel. Default: a picture's own, else 8.")
]
Bin = Annotated[int, Option(metavar="2|4", help="Average pixels instead of demosaicing.")]
Flip = Annotated[Literal["h", "v", "hv"] | None, Option(help="Mirror the output.")]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="Default: every core.")]
Report = Annotated[Path | None, Option(help="Write the command's figures to this JSON file.")]
Data = Annotated[
    list[Path],
    Argument(help="Scene files, folders of preset sets and truths, or a .csv of RAW files."),
]
Resize = Annotated[str | None, Option(metavar="WxH", help="Resize preset sets to this.")]


def parse_resize(size: str | None) -> tuple[int, int] | None:
    from wbedge.imaging.frame_format import check_size

    if size is None:
        return None
    check_size(*parse_size(size), smallest=8)
    return parse_size(size)


def parse_size(size: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})[xX]([0-9]{1,9})", size.strip())
    if not match:
        raise InputError(f"a size must be width x height, such as 1920x1080, not {size!r}")
    return int(match[1]), int(match[2])


def parse_crop(text: str | None) -> "Readout | None":
    from wbedge.imaging.readout import Readout

    if text is None:
        return None
    numbers = ",".join(["([0-9]{1,6})"] * 4)
    if not (
        match := re.fullmatch(f"(?:{numbers}|full)(?:,(h|v|hv))?", text.replace(" ", "").lower())
    ):
        raise InputError(
            f"--crop is left,top,width,height in sensor pixels, or full, not {text!r}; add ,h, "
            ",v or ,hv where the sensor mirrors"
        )
    crop: Any = match[1] and tuple(map(int, match.groups()[:4]))
    return Readout(crop, flip=cast(Any, match[5] or ""), is_whole=not crop)


def input_options(
    sensor: Path | None,
    size: str | None,
    format: str | None,
    stride: int | None,
    shift: int,
    black: float | None,
    white: float | None,
    crop: str | None = None,
) -> "InputOptions":
    from wbedge.files.sensors import read_sensor
    from wbedge.files.stills import InputOptions

    profile = None if sensor is None else read_sensor(sensor)
    parsed_size = None if size is None else parse_size(size)
    return InputOptions(profile, parsed_size, format, stride, shift, black, white, parse_crop(crop))
