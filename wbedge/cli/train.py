"""`wbedge train`."""

import time
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from wbedge.cli import console, options
from wbedge.errors import InputError, MissingExtraError


def train(
    data: Annotated[list[Path], Argument(help="Scene files (.npz), or folders of them.")],
    output: Annotated[Path, Option("-o", "--output", help="The weights file.")] = Path(
        "weights.npz"
    ),
    mode: Annotated[
        Literal["guided", "direct"], Option(help="The mode that the weights are trained for.")
    ] = "guided",
    model: Annotated[Path | None, Option(help="Start from these weights.")] = None,
    steps: Annotated[int, Option(min=1, metavar="N")] = 20_000,
    batch_size: Annotated[int, Option(min=1, metavar="N")] = 16,
    learning_rate: Annotated[float, Option(metavar="RATE")] = 0.01,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N")] = 0,
    threads: options.Threads = None,
    report: options.Report = None,
) -> None:
    """Train the network on real scenes with measured lights."""
    from wbedge.api import load_weights
    from wbedge.files.outputs import check_outputs, write_json
    from wbedge.files.scenes import read_scenes, scene_files
    from wbedge.files.weights import write_weights
    from wbedge.imaging.workers import thread_count

    if not 0 < learning_rate < float("inf"):
        raise InputError(f"--learning-rate must be above 0, not {learning_rate}")
    unfinished = Path(f"{output}.unfinished")
    check_outputs([output, unfinished, report], [*scene_files(data), model])
    cameras = read_scenes(data)
    start = None if model is None else load_weights(model, mode)
    try:
        import torch

        from wbedge.training import loop
    except ImportError as cause:
        raise MissingExtraError.for_job("training", "train", cause) from cause

    torch.set_num_threads(thread_count(threads))
    console.say(
        f"training for {mode} mode on {sum(map(len, cameras))} scenes from {len(cameras)} "
        f"camera(s), on the CPU in fp32; weights so far are kept in {unfinished}"
    )
    started = time.perf_counter()
    recipe = loop.Recipe(mode, steps, batch_size, learning_rate, seed)
    for weights in console.progress(loop.train(cameras, recipe, start), steps, "step"):
        if weights is not None:
            write_weights(unfinished, weights)
            record = weights.training
            console.say(
                f"step {record['steps_done']}: validation error {record['validation_error']:.3f}"
            )
    assert weights is not None
    write_weights(output, weights)
    unfinished.unlink()
    console.say(f"wrote {output}")
    if report:
        write_json(report, {**weights.training, "seconds": time.perf_counter() - started})
