"""Whatever `--sensor` names."""

import os
from pathlib import Path

from wbedge.files.camera_raw import read_raw_sensor
from wbedge.files.pi_tuning import read_pi_tuning
from wbedge.imaging.sensor import SensorProfile


def read_sensor(path: str | os.PathLike[str]) -> SensorProfile:
    """The colour data and levels in a Raspberry Pi tuning file, or in a RAW or DNG file."""
    path = Path(path)
    return read_pi_tuning(path) if path.suffix.lower() == ".json" else read_raw_sensor(path)
