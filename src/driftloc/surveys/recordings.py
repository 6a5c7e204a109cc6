"""The files of one take as one set of streams. What a fixed receiver hears of the moving device is its link."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.captures.capture import Capture
from driftloc.captures.clocks import Marks, shifts
from driftloc.captures.stream import Stream, joined, scans_of

SCAN_NS = 10**9  # Fixed receivers that give RSSI alone make one scan of their readings in this time.


@dataclass(frozen=True)
class Recording:
    """One file. receiver: the fixed one that made it, or "" if the moving device did. rssi: the table's dBm."""

    capture: Capture
    receiver: str = ""
    rssi: float | None = None

    def readings(self) -> Iterator[tuple[str, Ints, Floats]]:
        """Each transmitter, with the times of its frames and their dBm or NaN."""
        for stream in self.capture.streams():
            for name, rssi in zip(stream.aps, stream.rssi.T, strict=False):
                yield name, stream.times[np.isfinite(rssi)], rssi[np.isfinite(rssi)]
            if not stream.aps:
                yield stream.transmitter, stream.times, np.fmax.reduce(stream.with_rssi(self.rssi).rssi, axis=1)


def link_of(receiver: str) -> str:
    """What stands for a fixed receiver where an access point has its address. It is safe in a file's name."""
    return "rx-" + hashlib.sha256(receiver.casefold().encode()).hexdigest()[:12]


def on_one_clock(recordings: Sequence[Recording]) -> list[Recording]:
    """On the first one's."""
    if len(recordings) == 1:
        return list(recordings)
    found = shifts([Marks.of(own.capture.groups) for own in recordings])
    return [
        replace(own, capture=replace(own.capture, groups=tuple(map(shift, own.capture.groups))))
        for own, shift in zip(recordings, found, strict=True)
    ]


def busiest_device(recordings: Sequence[Recording], devices: Collection[str]) -> str | None:
    """Of `devices`, the one that the fixed receivers hear most."""
    packets = sum((Counter(own.capture.transmitters) for own in recordings if own.receiver), Counter[str]())
    return max(sorted(packets.keys() & devices), key=packets.__getitem__, default=None)


def take_streams(recordings: Sequence[Recording], device: str | None) -> list[Stream]:
    """One for each link and layout, on the first file's clock. Fixed receivers give only what they hear of `device`."""
    parts = defaultdict(list)
    for own in on_one_clock(recordings):
        for stream in own.capture.streams():
            heard = as_link(stream.with_rssi(own.rssi), own.receiver, device) if own.receiver else stream
            if heard is not None:
                parts[heard.transmitter, heard.layout].append(heard)
    return [own[0] if len(own) == 1 else joined(own) for own in parts.values()]


def as_link(stream: Stream, receiver: str, device: str | None) -> Stream | None:
    """What a fixed receiver's `stream` holds of `device`. Among scans, the receiver stands for an access point."""
    if not stream.aps:
        return replace(stream, transmitter=link_of(receiver)) if stream.transmitter == device else None
    if device not in stream.aps:
        return None
    rssi = stream.rssi[:, stream.aps.index(device)]
    heard = np.isfinite(rssi)
    times, scan = np.unique(stream.times[heard] // SCAN_NS, return_inverse=True)
    means = np.bincount(scan, rssi[heard]) / np.bincount(scan)
    return scans_of(times * SCAN_NS + SCAN_NS // 2, [receiver] * len(times), means)
