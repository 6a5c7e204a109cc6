"""Finds the captures of a survey that should be retaken, while the surveyor is still on site."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftloc.captures.reader import read_capture
from driftloc.captures.stream import SCANS, Layout, Stream
from driftloc.errors import DriftlocError
from driftloc.surveys.carried import carried_note, fixed_links
from driftloc.surveys.content import content_id
from driftloc.surveys.links import DecodeParams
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
    """One capture in brief. error: why it cannot be read, if so."""

    heard: list[StreamSummary]
    truncated: bool = False
    error: str = ""


@dataclass(frozen=True)
class Review:
    """links: each access point's layout, by address.
    reception: a row (ap, floor, x, y, frames, rssi) for each reference capture and access point that it hears.
    retake: what is wrong with a capture, by row number. mistakes: what is wrong with the table.
    """

    links: dict[str, Layout]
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
    return Summary(heard, capture.truncated)


def faults(summary: Summary, links: dict[str, Layout], enough: float) -> Iterator[str]:
    if summary.error:
        yield summary.error
        return
    if summary.truncated:
        yield "the file is cut short"
    if known := known_streams(summary, links):
        busiest = max(known, key=lambda heard: heard.frames)
        if busiest.frames < enough and busiest.transmitter != SCANS:
            yield f"too few packets ({busiest.frames}, under {enough:.0f})"
        if busiest.stall_s:
            yield f"it stalls for {busiest.stall_s:.0f} s"
        if busiest.frozen:
            yield "the radio has stalled: most packets repeat the one before"
    elif other := next((heard for heard in summary.heard if heard.transmitter in links), None):
        yield f"no known AP with the survey's settings: it has {other.layout}, not {links[other.transmitter]}"
    else:
        yield "no known AP"


def known_streams(summary: Summary, links: dict[str, Layout]) -> list[StreamSummary]:
    return [
        heard
        for heard in summary.heard
        if heard.transmitter in links and heard.layout.stands_for(links[heard.transmitter])
    ]


def review(survey: pd.DataFrame, summaries: Iterable[Summary]) -> Review:
    """`survey` is from `read_survey` and `with_places`, and `summaries` has one item for each of its rows."""
    rows: list[tuple[Any, Summary]] = list(zip(survey.itertuples(), summaries, strict=True))
    reference = [(row, summary) for row, summary in rows if row.role == "reference"]
    streams = [(row, heard) for row, summary in reference for heard in summary.heard]
    links, carried = fixed_links(
        [((row.floor, row.x, row.y), own.transmitter, own.layout, own.frames, own.rssi) for row, own in streams], LINKS
    )
    reception = pd.DataFrame(
        [
            (heard.transmitter, row.floor, row.x, row.y, heard.frames, row.rssi if np.isnan(heard.rssi) else heard.rssi)
            for row, summary in reference
            for heard in known_streams(summary, links)
            if heard.frames >= LINKS.min_frames or heard.transmitter == SCANS
        ],
        columns=["ap", "floor", "x", "y", "frames", "rssi"],
    )
    usual = np.median([max((heard.frames for heard in known_streams(s, links)), default=0) for _, s in reference])
    enough = {**ENOUGH_PACKETS, "reference": max(ENOUGH_PACKETS["reference"], SHARE_OF_USUAL * float(usual))}
    retake = {row.row: found for row, summary in rows if (found := list(faults(summary, links, enough[row.role])))}

    readable = survey[[not summary.error for _, summary in rows]]
    notes = [*filter(None, survey["remark"]), *carried_note(carried)]
    # Counted, not listed: they may be people's phones.
    if (
        passing := len({heard.transmitter for _, summary in rows for heard in summary.heard})
        - len(links)
        - len(carried)
    ):
        notes.append(f"Transmitters left out, as heard at too few reference points: {passing}.")
    if links and reception["rssi"].isna().all():
        notes.append("No capture has an RSSI. An `rssi` column (dBm) would improve the positions.")
    if len(reference) == len(rows):
        notes.append("There are no test rows, so the score will come from held-out reference captures.")
    return Review(links, reception, retake, repeated_captures(readable, readable["capture"].map(content_id)), notes)
