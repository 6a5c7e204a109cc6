"""Which transmitters are links of a survey, and which of a capture's frames belong to them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from driftloc.captures.stream import Layout, Stream
from driftloc.options import option, section


@section("decode")
class DecodeParams:
    names: dict[str, str] = option({}, "Names for access points, by address. Without one, the address is the name.")
    ignore: tuple[str, ...] = option(
        (), "Addresses that are no access point, such as a phone that the surveyor carried."
    )
    min_points: int = option(
        3, "Reference points at which a transmitter must be heard to count as an access point.", ge=3
    )
    min_frames: int = option(10, "Frames that count as hearing a transmitter.", ge=1)


def find_links(heard: Iterable[tuple[Hashable, str, Layout, int]], params: DecodeParams) -> dict[str, Layout]:
    """Transmitters heard at enough reference points, each with the layout that covers the most.

    heard: (point, transmitter, layout, frames) for each stream of each reference capture.
    """
    ignored = {address.lower() for address in params.ignore}
    points: defaultdict[tuple[str, Layout], set[Hashable]] = defaultdict(set)
    totals: Counter[tuple[str, Layout]] = Counter()
    for point, transmitter, layout, frames in heard:
        if frames >= params.min_frames and transmitter not in ignored:
            points[transmitter, layout].add(point)
            totals[transmitter, layout] += frames
    worst_first = sorted(points, key=lambda key: (key[0], len(points[key]), totals[key], repr(key[1])))
    return dict(key for key in worst_first if len(points[key]) >= params.min_points)


def select_frames(
    counts: Mapping[tuple[str, Layout], int], layouts: Mapping[str, Layout], params: DecodeParams
) -> tuple[dict[str, int], Counter[str]]:
    """Of one capture's frames by transmitter and layout: how many each link gives, and the rest by reason."""
    known = [count for (transmitter, layout), count in counts.items() if layouts.get(transmitter) == layout]
    enough = min(params.min_frames, max(known, default=0))
    selected: dict[str, int] = {}
    rejected: Counter[str] = Counter()
    for (transmitter, layout), count in counts.items():
        if transmitter not in layouts:
            rejected["not_an_access_point"] += count
        elif layout != layouts[transmitter]:
            rejected["other_width_or_antennas"] += count
        elif count < enough:
            rejected["barely_heard"] += count
        else:
            selected[transmitter] = count
    return selected, rejected


def select_streams(
    streams: Iterable[Stream], layouts: Mapping[str, Layout], params: DecodeParams, rssi: float | None = None
) -> dict[str, Stream]:
    """The take that a capture's streams make: one for each link, timed from its first frame and so free of the clock.

    `rssi` (dBm) stands in where packets have none. One figure cannot describe two transmitters,
    so it applies only to a capture that hears a single link.
    """
    offered = {(stream.transmitter, stream.layout): stream for stream in streams}
    heard, _ = select_frames({key: len(stream) for key, stream in offered.items()}, layouts, params)
    take = {link: offered[link, layouts[link]] for link in sorted(heard)}
    times = {link: stream.time_ns for link, stream in take.items() if stream.time_ns is not None}
    start = min((int(time[0]) for time in times.values()), default=0)
    take |= {link: replace(take[link], time_ns=time - start) for link, time in times.items()}
    if rssi is not None and len(take) == 1:
        ((link, stream),) = take.items()
        take[link] = replace(stream, rssi=np.where(np.isnan(stream.rssi), np.float32(rssi), stream.rssi))
    return take
