"""Each link's health in plain words, and which points to retake."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from driftloc.arrays import plain
from driftloc.captures.stream import SCANS
from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.surveys.area import Area
from driftloc.terms.maps import RssiMap
from driftloc.terms.scans import Scans

WORDS = {
    "ok": "is as surveyed",
    "offset": "reads {offset_db:+.0f} dB against the survey, which is corrected",
    "changed": "no longer fits its map: it has moved, been swapped or broken",
    "swapped": "has taken the place of {read_as}, which is corrected",
    "gone": "is not heard where it should be",
    "new": "is not in the survey, and is being mapped",
}


def status(model: Model, state: State) -> dict[str, Any]:
    """What `driftloc status --json` prints."""
    terms = model.terms | state.terms
    scans, links = terms.get(Scans.name), dict(_csi_links(model, state))
    offsets = [own["offset_db"] for own in links.values() if own["status"] in ("ok", "offset")]
    device = float(np.median(offsets)) if len(offsets) > 2 and (min(offsets) > 0 or max(offsets) < 0) else 0.0
    if isinstance(rssi := terms.get(RssiMap.name), RssiMap):
        links |= {name: _entry("new", 0.0, own.has_say) for name, own in sorted(rssi.adopted.items())}
    if isinstance(scans, Scans):
        links, device = dict(_scanned_links(scans, model)) | links, scans.scan_map.device_db
    found = {"alarm": state.alarm, "drift": state.drift, "sessions": state.sessions, "device_offset_db": device}
    return plain({**found, "links": links, "retake": _retake(model, state, links)})


def _entry(status: str, offset_db: float, has_say: bool) -> dict[str, Any]:
    return {"status": status, "offset_db": offset_db, "has_say": has_say}


def _csi_links(model: Model, state: State) -> Iterator[tuple[str, dict[str, Any]]]:
    params = model.params.alarm
    for address, link in model.csi_links.items():
        own = state.health_of(place := state.read_as.get(address, address))
        said = {
            "gone": own.missed > params.gone_after,
            "changed": own.changed or address in state.read_as,
            "offset": abs(own.offset_db) >= params.notable_db,
            "ok": True,
        }
        entry = _entry(next(word for word, holds in said.items() if holds), own.offset_db, not own.suspect)
        yield link.name, entry | ({"read_as": model.links[place].name} if place != address else {})


def _scanned_links(scans: Scans, model: Model) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, ap in sorted(scans.scan_map.aps.items()):
        offset = ap.offset_db + scans.scan_map.device_db
        word = "offset" if ap.status == "ok" and abs(offset) >= model.params.alarm.notable_db else ap.status
        yield name, _entry("gone" if ap.missed > scans.params.gone_after else word, offset, bool(len(ap.nodes)))


def _retake(model: Model, state: State, links: Mapping[str, Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Points spread evenly over what each suspect link covered, or else, after any change, over the whole site."""
    area, count = model.area, model.params.alarm.retake
    suspects = [link for link, own in state.health.items() if own.suspect and link != SCANS]
    chosen: list[int] = []
    for link in sorted(suspects):
        points = area.support[link][area.support[link] < area.points]
        if not np.isin(points, chosen).sum() >= count:
            chosen += area.spread_evenly(points, count).tolist()
    if not chosen and (state.alarm or any(own["status"] in ("changed", "gone", "new") for own in links.values())):
        chosen = area.spread_evenly(np.arange(area.points), count * len(area.floors)).tolist()
    return [_place(area, cell) for cell in dict.fromkeys(chosen)]


def _place(area: Area, cell: int) -> dict[str, Any]:
    x, y = area.cells[cell].tolist() if area.placed else (None, None)
    return {
        "x": x,
        "y": y,
        "floor": area.floor_names[area.floor[cell]] or None,
        "room": area.room_name(area.room[cell]),
    }
