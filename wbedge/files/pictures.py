"""Finished pictures, through Pillow."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from wbedge.errors import InputError, OutputError
from wbedge.files import deep_pictures as deep
from wbedge.files.exif import inherited_exif
from wbedge.files.inputs import input_errors
from wbedge.files.outputs import atomic_path
from wbedge.imaging.arrays import Bytes, to_eight_bits
from wbedge.imaging.format_names import PixelFormat, describe_frames
from wbedge.imaging.frame_format import Packing
from wbedge.imaging.sensor import srgb_sensor
from wbedge.imaging.still import Still

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".ppm")
_WITHOUT_ALPHA = (".jpg", ".jpeg", ".bmp", ".ppm")


def read_picture(path: Path) -> Still:
    """An upright sRGB picture, converted from its ICC profile if it has one."""
    with _opened(path) as opened:
        is_deep = deep.is_deep(opened, path)
        exif = inherited_exif(opened.getexif())
        if is_deep:
            pixels = deep.read_deep(opened, path)
            return srgb_still(
                pixels[..., :3], pixels[..., 3] if pixels.shape[2] > 3 else None, exif
            )
        image = ImageOps.exif_transpose(opened)
        has_alpha = "A" in image.getbands() or "transparency" in image.info
        alpha = np.asarray(image.convert("RGBA").getchannel("A")) if has_alpha else None
        return srgb_still(np.asarray(_to_srgb(image, path)), alpha, exif)


def srgb_still(pixels: np.ndarray, alpha: np.ndarray | None = None, exif: bytes = b"") -> Still:
    layout = "RGB24" if pixels.itemsize == 1 else PixelFormat("RGB", 16, Packing.WORD)
    format = describe_frames((pixels.shape[1], pixels.shape[0]), layout)
    return Still(format.rows_of(pixels), format, srgb_sensor(), alpha=alpha, exif=exif)


def read_codes(path: Path) -> Bytes:
    """H x W x 3, at 8 bits."""
    return to_eight_bits(read_picture(path).pixels)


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


def write_pictures(pictures: Mapping[Path, np.ndarray], exif: bytes = b"") -> None:
    """Write all of them or none."""
    with ExitStack() as unfinished:
        for path, picture in pictures.items():
            save_picture(unfinished.enter_context(atomic_path(path)), picture, exif)


def save_picture(path: Path, picture: np.ndarray, exif: bytes = b"") -> None:
    """Encode by suffix, straight to `path`. The same pixels always give the same bytes."""
    suffix = path.suffix.lower()
    if picture.itemsize == 2:
        with path.open("wb") as file:
            if suffix == ".png":
                file.write(deep.deep_png(picture, exif))
            else:
                file.write(deep.deep_tiff_header(picture, exif, _srgb_profile()))
                file.write(np.ascontiguousarray(picture, "<u2").data)
        return
    options: dict[str, Any] = {"exif": exif} if exif else {}
    if suffix == ".png":
        tagged = PngImagePlugin.PngInfo()
        tagged.add(b"sRGB", b"\0")
        options |= {"compress_level": 1, "pnginfo": tagged}
    else:
        options["icc_profile"] = _srgb_profile()
    if suffix in (".jpg", ".jpeg", ".webp"):
        options |= {"quality": 95, "subsampling": 0}
    Image.fromarray(picture[..., :3] if suffix in _WITHOUT_ALPHA else picture).save(path, **options)


@cache
def _srgb_profile() -> bytes:
    """With a fixed date in place of today's."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]
