"""PNG and TIFF at 16 bits a channel, which Pillow would cut to 8."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin
from PIL.ExifTags import Base

from wbedge.errors import InputError, MissingExtraError

DEEP_SUFFIXES = (".png", ".tif", ".tiff")
_PNG_DEPTH_OFFSET, _PNG_HEADER_BYTES = 24, 33
_RELATIVE_COLORIMETRIC = 1
_EXIF_PREFIX = len(b"Exif\0\0")
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
"""By EXIF orientation: whether to transpose, then the steps down and across."""


def is_deep(image: Any, path: Path) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return bool(image.tag_v2[Base.BitsPerSample][0] == 16)
    with path.open("rb") as file:
        return image.format == "PNG" and file.read(_PNG_HEADER_BYTES)[_PNG_DEPTH_OFFSET] == 16


def read_deep(image: Image.Image, path: Path) -> np.ndarray:
    """Upright sRGB, H x W x 3 or with alpha x 4."""
    codecs = import_codecs(f"the 16-bit picture {path}")
    try:
        decode = codecs.png_decode if image.format == "PNG" else codecs.tiff_decode
        pixels = decode(path.read_bytes())
        if image.format == "TIFF" and image.getexif().get(Base.PlanarConfiguration) == 2:
            pixels = np.moveaxis(pixels, 0, 2)
        if profile := image.info.get("icc_profile"):
            colours, srgb = np.ascontiguousarray(pixels[..., :3]), codecs.cms_profile("srgb")
            spaces = {"colorspace": "rgb", "outcolorspace": "rgb", "intent": _RELATIVE_COLORIMETRIC}
            pixels[..., :3] = codecs.cms_transform(colours, profile, srgb, **spaces)
    except (RuntimeError, ValueError) as cause:
        raise InputError(f"cannot read {path}: {cause}; save it again") from cause
    transposed, down, across = _TURNS.get(image.getexif().get(Base.Orientation, 1), (False, 1, 1))
    return np.asarray((pixels.swapaxes(0, 1) if transposed else pixels)[::down, ::across])


def deep_png(picture: np.ndarray, exif: bytes) -> bytes:
    encoded = import_codecs("a 16-bit PNG").png_encode(picture, level=1)
    chunks = io.BytesIO()
    PngImagePlugin.putchunk(chunks, b"sRGB", b"\0")
    if exif:
        PngImagePlugin.putchunk(chunks, b"eXIf", exif[_EXIF_PREFIX:])
    return bytes(encoded[:_PNG_HEADER_BYTES] + chunks.getvalue() + encoded[_PNG_HEADER_BYTES:])


def deep_tiff_header(picture: np.ndarray, exif: bytes, profile: bytes) -> bytes:
    """What goes before the little-endian pixels. EXIF is itself a TIFF directory, so it serves."""
    height, width, channels = picture.shape
    tags = Image.Exif()
    tags.load(exif)
    tags.endian = "<"
    tags.update({Base.ImageWidth: width, Base.ImageLength: height, Base.RowsPerStrip: height})
    tags.update({Base.BitsPerSample: (16,) * channels, Base.SamplesPerPixel: channels})
    tags.update({Base.Compression: 1, Base.PhotometricInterpretation: 2})
    tags.update({Base.StripOffsets: 0, Base.StripByteCounts: picture.nbytes})
    tags.update(
        {Base.InterColorProfile: profile} | ({Base.ExtraSamples: 2} if channels == 4 else {})
    )
    return tags.tobytes()[_EXIF_PREFIX:]


def import_codecs(job: str) -> Any:
    try:
        import imagecodecs
    except ImportError as cause:
        raise MissingExtraError.for_job(job, "deep", cause) from cause
    return imagecodecs
