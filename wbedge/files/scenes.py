"""Training scenes: linear thumbnails from one camera, each with its measured light."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wbedge.errors import InputError
from wbedge.files.archives import read_arrays
from wbedge.imaging.arrays import Bytes, Floats
from wbedge.imaging.sensor import D65_KELVIN, ILLUMINANT_A_KELVIN, SensorProfile

_KEYS = ("sqrt_rgb", "illuminant", "xyz_to_camera_a", "xyz_to_camera_d65")


@dataclass(frozen=True, eq=False)
class CameraScenes:
    sensor: SensorProfile
    sqrt_rgb: Bytes
    """N x H x W x 3: 255 times the square root of linear camera RGB, 0 where masked."""
    lights: Floats
    """N x 3 camera RGB of each scene's light, G = 1."""

    def __len__(self) -> int:
        return len(self.lights)

    def balanced(self, index: int) -> Floats:
        """One scene under white light: H x W x 3 linear camera RGB."""
        linear = np.square(self.sqrt_rgb[index] / np.float32(255), dtype=np.float32)
        return np.asarray(linear / self.lights[index])

    def subset(self, chosen: np.ndarray) -> "CameraScenes":
        return CameraScenes(self.sensor, self.sqrt_rgb[chosen], self.lights[chosen])


def read_scenes(paths: Sequence[Path]) -> list[CameraScenes]:
    return [_read_camera(file) for file in scene_files(paths)]


def scene_files(paths: Sequence[Path]) -> list[Path]:
    """The files named, and every `.npz` in each folder."""
    found = []
    for path in paths:
        files = sorted(path.glob("*.npz")) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} holds no .npz scene files; give a folder that does")
        found += files
    return found


def _read_camera(path: Path) -> CameraScenes:
    arrays = read_arrays(path, InputError, "scene file")
    if missing := [key for key in _KEYS if key not in arrays]:
        raise InputError(
            f"{path} lacks {', '.join(missing)}; a scene file holds {', '.join(_KEYS)}"
        )
    pictures, lights, matrix_a, matrix_d65 = (arrays[key] for key in _KEYS)
    if pictures.dtype != np.uint8 or pictures.shape[3:] != (3,) or not pictures.size:
        raise InputError(f"sqrt_rgb in {path} must be N x H x W x 3 uint8, not {pictures.shape}")
    if lights.shape != (len(pictures), 3) or not (np.isfinite(lights) & (lights > 0)).all():
        raise InputError(f"illuminant in {path} must hold three positive numbers for each scene")
    if matrix_a.shape != (3, 3) or matrix_d65.shape != (3, 3):
        raise InputError(f"the xyz_to_camera matrices in {path} must be 3 x 3")
    matrices = {ILLUMINANT_A_KELVIN: matrix_a, D65_KELVIN: matrix_d65}
    sensor = SensorProfile.from_matrices(path.stem, matrices)
    return CameraScenes(sensor, pictures, (lights / lights[:, 1:2]).astype(np.float32))
