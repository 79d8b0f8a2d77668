"""`wbedge devices`."""

from typing import get_args

from wbedge.cli import console, options


def devices(report: options.Report = None) -> None:
    """List the engines on this computer, and what each missing one needs."""
    from wbedge.files.outputs import write_json
    from wbedge.targets.catalogue import TARGET_ENGINES, EngineName, probe_engine

    engines = {}
    for name in get_args(EngineName):
        available, detail = probe_engine(name)
        targets = [target for target, engine in TARGET_ENGINES.items() if engine == name]
        console.say(
            f"{name} (--target {' or '.join(targets)}): {'ready' if available else 'missing'}"
        )
        console.say(f"  {detail}")
        engines[name] = {"available": available, "targets": targets, "detail": detail}
    if report:
        write_json(report, {"engines": engines})
