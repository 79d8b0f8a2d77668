"""What a user would write instead of wbedge: one grey-world balance for the whole frame."""

import cv2
import numpy as np

_MATRIX = np.array([[1.7, -0.55, -0.15], [-0.25, 1.5, -0.25], [0.05, -0.55, 1.5]])
_LINEAR = np.arange(256) / 255
_CURVE = np.where(_LINEAR <= 0.0031308, 12.92 * _LINEAR, 1.055 * _LINEAR ** (1 / 2.4) - 0.055)
_TABLE = np.round(255 * _CURVE).astype(np.uint8)


def grey_world(mosaic, black=64, white=1023):
    """A 16-bit RGGB mosaic to 8-bit sRGB, with default threads; each call allocates its output."""
    rgb = cv2.cvtColor(cv2.subtract(mosaic, black), cv2.COLOR_BayerRGGB2RGB)
    means = np.array(cv2.mean(rgb[::8, ::8])[:3]) + 1e-6
    rgb = cv2.transform(rgb, _MATRIX * means[1] / means)
    return cv2.LUT(cv2.convertScaleAbs(rgb, alpha=255 / (white - black)), _TABLE)
