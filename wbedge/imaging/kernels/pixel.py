"""What happens to one pixel. Every constant is float32: a float64 halves the vector width."""

import math

from numpy import float32

from wbedge.imaging.kernels.compiler import helper

ZERO = float32(0)
HALF = float32(0.5)
ONE = float32(1)

CLIP_LEVEL = float32(0.97)
"""Share of the white level from which a sample counts as clipped: sensors stop a little short."""

_HIGHLIGHT_SLOPE = float32(8)


@helper
def clamp(value: float32) -> float32:
    return min(max(value, ZERO), ONE)


@helper
def encode_srgb(linear: float32) -> float32:
    """The sRGB curve within 0.2 of an 8-bit code. A table would need a gather, which is slow."""
    linear = clamp(linear)
    root = float32(math.sqrt(linear))
    curve = float32(-0.2863696) * root + float32(0.8009647)
    curve = curve * root + float32(-0.9210503)
    curve = curve * root + float32(1.4432223)
    curve = curve * root + float32(-0.0367671)
    return float32(12.92) * linear if linear < float32(0.0031308) else curve


@helper
def decode_srgb(encoded: float32) -> float32:
    """The inverse curve, within 0.06 of a code."""
    encoded = clamp(encoded)
    curve = float32(-0.1168251) * encoded + float32(0.5265637)
    curve = curve * encoded + float32(0.5603472)
    curve = curve * encoded + float32(0.0284082)
    curve = curve * encoded + float32(0.0010461)
    return encoded * float32(1 / 12.92) if encoded < float32(0.04045) else curve


@helper
def encode_srgb_exactly(linear: float32) -> float32:
    linear = clamp(linear)
    if linear < float32(0.0031308):
        return float32(12.92) * linear
    return float32(float32(1.055) * linear ** float32(1 / 2.4) - float32(0.055))


@helper
def decode_srgb_exactly(encoded: float32) -> float32:
    encoded = clamp(encoded)
    if encoded <= float32(0.04045):
        return encoded / float32(12.92)
    return float32(((encoded + float32(0.055)) / float32(1.055)) ** float32(2.4))


@helper
def balance(
    red: float32,
    green: float32,
    blue: float32,
    red_gain: float32,
    green_gain: float32,
    blue_gain: float32,
) -> tuple[float32, float32, float32]:
    """Apply gains to camera RGB and clip to 0..1, keeping blown highlights neutral."""
    balanced_red, balanced_green = red * red_gain, green * green_gain
    balanced_blue = blue * blue_gain
    peak = min(max(balanced_red, balanced_green, balanced_blue), ONE)
    return (
        _restore_clipped(red, balanced_red, peak),
        _restore_clipped(green, balanced_green, peak),
        _restore_clipped(blue, balanced_blue, peak),
    )


@helper
def _restore_clipped(raw: float32, balanced: float32, peak: float32) -> float32:
    """A channel that the sensor clipped was brighter than it reads: lift it to the brightest."""
    return min(max(balanced, peak + _HIGHLIGHT_SLOPE * (raw - CLIP_LEVEL)), peak)
