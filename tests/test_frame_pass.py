import numpy as np
import pytest
import reference_pass
from frames import ORDERS, mosaic, pack, pad_with_junk
from hypothesis import given
from hypothesis import strategies as st

from wbedge.errors import InputError
from wbedge.imaging.format_names import describe_frames
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.kernels.presets import render_presets
from wbedge.imaging.orientation import flip_view
from wbedge.imaging.sensor import generic_sensor
from wbedge.imaging.workers import Workers

MATRIX = generic_sensor().matrix_at(5000)
GAINS = np.float32([[[2.0]], [[1.4]]])
UNITY = np.ones((2, 1, 1), np.float32)


def render(
    frame, size, name, gains=GAINS, matrix=MATRIX, binning=1, flip="", workers=None, **layout
):
    frame_pass = FramePass(describe_frames(size, name, **layout), None, binning, flip)
    return frame_pass.render(frame_pass.format.rows_of(frame), gains, matrix, None, workers)


@pytest.mark.parametrize("order", ORDERS)
@given(
    width=st.integers(4, 150),
    height=st.integers(4, 41),
    binning=st.sampled_from([1, 1, 2, 4]),
    flip=st.sampled_from(["", "h", "v", "hv"]),
    cells=st.sampled_from([1, 3, 32]),
    seed=st.integers(0, 1000),
)
def test_within_one_code_of_the_reference(order, width, height, binning, flip, cells, seed):
    rng = np.random.default_rng(seed)
    samples = (4095 * rng.random((height, width)) ** rng.uniform(1, 4)).astype(np.uint16)
    gains = (rng.uniform(0.6, 2, (2, 1, 1)) * rng.uniform(1, 1.5, (2, cells, cells))).astype("f4")
    levels = {"black": (250, 256, 260, 240.5), "white": 4000}
    fast = render(samples, (width, height), f"S{order}12", gains, MATRIX, binning, flip, **levels)
    plain = reference_pass.render(samples, order, *levels.values(), gains, MATRIX, binning)
    assert np.abs(fast - flip_view(plain, flip)).max() <= 1


@given(
    width=st.integers(4, 140),
    depth=st.sampled_from([10, 12]),
    padding=st.integers(0, 40),
    binning=st.sampled_from([1, 2]),
)
def test_every_layout_of_the_same_samples_gives_the_same_bytes(width, depth, padding, binning):
    samples = np.random.default_rng(width).integers(0, 1 << depth, (9, width), np.uint16)
    spare = 16 - depth
    left_aligned_with_repeats = samples << spare | samples >> (depth - spare)
    name, results = f"SGRBG{depth}", []
    for rows, format, shift in (
        (samples, name, 0),
        (pack(samples, depth), name + "P", 0),
        (left_aligned_with_repeats, name, spare),
    ):
        stride = rows[0].nbytes + 2 * padding
        frame_pass = FramePass(
            describe_frames((width, 9), format, stride=stride, shift=shift), None, binning
        )
        frame = frame_pass.format.rows_of(pad_with_junk(rows, stride))
        picture = frame_pass.render(frame, GAINS, MATRIX)
        results.append(picture.tobytes() + frame_pass.thumbnail(frame, 32).rgb.tobytes())
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    ("name", "row", "values"),
    [
        ("SRGGB10P", "00 00 00 00 E4", [0, 1, 2, 3]),
        ("SRGGB10P", "01 02 03 80 1B", [7, 10, 13, 512]),
        ("SRGGB12P", "AB 12 3C 00 01 F0", [0xABC, 0x123, 0x000, 0x01F]),
        ("SRGGB16", "34 12 01 00 00 01 FF 0F", [0x1234, 1, 256, 0xFFF]),
    ],
)
def test_hand_written_bytes(name, row, values):
    format = describe_frames((4, 4), name)
    # With identical rows, a cell's red is an even column and its blue an odd one.
    red, _, blue = FramePass(format).thumbnail(format.rows_of(bytes.fromhex(row) * 4), 2).rgb[:, 0]
    assert np.round(np.stack([red, blue], 1).ravel() * format.white).tolist() == values


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("flip", ["", "h", "v", "hv"])
@pytest.mark.parametrize("size", [(16, 12), (15, 11)])
def test_red_stays_red(order, flip, size):
    red = np.broadcast_to((0.5, 0, 0), (*size[::-1], 3))
    picture = render(mosaic(red, order), size, f"S{order}10", UNITY, np.eye(3), flip=flip, black=64)
    assert np.abs(picture - np.array([188, 0, 0])).max() <= 1


@pytest.mark.parametrize("level", [4095, 4094, 4050])
@pytest.mark.parametrize("gains", [(2.0, 1.4), (0.7, 3.5), (0.8, 0.9)])
def test_clipped_pixels_stay_neutral(level, gains):
    blown = np.full((8, 8), level, np.uint16)
    assert render(blown, (8, 8), "SRGGB12", np.float32(gains).reshape(2, 1, 1)).min() >= 253


@pytest.mark.parametrize("gains", [(2.0, 1.4), (0.7, 3.5)])
def test_a_grey_ramp_into_clipping_gains_no_tint(gains):
    ramp = np.linspace(0, 4, 800)[None, :, None] / np.array([gains[0], 1, gains[1]])
    frame = mosaic(ramp.repeat(8, 0), black=0, white=4095)
    picture = render(frame, (800, 8), "SRGGB12", np.float32(gains).reshape(2, 1, 1))
    assert np.ptp(picture[:, 4:], axis=2).max() <= 3


def test_threads_do_not_change_the_bytes():
    samples = np.random.default_rng(0).integers(0, 1024, (611, 700), np.uint16)
    gains = np.random.default_rng(1).uniform(1, 2, (2, 32, 32)).astype(np.float32)
    workers = Workers(None)
    workers.count = 4
    alone = render(samples, (700, 611), "SGBRG10", gains)
    assert (render(samples, (700, 611), "SGBRG10", gains, workers=workers) == alone).all()


def test_srgb_pixels_survive_unit_gains():
    pixels = np.random.default_rng(0).integers(0, 250, (33, 47, 3), np.uint8)
    assert (render(pixels, (47, 33), "RGB24", UNITY, np.eye(3)) == pixels).all()
    assert (render(pixels, (47, 33), "BGR24", UNITY, np.eye(3)) == pixels[..., ::-1]).all()


def test_the_curve_is_within_a_quarter_of_a_code():
    linear = np.linspace(0, 1, 3000, dtype=np.float32) ** 2
    exact = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    fast = render_presets(np.stack([linear] * 3), np.eye(3, dtype=np.float32))
    assert np.abs(fast - exact).max() < 0.25 / 255


def test_one_sample_above_the_depth_is_found():
    samples = np.zeros((40, 41), np.uint16)
    samples[39, 40] = 1024
    with pytest.raises(InputError, match=r"1024.*--shift 6"):
        render(samples, (41, 40), "SRGGB10")


def test_the_thumbnail_leaves_out_clipped_pixels():
    scene = np.broadcast_to((0.2, 0.4, 0.1), (128, 128, 3)).copy()
    scene[:, :2] = 1
    frame_pass = FramePass(describe_frames((128, 128), "SRGGB10", black=64))
    thumbnail = frame_pass.thumbnail(frame_pass.format.rows_of(mosaic(scene)), 32)
    assert thumbnail.rgb[:, 5, 0] == pytest.approx([0.1, 0.2, 0.05], abs=1e-3)
    assert thumbnail.clipped_share == pytest.approx(2 / 128)
