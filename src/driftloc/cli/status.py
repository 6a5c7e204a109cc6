"""driftloc status"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

LISTED = 12


def status(
    model: Annotated[Path, typer.Argument(help="A model.driftloc file.")],
    state: Annotated[Path, typer.Option(metavar="FILE", help="What `driftloc adapt` has learnt.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show the health of each access point or fixed receiver, and which points to retake first."""
    from driftloc.locator import Locator

    found = Locator.load(model, state).status()
    typer.echo(json.dumps(found) if as_json else "\n".join(describe(found)))


def describe(found: dict[str, Any]) -> Iterator[str]:
    from driftloc.upkeep.status import WORDS

    verdict = "ALARM: the survey no longer explains the traffic." if found["alarm"] else "No alarm."
    yield f"{verdict} Sessions learnt: {found['sessions']}. Drift score: {found['drift']:.2f}."
    device, words = found["device_offset_db"], {name: own["status"] for name, own in found["links"].items()}
    if abs(device) >= 1:
        yield f"Everything reads {device:+.0f} dB against the survey, as another device would. That is corrected."
        words |= {
            name: "ok"
            for name, own in found["links"].items()
            if words[name] == "offset" and abs(own["offset_db"] - device) < 1
        }
    for word in ("changed", "gone", "offset", "new", "ok"):
        links = {name: own for name, own in found["links"].items() if words[name] == word}
        for name, own in list(links.items())[:LISTED]:
            since = "; it has been mapped afresh" if own["has_say"] else "; it has no say"
            shown = name if name.isprintable() else ascii(name)
            said = (
                WORDS["swapped"] if "read_as" in own and own["has_say"] else WORDS[word] + since * (word == "changed")
            )
            yield f"  {word:8} {shown} {said.format(**own)}"
        if len(links) > LISTED:
            yield f"  {word:8} and {len(links) - LISTED:,} more (see --json)"
    if not found["retake"]:
        yield "Nothing to retake."
        return
    lead = "Retake these points" if found["alarm"] else "Nothing is urgent. To help upkeep, retake these points"
    yield f"{lead}, in this order, and give them to `driftloc adapt --table` with their x and y:"
    for place in found["retake"]:
        metres = [] if place["x"] is None else [f"x {place['x']:g}, y {place['y']:g}"]
        yield "  " + ", ".join(metres + [f"{name} {place[name]}" for name in ("floor", "room") if place[name]])
