"""The checkpoint from which a killed run goes on."""

from pathlib import Path

import torch

from wbedge.errors import InputError, ModelError
from wbedge.files.outputs import atomic_path
from wbedge.training.loop import Trainer

FORMAT_VERSION = 1


def save_checkpoint(path: Path, trainer: Trainer, run: str) -> None:
    """`run` identifies the data and settings."""
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        torch.save({"version": FORMAT_VERSION, "run": run, "state": trainer.state()}, file)


def resume(path: Path, trainer: Trainer, run: str) -> None:
    try:
        # weights_only refuses any pickle that would run code.
        content = torch.load(path, map_location="cpu", weights_only=True)
        is_this_run = content["version"] == FORMAT_VERSION and content["run"] == run
        if is_this_run:
            trainer.restore(content["state"])
    except Exception as cause:  # A damaged pickle can raise anything.
        raise ModelError(f"{path} is damaged; delete it to start again") from cause
    if not is_this_run:
        raise InputError(
            f"{path} is from an unfinished run with other data or settings; repeat that command "
            "to resume it, or delete the file, or choose another -o"
        )
