"""Cuts a take into the windows that `driftloc track` would make of it, and follows it through them."""

from collections.abc import Iterator, Sequence

import numpy as np

from driftloc.captures.stream import SCANS, STRANGERS, Stream
from driftloc.live.following import Followed, Follower
from driftloc.live.scan_windows import ScanWindower
from driftloc.live.windowing import Pace, Window, Windower
from driftloc.model.model import Model
from driftloc.model.state import State

WINDOW = 40


def windows_of(model: Model, streams: Sequence[Stream]) -> Iterator[Window]:
    """Those that have frames, in the order of their times."""
    streams = [own for own in streams if own.transmitter != STRANGERS]
    csi, scans = Windower(model.layouts, WINDOW, together=bool(model.receivers)), ScanWindower()
    which = np.repeat(np.arange(len(streams)), list(map(len, streams))).tolist()
    rows = [row for own in streams for row in range(len(own))]
    times = np.concatenate([np.zeros(0, int), *(own.times for own in streams)])
    for index in np.argsort(times, kind="stable").tolist():
        stream, row, time_ns = streams[which[index]], rows[index], int(times[index])
        is_scan = stream.transmitter == SCANS
        arrival = time_ns, stream.between(time_ns, time_ns + 1) if is_scan else stream[row : row + 1]
        yield from (window for window in (scans if is_scan else csi).add([arrival]) if window.streams)
    yield from (window for window in csi.finish() if window.streams)


def followed(model: Model, streams: Sequence[Stream], state: State) -> Iterator[tuple[float, Followed]]:
    """Each window's last moment in seconds, and its answers."""
    follower, pace = Follower(model, model.params.tracker, next(iter(model.devices), None)), Pace(None)
    for window in windows_of(model, streams):
        if (found := follower.follow(window, pace.since_last(window, 0), state)) and window.time_ns is not None:
            yield window.time_ns / 1e9, found
