"""The `wbedge` command."""

import logging
import signal
import sys
from typing import Annotated

import typer

import wbedge
from wbedge.cli import (
    calibrate,
    console,
    correct,
    demo,
    devices,
    evaluate,
    explain,
    export,
    parity,
    profile,
    run,
    train,
)
from wbedge.errors import WbedgeError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    run.run,
    correct.correct,
    correct.presets,
    explain.explain,
    train.train,
    evaluate.evaluate,
    export.export,
    parity.parity,
    profile.profile,
    devices.devices,
):
    app.command()(command)
app.command(cls=calibrate.ListsOfFiles)(calibrate.calibrate)


def _print_version(asked: bool) -> None:
    if asked:
        console.say(f"wbedge {wbedge.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Correct colour under mixed light, region by region, in real time."""


def main() -> None:
    # As an exception, SIGTERM lets temporary files be removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("wbedge").addHandler(console.NoteHandler())
    try:
        app(prog_name="wbedge")
    except WbedgeError as error:
        console.error(error)
        sys.exit(1)
    except MemoryError:
        console.error("out of memory; try --bin 2, fewer --threads or a smaller size")
        sys.exit(1)
