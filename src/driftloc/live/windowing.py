"""Cuts arriving frames, by their times, into the windows that positions are made from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from driftloc.captures.stream import Layout, Stream

GAP_S = 5.0  # After this long without a frame, the receiver may be anywhere.
MIN_FRAMES = 20  # Of the busiest link. Fewer cannot measure the noise floor.
FRAME_S = 0.1  # How long a window waits for its slower links, for each frame of its length.
PATIENCE = 1.25  # How much longer it waits for its first link to fill.
OLDEST_S = 30.0  # A slow link's frames gather for at most this long.
LATE_S = 0.25  # How much longer than the packets' own clock this machine's waits for a window.
MOST_STRANGERS = 64  # Transmitters that the survey lacks, in one window.
MOST_LENGTHS = 25  # Closes a window whose clock has stalled.
Arrival = tuple[int, Stream | None]
"""A packet's time in nanoseconds, and the frame that starts with it, if one does."""
Reason = Literal["no_packets", "empty_csi", "unknown_ap", "other_layout", "too_few_packets", "unfamiliar_place"]
"""From the farthest to the nearest to a position."""


@dataclass(frozen=True)
class Window:
    """streams: every link heard. If they give no position, there are none and `reason` says why.

    time_ns: of the last frame, or packet. seconds: from the first frame to the last.
    strangers: what was heard meanwhile of transmitters that the survey lacks.
    """

    streams: list[Stream]
    time_ns: int | None
    reason: Reason | None = None
    seconds: float = 0.0
    strangers: Sequence[Stream] = ()


class Windower:
    """A window closes when each link has `length` frames, or one has and the others have had their time.

    Something closes at least every `deadline_s`, if only to say why there is no position.
    Fixed receivers hear the same frames `together`, so none is waited for.
    """

    gap_s = GAP_S

    def __init__(self, layouts: Mapping[str, Layout], length: int, together: bool = False) -> None:
        self._layouts, self._length, self._together = layouts, length, together
        self.deadline_s = max(GAP_S, PATIENCE * FRAME_S * length)
        self.dropped: Counter[str] = Counter()
        self._frames: defaultdict[tuple[str, Layout], list[tuple[int, Stream]]] = defaultdict(list)
        self._strangers: dict[tuple[str, Layout], list[Stream]] = {}
        self._awaited: set[tuple[str, Layout]] = set()  # The links of the window before.
        self._opened_ns = self._packet_ns = self._frame_ns = 0
        self._started = False
        self._answered = False  # Whether the latest window gave a position.
        self._why: Reason = "no_packets"

    def is_due(self, since_packet_s: float, since_line_s: float) -> bool:
        """Whether to close a window by this machine's clock, while no packet comes."""
        return since_line_s > self.deadline_s + LATE_S

    def finish(self) -> Iterator[Window]:
        """The few frames left over after a position are counted, but do not unsay it."""
        if self._busiest() >= MIN_FRAMES or (not self._answered and self._why != "no_packets"):
            yield self.close()
        self.forget()

    def close(self) -> Window:
        """What has gathered, or else the reason that it is not enough. Too few frames stay for the next window."""
        why, self._why, self._opened_ns = self._why, "no_packets", self._packet_ns
        self._answered = self._busiest() >= MIN_FRAMES
        if not self._answered:
            self._strangers.clear()
            for key, frames in list(self._frames.items()):
                self._frames[key] = [own for own in frames if self._packet_ns - own[0] < OLDEST_S * 1e9]
                self.dropped["too_few_packets"] += len(frames) - len(self._frames[key])
            return Window([], self._packet_ns, "too_few_packets" if self._busiest() else why)
        heard = {key: frames for key, frames in self._frames.items() if frames}
        seconds = (self._frame_ns - min(frames[0][0] for frames in heard.values())) / 1e9
        self._awaited = set(heard)
        self._frames.clear()
        strangers, self._strangers = list(map(_joined, self._strangers.values())), {}
        streams = [_joined([own for _, own in frames]) for frames in heard.values()]
        return Window(streams, self._frame_ns, None, seconds, strangers)

    def forget(self) -> None:
        """Drops the frames that have gathered, which by now may be from another place."""
        self.dropped["too_few_packets"] += sum(map(len, self._frames.values()))
        self._frames.clear()
        self._strangers.clear()
        self._started, self._answered, self._why = False, False, "no_packets"

    def add(self, arrivals: Iterable[Arrival]) -> Iterator[Window]:
        for time_ns, frame in arrivals:
            if self._started and abs(time_ns - (self._frame_ns if self._frames else self._packet_ns)) > GAP_S * 1e9:
                yield from self._gap(time_ns)
            if not self._started:
                self._started, self._opened_ns = True, time_ns
            self._packet_ns = time_ns
            self._why = max(self._why, self._take(time_ns, frame), key=get_args(Reason).index)
            if self._is_full() or time_ns - self._opened_ns >= self.deadline_s * 1e9:
                yield self.close()

    def _gap(self, time_ns: int) -> Iterator[Window]:
        """Answers for the frames before it, and then takes that back, unless the clock has merely been set back."""
        why = self._why if self._busiest() < MIN_FRAMES and not self._answered else "no_packets"
        if self._busiest() >= MIN_FRAMES:
            yield self.close()
        if time_ns >= self._packet_ns or why != "no_packets":
            yield Window([], time_ns, why)
        self.forget()

    def _take(self, time_ns: int, frame: Stream | None) -> Reason:
        if frame is None:
            return "empty_csi"
        key = frame.transmitter, frame.layout
        layout = self._layouts.get(frame.transmitter)
        fault: Reason | None = "unknown_ap" if layout is None else None
        if layout is not None and frame.layout != layout and not frame.layout.stands_for(layout):
            fault = "other_layout"
        if layout is None and (key in self._strangers or len(self._strangers) < MOST_STRANGERS):
            self._strangers[key] = [*self._strangers.get(key, [])[-self._length :], frame]
        if fault:
            self.dropped[fault] += 1
            return fault
        self._frames[key].append((time_ns, frame))
        self._frame_ns = time_ns
        return "too_few_packets"

    def _busiest(self) -> int:
        return max(map(len, self._frames.values()), default=0)

    def _is_full(self) -> bool:
        if (busiest := self._busiest()) < self._length:
            return False
        waited = self._together or self._packet_ns - self._opened_ns >= FRAME_S * self._length * 1e9
        counts = (len(self._frames.get(key, ())) for key in self._awaited | self._frames.keys())
        return waited or busiest >= MOST_LENGTHS * self._length or min(counts) >= self._length


class Pace:
    """The time between windows. With a `rate` of frames a second, the clock is believed only when it shows a gap."""

    def __init__(self, rate: float | None) -> None:
        self._rate = rate
        self._last_ns: int | None = None

    def since_last(self, window: Window, gap_s: float) -> float:
        before, self._last_ns = self._last_ns, window.time_ns
        clocked = 0.0 if before is None or window.time_ns is None else abs(window.time_ns - before) / 1e9
        if self._rate is None:
            return max(clocked, window.seconds)
        counted = max(map(len, window.streams)) / self._rate
        return clocked if clocked > counted + gap_s else counted


def _joined(frames: list[Stream]) -> Stream:
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(own, name) for own in frames]) for name in ("csi", "rssi", "time_ns", "kind")
    }
    return replace(frames[0], **columns)
