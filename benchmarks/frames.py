"""Frames and files to time with."""

import numpy as np

from wbedge.files import assets
from wbedge.imaging.format_names import describe_frames

DISTINCT_FRAMES = 12


def make_frames(width, height, count=DISTINCT_FRAMES):
    """The demo's room as RAW10, tiled to size, with fresh noise in each frame."""
    rows = np.fromfile(assets.DEMO_CLIP, np.uint8, assets.DEMO_FORMAT.frame_bytes).reshape(-1, 5)
    room = 4 * rows[:, :4].reshape(assets.DEMO_FORMAT.height, -1).astype(np.uint16)
    tiled = np.pad(room, ((0, height), (0, width)), "wrap")[:height, :width]
    rng = np.random.default_rng(0)
    return [tiled + rng.integers(4, size=tiled.shape, dtype=np.uint16) for _ in range(count)]


def as_format(frames, format):
    """RAW10 frames as the bytes of another format. Only their cost matters, so YUV gets their
    high bits as they lie."""
    samples = np.stack(frames)
    count, height, width = samples.shape
    if format == "SRGGB10":
        return samples
    if format in ("YUYV", "NV12"):
        size = describe_frames((width, height), format).frame_bytes
        return np.resize((64 + (samples >> 3)).astype(np.uint8), (count, size))
    group, spare = {"SRGGB10P": (4, 2), "SRGGB12P": (2, 4)}[format]
    padded = np.pad(samples << spare - 2, ((0, 0), (0, 0), (0, -width % group)))
    groups = padded.reshape(-1, group)
    low_bits = sum((groups[:, i] % (1 << spare)) << spare * i for i in range(group))
    return np.column_stack([groups >> spare, low_bits]).astype(np.uint8)


def write_dng(path, frame):
    import tifffile

    matrix = [0.74, -0.2, -0.08, -0.5, 1.28, 0.24, -0.09, 0.17, 0.63]
    tags = [
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Benchmark"),
        (50714, "I", 1, 64),
        (50717, "I", 1, 1023),
        (50721, "2i", 9, [part for value in matrix for part in (round(100 * value), 100)]),
    ]
    tifffile.imwrite(path, frame, photometric=32803, extratags=tags, metadata=None)
