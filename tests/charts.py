"""Simulated shots of a ColorChecker."""

import numpy as np
from frames import mosaic

SIZE = (800, 600)
SHOT = ("--size", "800x600", "--format", "SRGGB12")


def chart_scene(patches, white, degrees=0, pitch=70, is_mirrored=False):
    """24 x 3 camera RGB on a black card, before a grey wall under a light of colour `white`."""
    down, across = np.indices(SIZE[::-1]) - np.array(SIZE[::-1])[:, None, None] / 2
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    u = (cosine * across + sine * down) / pitch * (-1 if is_mirrored else 1) + 3
    v = (cosine * down - sine * across) / pitch + 2
    on_card = (np.abs(u - 3) < 3.2) & (np.abs(v - 2) < 2.25)
    in_patch = (np.abs(u - 3) < 3) & (np.abs(v - 2) < 2)
    in_patch &= (np.abs(u % 1 - 0.5) < 0.43) & (np.abs(v % 1 - 0.5) < 0.43)
    scene = np.where(on_card, 0.02, 0.35)[..., None] * white
    scene[in_patch] = patches[(6 * np.floor(v) + np.floor(u)).astype(int)[in_patch]]
    return scene


def write_shot(path, scene, black=256):
    noisy = scene + np.random.default_rng(0).normal(0, 0.001, scene.shape)
    samples = np.round(black + (4095 - black) * noisy).clip(0, 4095)
    mosaic(samples / 4095, black=0, white=4095).tofile(path)
