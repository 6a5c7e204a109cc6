"""From sources of packets to a position for each window of each moving device."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from threading import Event
from typing import Any

from driftloc.arrays import Floats
from driftloc.live.feeds import Feeds, Frame
from driftloc.live.following import Follower
from driftloc.live.scan_windows import ScanWindower
from driftloc.live.watch import DriftWatch
from driftloc.live.windowing import Arrival, Pace, Reason, Window, Windower
from driftloc.model.model import NO_POSITION, Model
from driftloc.model.params import TrackerParams
from driftloc.surveys.recordings import as_link


@dataclass(frozen=True)
class Update:
    """line: what `driftloc track` prints. belief: the probability of each cell, or None without a position."""

    line: dict[str, Any]
    belief: Floats | None


@dataclass(frozen=True)
class TrackOptions:
    """window: frames of each link for a position. rate: a link's frames a second, if its clock is not to be used.

    rssi: dBm for packets that carry none. devices: the name of each address that is tracked beside the survey's.
    """

    motion: TrackerParams
    window: int = 40
    rate: float | None = None
    rssi: float | None = None
    devices: Mapping[str, str] | None = None


class _Device:
    """Its windows of CSI and of scans, and when this machine last had a packet and a line of it."""

    def __init__(self, model: Model, address: str | None, name: str | None, options: TrackOptions) -> None:
        self.address, self.name, self.pace = address, name, Pace(options.rate)
        self.follower = Follower(model, options.motion, address, options.rssi)
        self.csi = Windower(model.layouts, options.window, together=address is not None)
        self.scans = ScanWindower(parts=address is not None)
        self.latest: Windower | ScanWindower = self.csi
        self.packet_at = self.line_at = time.monotonic()

    def windows(self, arrivals: list[tuple[bool, Arrival]]) -> Iterator[Window]:
        for is_scan, arrival in arrivals:
            self.latest = self.scans if is_scan else self.csi
            yield from self.latest.add([arrival])

    def overdue(self) -> Window | None:
        """While nothing arrives."""
        now = time.monotonic()
        if now - self.packet_at > self.latest.gap_s:
            self.latest.forget()
            self.packet_at = now
            return Window([], None, "no_packets")
        return self.latest.close() if self.latest.is_due(now - self.packet_at, now - self.line_at) else None


class LiveTrack:
    def __init__(self, model: Model, feeds: Feeds, watch: DriftWatch, options: TrackOptions) -> None:
        self._model, self._feeds, self._watch = model, feeds, watch
        names = {own: own for own in model.devices} | dict(options.devices or {})
        devices = [_Device(model, address, name, options) for address, name in names.items()]
        self._devices = {own.address: own for own in devices or [_Device(model, None, None, options)]}
        self._dropped: Counter[str] = Counter()
        self._lead: _Device | None = None
        self.names = [own.name for own in self._devices.values()]
        self.receivers_heard_at = dict.fromkeys(model.receivers, time.monotonic())
        feeds.expect_chains(any(layout.chains > 1 for layout in model.layouts.values()))

    @property
    def dropped(self) -> Counter[str]:
        """Records, datagrams and frames that informed no position, by reason."""
        return sum(
            (own.csi.dropped.copy() for own in self._devices.values()), self._feeds.dropped + self._dropped.copy()
        )

    @property
    def troubles(self) -> list[str]:
        return [f"{feed} {feed.source.trouble}" for feed in self._feeds.feeds if feed.source.trouble]

    def updates(self, stop: Event) -> Iterator[Update]:
        """Until the sources end or `stop` is set. Live ones give one for each device even while nothing comes."""
        live, heard = not self._feeds.recorded, False
        for frames in self._feeds.batches(stop):
            by_device = self._sorted(frames)
            heard |= bool(by_device)
            for address, device in self._devices.items():
                for window in device.windows(by_device.get(address, [])):
                    yield self._answer(device, window)
                    if not live and stop.is_set():
                        return
                if address in by_device:
                    device.packet_at = time.monotonic()
                elif live and (late := device.overdue()):
                    yield self._answer(device, late)
        for device in self._devices.values():
            yield from (self._answer(device, window) for own in (device.csi, device.scans) for window in own.finish())
            if self._dropped and not heard:
                yield self._unknown(device, "no_packets", Window([], None))

    def _sorted(self, frames: list[Frame]) -> dict[str | None, list[tuple[bool, Arrival]]]:
        """By device. Of any other transmitter, fixed receivers' frames are only counted."""
        found, own, now = defaultdict(list), next(iter(self._devices)), time.monotonic()
        for time_ns, receiver, frame in frames:
            if not receiver:
                found[own].append((bool(frame.aps) if frame else not self._model.csi_links, (time_ns, frame)))
            elif frame is not None:
                heard = [name for name in frame.aps or [frame.transmitter] if name in self._devices]
                self._dropped["not_the_device"] += not heard
                for name in heard:
                    self.receivers_heard_at[receiver] = now
                    found[name].append((bool(frame.aps), (time_ns, as_link(frame, receiver, name))))
        return found

    def _answer(self, device: _Device, window: Window) -> Update:
        device.line_at = time.monotonic()
        if window.reason:
            return self._unknown(device, window.reason, window)
        found = device.follower.follow(window, device.pace.since_last(window, device.latest.gap_s), self._watch.state)
        if found is None:
            return self._unknown(device, "unknown_ap", window)
        # Two transmitters differ in more than power, so upkeep goes by one: the surveyed one, if it is about.
        if self._lead is None or (
            device.address in self._model.devices and self._lead.address not in self._model.devices
        ):
            self._lead = device
        if device is self._lead:
            self._watch.add(found.heard, found.single.familiar)
        if found.tracked is None:
            return self._unknown(device, "unfamiliar_place", window)
        single = found.single.figures()
        answer = found.tracked.figures() | {"fix_x": single["x"], "fix_y": single["y"]}
        return Update(
            {"known": True, "reason": None, **answer, **self._status(device, window)}, found.tracked.posterior
        )

    def _unknown(self, device: _Device, reason: Reason, window: Window) -> Update:
        nothing = NO_POSITION | {"fix_x": None, "fix_y": None}
        return Update({"known": False, "reason": reason, **nothing, **self._status(device, window)}, None)

    def _status(self, device: _Device, window: Window) -> dict[str, Any]:
        return {
            "device": device.name,
            "offset_db": device.follower.offset.decibels,
            "time": None if window.time_ns is None else round(self._feeds.on_first_clock(window.time_ns) / 1e9, 3),
            "packets": sum(map(len, window.streams)),
            "dropped": self.dropped.total(),
            "drift": round(self._watch.state.drift, 3),
            "alarm": self._watch.state.alarm,
            "simulated": self._model.simulated,
        }
