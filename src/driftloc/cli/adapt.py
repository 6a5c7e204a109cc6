"""driftloc adapt"""

from pathlib import Path
from typing import Annotated

import typer

from driftloc.cli.receivers import Devices, device_names, takes_named
from driftloc.errors import DriftlocError


def adapt(
    model: Annotated[Path, typer.Argument(help="A model.driftloc file.")],
    state: Annotated[Path, typer.Option(metavar="FILE", help="The state file to create or update.")],
    captures: Annotated[
        list[str] | None, typer.Argument(help="One session's capture files, or each receiver's as NAME=FILE.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--table", metavar="TABLE", help="A table of them. Rows with a place are retaken.")
    ] = None,
    rssi: Annotated[
        float | None, typer.Option(metavar="DBM", help="RSSI for captures of one AP whose packets carry none.")
    ] = None,
    devices: Devices = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last update. Captures are not read.")] = False,
) -> None:
    """Follow drift from one session's captures, and repair the map from retaken points."""
    from driftloc.locator import Locator
    from driftloc.model.files import load_state, locked, save_state, undo_state
    from driftloc.model.state import ALARM
    from driftloc.upkeep import adaptation

    if not undo and bool(captures) == (table is not None):
        raise DriftlocError("Name the session's captures to learn from, or give one of --table and --undo.")
    locator = Locator.load(model, state if state.exists() else None)
    locator.devices, takes = device_names(locator.model, devices), [own for _, own in takes_named(captures or ())]
    session, retaken = ([], ()) if undo else locator.observe_session(table or takes, rssi)
    with locked(state):
        if undo:
            current, done = undo_state(state, locator.model), "took back the last update"
        else:
            before = load_state(state, locator.model) if state.exists() else locator.state
            current = adaptation.adapt(locator.model, before, session, retaken)
            new = len(set(current.seen) - set(before.seen))
            done = f"{new} of {len(session) + len(retaken)} captures were new"
            done += f", and {len(retaken)} are retaken points" * bool(retaken)
            if new:
                save_state(state, current, locator.model)
    print(f"{state}: {done}. Sessions learnt: {current.sessions}. Drift score: {current.drift:.2f}.")
    if current.alarm:
        typer.echo(f"warning: {ALARM} If these captures came from elsewhere, use --undo.", err=True)
