"""driftloc locate"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from driftloc.cli.receivers import Devices, device_names, takes_named
from driftloc.errors import DriftlocError


def locate(
    model: Annotated[Path, typer.Argument(help="A model.driftloc file.")],
    captures: Annotated[
        list[str] | None,
        typer.Argument(help="Capture files, each taken at one place, or each receiver's as NAME=FILE."),
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--table", metavar="TABLE", help="A table of them, with a `file` column.")
    ] = None,
    rssi: Annotated[
        float | None, typer.Option(metavar="DBM", help="RSSI for captures of one AP whose packets carry none.")
    ] = None,
    state: Annotated[Path | None, typer.Option(metavar="FILE", help="Drift correction from `driftloc adapt`.")] = None,
    devices: Devices = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object per line.")] = False,
) -> None:
    """Give one position per take. Exits with 1 if any has none."""
    from driftloc.captures.stream import check_rssi
    from driftloc.locator import Locator
    from driftloc.model.state import ALARM

    if bool(captures) == (table is not None):
        raise DriftlocError("Name the captures to locate, or give --table, but not both.")
    check_rssi(rssi)
    locator, failed = Locator.load(model, state), False
    if locator.state.alarm:
        typer.echo(f"warning: {ALARM}", err=True)
    locator.devices = device_names(locator.model, devices)
    for line in (
        (locator.line(*own, rssi) for own in takes_named(captures or ()))
        if table is None
        else locator.locate_table(table, rssi)
    ):
        if line["reason"]:  # One bad file must not cost the others their answers.
            typer.echo(f"error: {line['reason']}", err=True)
            failed = True
        if table is not None or not line["reason"]:
            print(json.dumps(line) if as_json else _in_words(line))
    if failed:
        raise typer.Exit(1)


def _in_words(line: dict[str, Any]) -> str:
    if line["reason"]:
        return f"{line['file']}: no position"
    notes = ("" if line["familiar"] else "; unlike any surveyed place") + "; simulated site" * line["simulated"]
    parts = {"x": "x {x:.2f} m, y {y:.2f} m", "floor": "floor {floor}", "room": "room {room} ({room_probability:.0%})"}
    parts["radius_90"] = "90 % within {radius_90:.2f} m"
    where = ", ".join(words for name, words in parts.items() if line[name] is not None)
    return f"{{file}}: {where} ({{ap}}{{notes}})".format(**line, notes=notes)
