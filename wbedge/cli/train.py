"""`wbedge train`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from wbedge.cli import console, options
from wbedge.errors import MissingExtraError, ModelError

if TYPE_CHECKING:
    from wbedge.training.loop import Trainer

_VALIDATIONS = 40
_FEWEST_STEPS_BETWEEN_VALIDATIONS = 50
_CHECKPOINT_INTERVAL_S = 10


def train(
    data: options.Data,
    output: Annotated[Path, Option("-o", "--output", help="The weights file.")] = Path(
        "weights.npz"
    ),
    recipe: Annotated[
        Literal["wbedge", "paper"], Option(help="Ours, or the paper's MSE and Adam.")
    ] = "wbedge",
    mode: options.Mode = None,
    model: Annotated[Path | None, Option(help="Fine-tune these weights.")] = None,
    presets: Annotated[
        str, Option(metavar="LETTERS", help="The presets that the network may look at.")
    ] = "DSCTF",
    steps: Annotated[int | None, Option(min=1, metavar="N")] = None,
    batch_size: Annotated[int | None, Option(min=1, max=1024, metavar="N")] = None,
    learning_rate: Annotated[float | None, Option(metavar="RATE")] = None,
    resize: options.Resize = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N")] = 0,
    device: Annotated[str, Option(metavar="NAME", help="cpu, cuda, cuda:N or mps.")] = "cpu",
    threads: options.Threads = None,
    report: options.Report = None,
) -> None:
    """Train the network. Repeat the command to resume a run that was stopped."""
    from wbedge.api import load_weights
    from wbedge.files.data_sets import read_data_set
    from wbedge.files.figures import new_figure
    from wbedge.files.outputs import check_outputs, write_json
    from wbedge.files.weights import write_weights
    from wbedge.imaging.workers import thread_count

    try:
        import torch

        from wbedge.training import loop, memory, recipes, resuming
    except ImportError as cause:
        raise MissingExtraError.for_job("training", "train", cause) from cause
    # Without Matplotlib, fail now and not at the first plot.
    new_figure(1, 1)
    torch.set_num_threads(thread_count(threads))
    memory.keep_freed_memory()
    # The field's weights fall off steeply, and denormal numbers are very slow.
    torch.set_flush_denormal(True)
    # cuDNN would otherwise keep only ten bits of each product, and the presets differ by little.
    torch.backends.cudnn.allow_tf32 = False
    loop.find_device(device)
    data_set = read_data_set(data)
    checkpoint, plot = Path(f"{output}.checkpoint"), output.parent / f"{output.stem}-curves.png"
    check_outputs([output, checkpoint, plot, report], [*data_set.files, model])
    settings = recipes.make_recipe(
        recipe,
        len(data_set.split("train")),
        mode=mode,
        steps=steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        seed=seed,
        presets=presets,
        resize=options.parse_resize(resize),
        is_fine_tuning=model is not None,
    )
    start = None if model is None else load_weights(model, settings.mode)
    trainer = loop.Trainer(data_set, settings, start, device)
    run = f"{settings} {data_set.fingerprint()} {start and start.sha256()}"
    console.say(
        f"training for {settings.mode} mode by the {recipe} recipe on {len(data_set)} scenes, on "
        f"{device} in fp32"
    )
    if checkpoint.exists():
        resuming.resume(checkpoint, trainer, run)
        console.say(f"resuming from step {trainer.step}")
    started = time.perf_counter()
    _work(trainer, checkpoint, plot, run)
    write_weights(output, weights := trainer.weights())
    checkpoint.unlink(missing_ok=True)
    console.say(f"wrote {output} and {plot}")
    if report:
        curve = [point._asdict() for point in trainer.curve]
        write_json(
            report, {**weights.training, "curve": curve, "seconds": time.perf_counter() - started}
        )


def _work(trainer: "Trainer", checkpoint: Path, plot: Path, run: str) -> None:
    from wbedge.training.curves import plot_curves
    from wbedge.training.resuming import save_checkpoint

    steps = trainer.recipe.steps
    interval = max(steps // _VALIDATIONS, _FEWEST_STEPS_BETWEEN_VALIDATIONS)
    saved_s = time.monotonic()
    try:
        for step in console.progress(
            range(trainer.step + 1, steps + 1), steps - trainer.step, "step"
        ):
            trainer.take_step()
            if step % interval == 0 or step == steps:
                point = trainer.validate()
                console.say(
                    f"step {step}: error {point.training:.3f}, validation {point.validation:.3f}"
                )
                plot_curves(plot, trainer.curve)
            if step % interval == 0 or time.monotonic() - saved_s > _CHECKPOINT_INTERVAL_S:
                save_checkpoint(checkpoint, trainer, run)
                saved_s = time.monotonic()
    except ModelError:
        # It could only diverge again, and would stand in the way of other settings.
        checkpoint.unlink(missing_ok=True)
        raise
