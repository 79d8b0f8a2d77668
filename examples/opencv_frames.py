"""Correct BGR frames, as OpenCV delivers them, into one reused buffer: opencv_frames.py IN OUT"""

import sys

import cv2
import numpy as np

import wbedge

frame = cv2.imread(sys.argv[1])
height, width, _ = frame.shape
out = np.empty_like(frame)
with wbedge.create_corrector((width, height), "BGR24", order="bgr") as corrector:
    result = corrector.correct(frame, out=out)
cv2.imwrite(sys.argv[2], out)
print(f"status {result.status}, mean gains on R, G, B: {result.gains.mean(axis=(0, 1))}")
