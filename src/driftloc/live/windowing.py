"""Cuts arriving packets into the windows that positions are made from.

The windows depend on the packets and their times alone, not on how they were batched on the way in.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from driftloc.captures.capture import Capture
from driftloc.captures.packets import Packets
from driftloc.captures.reader import merge
from driftloc.captures.stream import Layout, Stream

GAP_S = 5.0  # After this long without a frame, the receiver may be anywhere.
MIN_FRAMES = 20  # Fewer cannot measure the noise floor.
Reason = Literal["too_few_packets", "unknown_ap", "other_layout", "unfamiliar_place", "no_packets"]


@dataclass(frozen=True)
class Window:
    """streams: the links heard well enough. If there is none, `reason` says why. time_ns: of the last frame."""

    streams: list[Stream]
    time_ns: int | None
    reason: Reason | None = None


class Windower:
    """A window closes when one link has `length` frames in it, or at a gap."""

    def __init__(self, layouts: Mapping[str, Layout], length: int) -> None:
        self.received = 0
        self.dropped: Counter[str] = Counter()
        self._layouts, self._length = layouts, length
        self._several_chains = any(layout.chains > 1 for layout in layouts.values())
        self._held: list[Packets] = []
        self._frames: defaultdict[str, list[Stream]] = defaultdict(list)
        self._last_ns: int | None = None
        self._answered = False  # Whether a full window has closed since the last gap.
        self._unusable: Reason | None = None  # Why frames have been of no use since `_last_ns`.

    def feed(self, groups: list[Packets]) -> Iterator[Window]:
        if groups:
            self.received += sum(map(len, groups))
            yield from self._add(self._without_open_frame(merge(self._held + groups)))

    def finish(self) -> Iterator[Window]:
        yield from self._add(self._held)
        self._held = []
        if self._answered:
            self._unusable = None
        yield from self._close()

    def _without_open_frame(self, groups: tuple[Packets, ...]) -> list[Packets]:
        """Holds back the latest Nexmon frame if more of its chains may still come."""
        self._held = []
        last = max(groups, key=lambda group: group.fields["record"][-1])
        if "core" not in last.fields:
            return list(groups)
        chain = 8 * last.fields["core"].astype(int) + last.fields["stream"]
        self._several_chains |= bool((chain != chain[0]).any())
        if not self._several_chains and self.received > 1:
            return list(groups)
        mac, sequence = last.fields["mac"], last.fields["sequence"]
        opens = (mac[1:] != mac[:-1]) | (sequence[1:] != sequence[:-1]) | (chain[1:] <= chain[:-1])
        start = int(np.flatnonzero(opens).max(initial=-1)) + 1
        self._held = [last[start:]]
        return [group for group in (*(group for group in groups if group is not last), last[:start]) if len(group)]

    def _add(self, groups: list[Packets]) -> Iterator[Window]:
        capture = Capture(tuple(groups), {})
        self.dropped.update(capture.unframed)
        streams = capture.streams()
        arrivals = sorted(
            (record, index, row)
            for index, records in enumerate(capture.frame_records())
            for row, record in enumerate(records.tolist())
        )
        faults = [self._fault(stream) for stream in streams]
        for _, index, row in arrivals:
            frame, fault = streams[index][row : row + 1], faults[index]
            assert frame.time_ns is not None
            time_ns = int(frame.time_ns[0])
            if self._last_ns is not None and abs(time_ns - self._last_ns) > GAP_S * 1e9:
                yield from self._close()
                self._last_ns = time_ns
            if fault:
                self.dropped[fault] += 1
                self._unusable = "other_layout" if self._unusable == "other_layout" else fault
                self._last_ns = time_ns if self._last_ns is None else self._last_ns
                continue
            self._last_ns, self._unusable = time_ns, None
            self._frames[frame.transmitter].append(frame)
            if len(self._frames[frame.transmitter]) == self._length:
                yield from self._close()
                self._answered = True

    def _fault(self, stream: Stream) -> Reason | None:
        if stream.transmitter not in self._layouts:
            return "unknown_ap"
        return None if stream.layout == self._layouts[stream.transmitter] else "other_layout"

    def _close(self) -> Iterator[Window]:
        """The few frames left over after full windows are counted, but do not unsay their answer."""
        streams = [_joined(frames) for frames in self._frames.values() if len(frames) >= MIN_FRAMES]
        self.dropped["too_few_packets"] += sum(map(len, self._frames.values())) - sum(map(len, streams))
        reason = "too_few_packets" if self._frames and not self._answered else self._unusable
        self._frames.clear()
        self._unusable, self._answered = None, False
        if streams or reason:
            yield Window(streams, self._last_ns, None if streams else reason)


def _joined(frames: list[Stream]) -> Stream:
    csi, rssi = np.concatenate([frame.csi for frame in frames]), np.concatenate([frame.rssi for frame in frames])
    times = np.concatenate([frame.time_ns for frame in frames if frame.time_ns is not None])
    return replace(frames[0], csi=csi, rssi=rssi, time_ns=times)
