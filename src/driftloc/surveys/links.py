"""Which transmitters are links of a survey, and which of a capture's frames belong to them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from driftloc.captures.stream import SCANS, STRANGERS, Layout, Stream, scans_of
from driftloc.options import option, section
from driftloc.schema import stored


@section("decode")
class DecodeParams:
    names: dict[str, str] = option({}, "Names for access points, by address. Without one, the address is the name.")
    ignore: tuple[str, ...] = option(
        (), "Addresses that are no access point. A phone that went along is found without it."
    )
    min_points: int = option(
        3, "Reference points at which a transmitter must be heard to count as an access point.", ge=3
    )
    min_frames: int = option(10, "Frames that count as hearing a transmitter at a point.", ge=1)
    brief_frames: int = option(3, "Frames from which an access point counts in a take, if only by its RSSI.", ge=1)
    devices: tuple[str, ...] = option((), "With fixed receivers, the moving device's address. It is found without it.")
    piece: tuple[int, float] = option((40, 2.0), "The most frames of a link, and metres, in one piece of a walk.")
    wander: float = option(
        0.2, "A walker's error midway between waypoints, as a share of a quarter of their distance.", ge=0
    )


@stored("names", "layouts", "receivers", "devices")
@dataclass(frozen=True)
class Links:
    """names, layouts: by address, in the order of the names. receivers: the fixed ones, which heard `devices`."""

    names: dict[str, str]
    layouts: dict[str, Layout]
    receivers: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()

    @property
    def with_csi(self) -> dict[str, str]:
        """The names of those that are not the scans."""
        return {link: name for link, name in self.names.items() if link != SCANS}

    def by_name[T](self, by_link: Mapping[str, T]) -> dict[str, T]:
        return {name: by_link[link] for link, name in self.names.items() if link in by_link}


def is_heard(transmitter: str, frames: int, params: DecodeParams) -> bool:
    """Well enough to count at a point. One scan is."""
    return frames >= params.min_frames or transmitter == SCANS


def find_links(heard: Iterable[tuple[Hashable, str, Layout, int]], params: DecodeParams) -> dict[str, Layout]:
    """Transmitters heard at enough reference points, each with the layout that covers the most.

    heard: (point, transmitter, layout, frames) for each stream of each reference capture.
    """
    ignored = {address.lower() for address in params.ignore}
    points: defaultdict[tuple[str, Layout], set[Hashable]] = defaultdict(set)
    totals: Counter[tuple[str, Layout]] = Counter()
    for point, transmitter, layout, frames in heard:
        if is_heard(transmitter, frames, params) and transmitter not in ignored:
            points[transmitter, layout].add(point)
            totals[transmitter, layout] += frames
    worst_first = sorted(points, key=lambda key: (key[0], len(points[key]), totals[key], repr(key[1])))
    return dict(key for key in worst_first if len(points[key]) >= params.min_points)


def select_frames(
    counts: Mapping[tuple[str, Layout], int], layouts: Mapping[str, Layout], params: DecodeParams
) -> tuple[dict[str, Layout], Counter[str]]:
    """Of one capture's frames by transmitter and layout: the layout that each link gives, and the rest by reason."""
    usable = [(link, own) for link, own in counts if link in layouts and own.stands_for(layouts[link])]
    best = dict(sorted(usable, key=lambda key: (key[1] == layouts[key[0]], counts[key])))
    enough = min(params.brief_frames, max((counts[key] for key in best.items()), default=0))
    selected: dict[str, Layout] = {}
    rejected: Counter[str] = Counter()
    for (transmitter, layout), count in counts.items():
        if transmitter not in layouts:
            rejected["not_an_access_point"] += count
        elif layout != best.get(transmitter):
            rejected["other_width_or_antennas"] += count
        elif count < enough:
            rejected["barely_heard"] += count
        else:
            selected[transmitter] = layout
    return selected, rejected


def select_streams(
    streams: Iterable[Stream],
    layouts: Mapping[str, Layout],
    params: DecodeParams,
    rssi: float | None = None,
    start_ns: int | None = None,
) -> dict[str, Stream]:
    """The take that a capture's streams make: one for each link, timed from its start and so free of the clock.

    `rssi` (dBm) stands in where packets have none. One figure cannot describe two transmitters,
    so it applies only to a capture that hears a single link well.
    """
    offered = {(stream.transmitter, stream.layout): stream for stream in streams}
    heard, _ = select_frames({key: len(stream) for key, stream in offered.items()}, layouts, params)
    take = {link: offered[link, heard[link]].in_layout(layouts[link]) for link in sorted(heard)}
    if SCANS in take and params.ignore:
        ignored, scans = {name.casefold() for name in params.ignore}, take[SCANS]
        kept = [name.casefold() not in ignored for name in scans.aps]
        take[SCANS] = replace(scans, rssi=np.where(kept, scans.rssi, np.nan))
    times = {link: stream.time_ns for link, stream in take.items() if stream.time_ns is not None}
    start = min((int(time[0]) for time in times.values()), default=0) if start_ns is None else start_ns
    take |= {link: replace(take[link], time_ns=time - start) for link, time in times.items()}
    if (
        rssi is not None
        and SCANS not in take
        and len(main := main_links({link: len(own) for link, own in take.items()}, params)) == 1
    ):
        take[main[0]] = take[main[0]].with_rssi(rssi)
    return take


def strangers(streams: Iterable[Stream], layouts: Mapping[str, Layout], params: DecodeParams) -> Stream | None:
    """The mean RSSI of each transmitter of CSI that is no link and is heard well, as one scan."""
    unknown = [own for own in streams if own.transmitter not in layouts]
    if stored := [own for own in unknown if own.transmitter == STRANGERS]:
        return stored[0]
    heard = {own.transmitter: own.rssi[np.isfinite(own.rssi)] for own in unknown if len(own) >= params.min_frames}
    if not (levels := {name: rssi.mean() for name, rssi in heard.items() if len(rssi) and name != SCANS}):
        return None
    scan = scans_of(np.zeros(len(levels), np.int64), list(levels), np.array(list(levels.values())))
    return replace(scan, transmitter=STRANGERS)


def main_links(frames: Mapping[str, int], params: DecodeParams) -> list[str]:
    """Those of a take that are more than barely heard, from their numbers of `frames`."""
    enough = min(params.min_frames, max(frames.values(), default=0))
    return [link for link, count in frames.items() if count >= enough]
