import pytest

from wbedge.errors import InputError
from wbedge.imaging.format_names import describe_frames, parse_pixel_format
from wbedge.imaging.frame_format import Packing
from wbedge.imaging.sensor import Levels


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SRGGB10P", ("RGGB", 10, Packing.MIPI10)),
        ("srggb10p", ("RGGB", 10, Packing.MIPI10)),
        ("SBGGR12_CSI2P", ("BGGR", 12, Packing.MIPI12)),
        ("V4L2_PIX_FMT_SGRBG8", ("GRBG", 8, Packing.BYTE)),
        ("BayerGB14", ("GBRG", 14, Packing.WORD)),
        ("pgAA", ("GRBG", 10, Packing.MIPI10)),
        ("pGAA", ("GBRG", 10, Packing.MIPI10)),
        ("BA10", ("GRBG", 10, Packing.WORD)),
        ("BA81", ("BGGR", 8, Packing.BYTE)),
        ("BYR2", ("BGGR", 16, Packing.WORD)),
        ("bgr24", ("BGR", 8, Packing.BYTE)),
    ],
)
def test_names(name, expected):
    assert parse_pixel_format(name)[:3] == expected


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("PGAA", "exact case"),
        ("SRGGB11P", "unknown format"),
        ("BGGR_PISP_COMP1", "SRGGB16"),
        ("PC1g", "PISP_COMP1"),
        ("BayerRG12p", "ask the camera for BayerRG12"),
    ],
)
def test_refused_names(name, advice):
    with pytest.raises(InputError, match=advice):
        parse_pixel_format(name)


@pytest.mark.parametrize(
    ("size", "name", "options", "advice"),
    [
        ((1920, 1080), "SRGGB10", {"stride": 1920}, "takes 3840"),
        ((1920, 1080), "SRGGB10", {"stride": 3841}, "even --stride"),
        ((1920, 1080), "SRGGB10", {"shift": 7}, "0 to 6"),
        ((1920, 1080), "SRGGB10P", {"shift": 2}, "0 to 0"),
        ((1920, 1080), "SRGGB10", {"black": 4096}, "--black"),
        ((1920, 1080), "SRGGB10", {"black": float("nan")}, "--black"),
        ((1920, 1080), "SRGGB10", {"white": 4095}, "--white <= 1023"),
        ((2, 2), "SRGGB8", {}, "limits"),
        ((60000, 60000), "SRGGB8", {}, "megapixels"),
    ],
)
def test_impossible_layouts(size, name, options, advice):
    with pytest.raises(InputError, match=advice):
        describe_frames(size, name, **options)


@pytest.mark.parametrize(
    ("name", "black", "white"), [("SRGGB10", 64, 1023), ("SRGGB16", 4096, 65520)]
)
def test_a_sensors_levels_follow_the_depth(name, black, white):
    format = describe_frames((8, 8), name, levels=Levels((256,) * 4, 4095))
    assert (format.black, format.white) == ((black,) * 4, white)
