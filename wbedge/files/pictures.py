"""Finished pictures, through Pillow."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from wbedge.errors import InputError, OutputError
from wbedge.files.inputs import input_errors
from wbedge.files.outputs import atomic_path
from wbedge.imaging.arrays import Bytes
from wbedge.imaging.format_names import describe_frames
from wbedge.imaging.sensor import srgb_sensor
from wbedge.imaging.still import Still

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".ppm")
_WITHOUT_ALPHA = (".jpg", ".jpeg", ".bmp", ".ppm")


def read_picture(path: Path) -> Still:
    """An upright 8-bit sRGB picture, converted from its ICC profile if it has one."""
    with _opened(path) as opened:
        image = ImageOps.exif_transpose(opened)
        has_alpha = "A" in image.getbands() or "transparency" in image.info
        alpha = np.asarray(image.convert("RGBA").getchannel("A")) if has_alpha else None
        return srgb_still(np.asarray(_to_srgb(image, path)), alpha)


def srgb_still(pixels: Bytes, alpha: Bytes | None = None) -> Still:
    format = describe_frames((pixels.shape[1], pixels.shape[0]), "RGB24")
    return Still(format.rows_of(pixels), format, srgb_sensor(), alpha=alpha)


def picture_size(path: Path) -> tuple[int, int]:
    """Upright, from the header alone."""
    with _opened(path) as image:
        width, height = image.size
        is_turned = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) in range(5, 9)
    return (height, width) if is_turned and image.format != "TIFF" else (width, height)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with input_errors(path), warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path) as image:
                yield image
    except (Image.DecompressionBombError, ImageCms.PyCMSError, SyntaxError) as cause:
        raise InputError(
            f"cannot read {path}: {cause}; save it again, smaller if need be"
        ) from cause


def _to_srgb(image: Image.Image, path: Path) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        raise InputError(
            f"{path} has one deep channel, so no colour to correct. If it is a Bayer mosaic, save "
            "its samples as a headerless file and give --size and --format"
        )
    profile = image.info.get("icc_profile")
    if not profile or image.mode in ("1", "L", "LA"):
        return image.convert("RGB")
    source = image if image.mode == "CMYK" else image.convert("RGB")
    srgb = ImageCms.createProfile("sRGB")
    converted = ImageCms.profileToProfile(source, io.BytesIO(profile), srgb, outputMode="RGB")
    assert converted is not None
    return converted


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise OutputError(f"cannot write {path}: name it {', '.join(PICTURE_SUFFIXES)}")


def write_pictures(pictures: Mapping[Path, Bytes]) -> None:
    """Write all of them or none."""
    with ExitStack() as unfinished:
        for path, picture in pictures.items():
            save_picture(unfinished.enter_context(atomic_path(path)), picture)


def save_picture(path: Path, picture: Bytes) -> None:
    """Encode by suffix, straight to `path`. The same pixels always give the same bytes."""
    suffix = path.suffix.lower()
    if suffix in _WITHOUT_ALPHA:
        picture = picture[..., :3]
    options: dict[str, Any] = {}
    if suffix == ".png":
        tagged = PngImagePlugin.PngInfo()
        tagged.add(b"sRGB", b"\0")
        options = {"compress_level": 1, "pnginfo": tagged}
    elif suffix in (".jpg", ".jpeg", ".webp"):
        options = {"quality": 95, "subsampling": 0}
    Image.fromarray(picture).save(path, **options)
