"""`wbedge evaluate`."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from wbedge.cli import console, options
from wbedge.errors import InputError

if TYPE_CHECKING:
    from wbedge.correction.network import Network


def evaluate(
    data: options.Data,
    output: Annotated[
        Path,
        Option("-o", "--output", help="The folder for summary.json, images.csv and worst.png."),
    ] = Path("wbedge-evaluation"),
    model: options.Model = None,
    mode: Annotated[Literal["guided", "direct"] | None, Option(help="Default: both.")] = None,
    engine: options.Engine = None,
    split: Annotated[
        Literal["train", "val", "test", "all"] | None,
        Option(help="Default: test where there is a split file, else all."),
    ] = None,
    resize: options.Resize = None,
    match_exposure: Annotated[
        bool, Option(help="Give each picture the truth's mean luminance first. The paper does not.")
    ] = True,
    profile: Annotated[
        bool, Option(help="Give scenes their camera's colour data. Without, it is estimated.")
    ] = True,
    threads: options.Threads = None,
    report: options.Report = None,
) -> None:
    """Measure a model's accuracy beside baselines and oracles."""
    from wbedge.evaluation.accuracy import Evaluation
    from wbedge.evaluation.accuracy_files import write_sheet, write_table
    from wbedge.evaluation.cases import cases_of
    from wbedge.files.data_sets import read_data_set
    from wbedge.files.outputs import check_outputs, write_json
    from wbedge.imaging.workers import Workers

    size = options.parse_resize(resize)
    everything = read_data_set(data)
    split = split or ("test" if everything.places else "all")
    chosen = everything if split == "all" else everything.split(split)
    summary, table, sheet = (output / name for name in ("summary.json", "images.csv", "worst.png"))
    check_outputs([summary, table, sheet, report], [*everything.files, model])
    with ExitStack() as opened:
        networks = [
            opened.enter_context(closing(network))
            for network in _networks(model, mode, engine, threads)
        ]
        for network in networks:
            console.say(network)
        console.prepare_kernels()
        evaluation = Evaluation(
            networks, opened.enter_context(closing(Workers(threads))), match_exposure
        )
        total = len(chosen.pairs) + 2 * sum(map(len, chosen.cameras))
        for case in console.progress(cases_of(chosen, size, profile), total, "image"):
            evaluation.add(case)
    if not evaluation.rows:
        raise InputError(
            "nothing could be scored: give scenes or preset sets that are not all masked"
        )
    groups = evaluation.summary()
    for name, group in groups.items():
        _show(name, group)
    figures = {
        "split": split,
        "exposure_matched": match_exposure,
        "profile": profile,
        "models": [network.summary() for network in networks],
        "groups": groups,
    }
    write_table(table, evaluation.rows)
    write_sheet(sheet, evaluation.worst())
    for path in filter(None, (summary, report)):
        write_json(path, figures)
    console.say(f"\nwrote {summary}, {table} and {sheet}")


def _networks(model: Path | None, mode: Any, engine: Any, threads: int | None) -> "list[Network]":
    """A bundle runs its own mode on its engine, and lends its FP32 weights to the other."""
    from wbedge.api import load_network
    from wbedge.files.bundles import WEIGHTS

    first = load_network(model, mode, engine, threads)
    if mode:
        return [first]
    weights = model / WEIGHTS if model and model.is_dir() else model
    return [first, load_network(weights, "direct" if first.mode == "guided" else "guided")]


def _show(name: str, group: dict[str, Any]) -> None:
    console.say(
        f"\n{name}: {group['images']} images; {group['share_outside_hull']:.0%} of true pixels lie "
        "outside the presets' hull"
    )
    metrics = {"delta_e": "dE2000", "mse": "MSE", "mae": "MAE"}
    heads = [head for metric in metrics.values() for head in (metric, "median", "trimean")]
    rows = [["", *heads, "chroma", "dE outside"]]
    for method, figures in group["methods"].items():
        values = [value for metric in metrics for value in figures[metric].values()]
        values += [figures["chroma_kept"], figures["delta_e_outside_hull"]]
        rows.append([method, *("-" if value is None else f"{value:.2f}" for value in values)])
    console.table(rows)
