"""Which files a batch of stills will write, settled before any is."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wbedge.errors import OutputError
from wbedge.files.outputs import DISCARD, check_outputs, names_folder
from wbedge.files.pictures import check_picture_name
from wbedge.files.stills import StillSource
from wbedge.imaging.presets import PRESET_KELVINS


class Job(NamedTuple):
    source: StillSource
    outputs: list[Path]


def plan_corrected(
    sources: Sequence[StillSource], output: str, report: Path | None, kept: Sequence[Path | None]
) -> list[Job]:
    """`kept` are files besides the sources that must not be replaced."""
    path = Path(output)
    if output == DISCARD:
        jobs = [Job(source, []) for source in sources]
    elif names_folder(output):
        jobs = [Job(source, [path / f"{source.name}.png"]) for source in sources]
    elif len(sources) > 1:
        raise OutputError(
            f"{len(sources)} inputs would share {output}; give a folder, as in -o out/"
        )
    else:
        jobs = [Job(sources[0], [path])]
    _check(jobs, report, kept)
    for job in jobs:
        for picture in job.outputs:
            check_picture_name(picture)
    return jobs


def plan_presets(
    sources: Sequence[StillSource], folder: Path, report: Path | None, kept: Sequence[Path | None]
) -> list[Job]:
    jobs = [
        Job(source, [folder / f"{source.name}_{letter}.png" for letter in PRESET_KELVINS])
        for source in sources
    ]
    _check(jobs, report, kept)
    return jobs


def _check(jobs: Sequence[Job], report: Path | None, kept: Sequence[Path | None]) -> None:
    # Memory cards and Macs do not tell letter cases apart.
    owners: dict[str, StillSource] = {}
    for source, outputs in jobs:
        for output in outputs:
            owner = owners.setdefault(output.name.casefold(), source)
            if owner is not source:
                raise OutputError(
                    f"{owner.path} and {source.path} would both be written to {output}; rename "
                    "one, or correct them into separate folders"
                )
    inputs = [file for job in jobs for file in job.source.files]
    check_outputs([*(output for job in jobs for output in job.outputs), report], [*inputs, *kept])
