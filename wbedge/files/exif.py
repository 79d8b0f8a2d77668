"""The EXIF that a corrected picture inherits."""

import struct
import warnings
from contextlib import suppress
from pathlib import Path

from PIL import Image
from PIL.ExifTags import IFD, Base

_ABOUT_THE_SHOT = (
    *(Base.ImageDescription, Base.Make, Base.Model, Base.DateTime, Base.Artist, Base.Copyright),
    *(Base.XResolution, Base.YResolution, Base.ResolutionUnit, Base.Rating, Base.XPKeywords),
)
# These point into the old file, or describe its pixels.
_OUTDATED = (
    *(Base.MakerNote, IFD.Interop, Base.ExifImageWidth, Base.ExifImageHeight, Base.CFAPattern),
    *(Base.ComponentsConfiguration, Base.Gamma),
)
_SRGB = 1
# Cameras write odd EXIF, which is no reason to refuse a photograph.
_UNREADABLE = (AttributeError, KeyError, OSError, SyntaxError, TypeError, ValueError, struct.error)


def inherited_exif(source: Image.Exif) -> bytes:
    """Who, when, where and how; not the orientation, which has been applied."""
    with suppress(*_UNREADABLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exif = Image.Exif()
        exif.update({tag: source[tag] for tag in _ABOUT_THE_SHOT if tag in source})
        if shot := {tag: v for tag, v in source.get_ifd(IFD.Exif).items() if tag not in _OUTDATED}:
            exif[IFD.Exif] = shot | {Base.ColorSpace: _SRGB}
        if place := source.get_ifd(IFD.GPSInfo):
            exif[IFD.GPSInfo] = place
        return exif.tobytes() if exif else b""
    return b""


def exif_of_raw(path: Path) -> bytes:
    """From the RAW formats that are TIFF inside, which most are."""
    with suppress(*_UNREADABLE), warnings.catch_warnings(), path.open("rb") as file:
        warnings.simplefilter("ignore")
        source = Image.Exif()
        source.load_from_fp(file)
        return inherited_exif(source)
    return b""
