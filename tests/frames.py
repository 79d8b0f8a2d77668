"""Making test frames and files."""

import numpy as np
from PIL import Image

from wbedge.files import assets
from wbedge.imaging.sensor import generic_sensor

ORDERS = ("RGGB", "GRBG", "GBRG", "BGGR")
CLIP = ("--size", "96x64", "--format", "SRGGB10", "--black", "64")


def channel_map(order, height, width):
    cell = np.array(["RGB".index(letter) for letter in order]).reshape(2, 2)
    rows, columns = np.indices((height, width))
    return cell[rows % 2, columns % 2]


def mosaic(rgb, order="RGGB", black=64, white=1023):
    sites = np.take_along_axis(rgb, channel_map(order, *rgb.shape[:2])[..., None], 2)[..., 0]
    return np.round(black + np.clip(sites, 0, 1) * (white - black)).astype(np.uint16)


def pack(samples, depth):
    """MIPI packing, padded to whole groups."""
    group, spare = {10: (4, 2), 12: (2, 4)}[depth]
    padded = np.pad(samples, ((0, 0), (0, -samples.shape[1] % group)))
    groups = padded.reshape(len(samples), -1, group)
    low_bits = sum((groups[..., i] % (1 << spare)) << spare * i for i in range(group))
    return np.dstack([groups >> spare, low_bits]).astype(np.uint8).reshape(len(samples), -1)


def pad_with_junk(rows, stride):
    rows = rows.view(np.uint8)
    junk = np.random.default_rng(9).integers(0, 256, (len(rows), stride - rows.shape[1]), np.uint8)
    return np.hstack([rows, junk])


def reflectances(width=96, height=64, seed=0):
    """A grey wall with coloured things on it. Its top rows stay grey."""
    rng = np.random.default_rng(seed)
    scene = np.full((height, width, 3), 0.35) * np.linspace(0.8, 1.1, height)[:, None, None]
    for _ in range(14):
        top, left = rng.integers(height // 3, height), rng.integers(width)
        scene[top : top + height // 7, left : left + width // 9] = rng.uniform(0.05, 0.5, 3)
    return scene


def lit(scene, left_kelvin, right_kelvin=None):
    """The scene as the generic camera sees it, one light fading into another across it."""
    left, right = (
        generic_sensor().neutral_at(k) for k in (left_kelvin, right_kelvin or left_kelvin)
    )
    share = np.clip(np.linspace(-0.5, 1.5, scene.shape[1]), 0, 1)[:, None]
    return scene * (left + share * (right - left))


def write_clip(path, frames=1, width=96, height=64):
    scenes = (lit(reflectances(width, height, seed), 6500, 3000) for seed in range(frames))
    clip = np.stack([mosaic(scene) for scene in scenes])
    clip.tofile(path)
    return clip


def demo_frame():
    return assets.DEMO_CLIP.read_bytes()[: assets.DEMO_FORMAT.frame_bytes]


def write_photo(path, size=(48, 32), seed=0, **options):
    pixels = (255 * reflectances(*size, seed) ** 0.45 * (1.1, 1, 0.8)).astype(np.uint8)
    Image.fromarray(pixels).save(path, **options)
    return pixels


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def cast_deg(pixels):
    """The angle between a region's mean colour and grey."""
    mean = np.reshape(pixels, (-1, 3)).mean(axis=0)
    return np.degrees(np.arccos(min(mean.sum() / np.linalg.norm(mean) / np.sqrt(3), 1)))


D65_MATRIX = np.array([[0.74, -0.2, -0.08], [-0.5, 1.28, 0.24], [-0.09, 0.17, 0.63]])


def rationals(tag, values):
    pairs = [part for value in np.ravel(values) for part in (round(value * 10000), 10000)]
    return tag, "2i", np.size(values), pairs


def write_dng(
    path, samples, pattern="RGGB", black=(64,) * 4, matrices=None, orientation=1, more_tags=()
):
    """A 10-bit DNG. `pattern` spells a square cell row by row; None means demosaiced samples."""
    import tifffile

    tags = [
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Test camera"),
        (50717, "I", 1, 1023),
        *more_tags,
    ]
    if pattern:
        side = round(len(pattern) ** 0.5)
        tags += [
            (33421, "H", 2, (side, side)),
            (33422, "B", len(pattern), ["RGBCMY".index(letter) for letter in pattern]),
            (50713, "H", 2, (2, 2)),
            (50714, "I", 4, black),
        ]
    matrices = {21: D65_MATRIX} if matrices is None else matrices
    for index, (illuminant, matrix) in enumerate(matrices.items()):
        tags += [rationals(50721 + index, matrix), (50778 + index, "H", 1, illuminant)]
    photometric = 32803 if pattern else 34892
    options = {"planarconfig": "contig"} if samples.ndim == 3 else {}
    if not pattern and samples.ndim == 2:
        # tifffile refuses to write one-channel linear raw itself.
        tifffile.imwrite(path, samples, extratags=tags, metadata=None)
        with tifffile.TiffFile(path, mode="r+") as tiff:
            return tiff.pages.first.tags["PhotometricInterpretation"].overwrite(photometric)
    tifffile.imwrite(
        path, samples, photometric=photometric, extratags=tags, metadata=None, **options
    )
