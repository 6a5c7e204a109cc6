"""Finds the captures of a survey that should be retaken, while the surveyor is still on site."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from driftloc.captures.reader import read_capture
from driftloc.captures.stream import SCANS, Layout, Stream
from driftloc.errors import DriftlocError
from driftloc.surveys.content import content_id
from driftloc.surveys.decoding import Inventory
from driftloc.surveys.links import DecodeParams, Links, is_heard
from driftloc.surveys.recordings import link_of
from driftloc.surveys.table import repeated_captures

LINKS = DecodeParams()
ENOUGH_PACKETS = {"reference": 80, "test": 40}
SHARE_OF_USUAL = 0.25  # Of the median reference capture.
STALL_S = 5.0
STALL_GAPS = 20  # Of the usual time between packets, for links that are slow on purpose.


@dataclass(frozen=True)
class StreamSummary:
    """One stream in brief. rssi: median dBm, or NaN. stall_s: its longest pause, or 0 if none is unusual."""

    transmitter: str
    layout: Layout
    frames: int
    rssi: float
    stall_s: float
    frozen: bool


@dataclass(frozen=True)
class Summary:
    """One capture in brief. error: why it cannot be read, if so. seconds: from its first frame to its last."""

    heard: list[StreamSummary]
    truncated: bool = False
    error: str = ""
    seconds: float = 0.0


@dataclass(frozen=True)
class Review:
    """reception: a row (ap, floor, x, y, frames, rssi) for each link of each reference take, or piece of one.
    retake: what is wrong with a capture, by row number. mistakes: what is wrong with the table.
    """

    links: Links
    reception: pd.DataFrame
    retake: dict[int, list[str]]
    mistakes: list[str]
    notes: list[str]


def longest_stall(stream: Stream) -> float:
    if stream.time_ns is None or len(stream) < 3:
        return 0.0
    gaps = np.diff(stream.time_ns) / 1e9
    usual = np.quantile(gaps, 0.9, method="lower")  # Not the median: packets often come in bursts.
    return float(gaps.max()) if gaps.max() > max(STALL_S, STALL_GAPS * usual) else 0.0


def summarise(path: str) -> Summary:
    try:
        capture = read_capture(path)
    except DriftlocError as error:
        return Summary([], error=str(error).removeprefix(f"{path}: "))
    heard = []
    for stream in capture.streams():
        rssi = float(pd.Series(np.fmax.reduce(stream.rssi, axis=1)).median())
        frames = np.nan_to_num(stream.rssi[:, None]) if stream.aps else stream.csi
        frozen = 2 * (frames[1:] == frames[:-1]).all(axis=(1, 2)).sum() > len(stream)
        heard.append(
            StreamSummary(stream.transmitter, stream.layout, len(stream), rssi, longest_stall(stream), bool(frozen))
        )
    seconds = max((float(np.ptp(own.fields["time_ns"])) / 1e9 for own in capture.groups), default=0.0)
    return Summary(heard, capture.truncated, seconds=seconds)


def faults(summary: Summary, links: dict[str, Layout], enough: float, fixed: bool, take_s: float) -> Iterator[str]:
    """fixed: whether a fixed receiver made the file. take_s: how long the longest file of its take lasts."""
    if summary.error:
        yield summary.error
        return
    if summary.truncated:
        yield "the file is cut short"
    if known := known_streams(summary, links):
        busiest = max(known, key=lambda heard: heard.frames)
        if busiest.frames < enough and busiest.transmitter != SCANS:
            yield f"too few packets ({busiest.frames}, under {enough:.0f})"
        if fixed and summary.seconds < min(take_s / 2, take_s - STALL_S):
            yield f"it lasts {summary.seconds:.0f} s of the take's {take_s:.0f}"
        if busiest.stall_s:
            yield f"it stalls for {busiest.stall_s:.0f} s"
        if busiest.frozen:
            yield "the radio has stalled: most packets repeat the one before"
    elif other := next((heard for heard in summary.heard if heard.transmitter in links), None):
        yield f"no known AP with the survey's settings: it has {other.layout}, not {links[other.transmitter]}"
    else:
        yield "it does not hear the moving device" if fixed else "no known AP"


def known_streams(summary: Summary, links: dict[str, Layout]) -> list[StreamSummary]:
    return [
        heard
        for heard in summary.heard
        if heard.transmitter in links and heard.layout.stands_for(links[heard.transmitter])
    ]


def review(survey: pd.DataFrame, summaries: Iterable[Summary]) -> Review:
    """`survey` is from `read_survey` and `with_places`, and `summaries` has one item for each of its rows."""
    rows: list[tuple[Any, Summary]] = list(zip(survey.itertuples(), summaries, strict=True))
    readable = survey[[not summary.error for _, summary in rows]]
    ids = readable["capture"].map(content_id)
    found = Inventory.of(readable.assign(take=readable["first_row"].astype(str)), LINKS)
    links, devices = found.links.layouts, found.links.devices
    rows = [(row, _as_links(summary, row.receiver, devices) if devices else summary) for row, summary in rows]
    usual = [max((own.frames for own in known_streams(each, links)), default=0) for row, each in rows if _stands(row)]
    enough = {**ENOUGH_PACKETS, "reference": max(ENOUGH_PACKETS["reference"], SHARE_OF_USUAL * median(usual or [0]))}
    longest = pd.Series([summary.seconds for _, summary in rows]).groupby(survey["first_row"].to_numpy()).max()
    retake = {}
    for row, summary in rows:
        least = enough[row.role if _stands(row) else "test"]
        if said := list(faults(summary, links, least, bool(devices and row.receiver), longest[row.first_row])):
            retake[row.row] = said

    reception = pd.DataFrame(_reception(found), columns=["ap", "floor", "x", "y", "frames", "rssi"])
    notes = [*filter(None, survey["remark"]), *found.notes]
    notes += [f"The moving device is {device}." for device in devices]
    # Counted, not listed: they may be people's phones.
    heard = {own.transmitter for _, summary in rows for own in summary.heard}
    if passing := len(heard - links.keys() - found.carried):
        why = "they are not the moving device" if devices else "heard at too few reference points"
        notes.append(f"Transmitters left out, as {why}: {passing}.")
    if links and reception["rssi"].isna().all():
        notes.append("No capture has an RSSI. An `rssi` column (dBm) would improve the positions.")
    if (survey["role"] == "reference").all():
        notes.append("There are no test rows, so the score will come from held-out reference captures.")
    return Review(found.links, reception, retake, repeated_captures(readable, ids), notes)


def _stands(row: Any) -> bool:
    return bool(row.role == "reference" and not np.ndim(row.waypoints))


def _as_links(summary: Summary, receiver: str, devices: Collection[str]) -> Summary:
    """With what a fixed receiver hears of the moving device under its link."""
    heard = [
        replace(own, transmitter=link_of(receiver)) if own.transmitter in devices else own for own in summary.heard
    ]
    return replace(summary, heard=heard) if receiver else summary


def _reception(found: Inventory) -> Iterator[tuple[Any, ...]]:
    layouts = found.links.layouts
    for take, part in ((found.takes[name], part) for name, own in found.contents.items() for part in own.parts):
        for (link, layout), frames in part.frames.items() if part.id in found.labels else ():
            if link in layouts and layout.stands_for(layouts[link]) and is_heard(link, frames, LINKS):
                rssi = part.rssi[link, layout]
                yield link, *found.labels[part.id].place, frames, (take.rssi or rssi) if np.isnan(rssi) else rssi
