"""One transmitter's frames in one shape: what every reader hands to the rest of the product."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftloc.arrays import Bools, Complexes, Floats, Ints
from driftloc.errors import DriftlocError
from driftloc.schema import stored

SUBCARRIER_SPACING_HZ = 312_500.0
RSSI_RANGE_DBM = (-127, 0)
KINDS = ("management", "control", "data", "unknown")  # The 802.11 types of frame, by their number.
UNKNOWN_KIND = KINDS.index("unknown")
SHARED_SUBCARRIERS = 0.9
SCANS = "scans"
"""The one link that holds every access point of which scans give the RSSI alone."""
STRANGERS = "strangers"
"""In a take, as one scan: the transmitters of CSI that the survey did not hear."""
MOST_READINGS = 200_000_000  # Scans times access points, in one capture.


@stored("fft_size", "subcarriers", "occupied", "antennas", "streams", "full_scale", "has_phase")
@dataclass(frozen=True)
class Layout:
    """The subcarrier grid and antennas of a frame. It says nothing of the Wi-Fi channel.

    fft_size: 64, 128, 256 or 512 for a frame 20, 40, 80 or 160 MHz wide.
    subcarriers: the signed index k of each stored bin, in storage order, null bins included.
    occupied: the k that carry a channel estimate, ascending.
    antennas, streams: a frame has receive antennas x spatial streams chains, the stream varying fastest.
    full_scale: the largest code of I or Q, or None where the format has no fixed rail.
    has_phase: false where only amplitudes were saved.
    """

    fft_size: int
    subcarriers: tuple[int, ...]
    occupied: tuple[int, ...]
    antennas: int = 1
    streams: int = 1
    full_scale: float | None = None
    has_phase: bool = True

    @property
    def chains(self) -> int:
        return self.antennas * self.streams

    def columns(self, subcarriers: Iterable[int]) -> Ints:
        """Where each of `subcarriers` is stored."""
        return np.array([self.subcarriers.index(k) for k in subcarriers])

    def stands_for(self, other: Layout) -> bool:
        """Whether they are one radio's, and differ at most in a few bins that a header or a legacy frame leaves out."""
        if SCAN_LAYOUT in (self, other):
            return self == other
        shared = len(set(self.occupied).intersection(other.occupied)) / len(other.occupied)
        return replace(self, occupied=other.occupied) == other and shared >= SHARED_SUBCARRIERS

    def __str__(self) -> str:
        if self == SCAN_LAYOUT:
            return "RSSI alone"
        megahertz = self.fft_size * SUBCARRIER_SPACING_HZ / 1e6
        shape = f"{megahertz:.0f} MHz, {len(self.occupied)} subcarriers, {self.antennas}x{self.streams} antennas"
        return shape if self.has_phase else f"{shape}, amplitudes alone"


SCAN_LAYOUT = Layout(0, (), ())


@dataclass(frozen=True)
class Stream:
    """Frames in arrival order.

    transmitter: a lower-case MAC address, or a fixed name where the format records none.
    csi: complex64 codes [frames, chains, stored bins], without the transmitter's tone rotation.
    rssi: float32 dBm [frames, 1 or antennas]; NaN where the packet has none.
    time_ns: int64 [frames], on the radio's or the host's clock. In a take, from its first frame.
    kind: each frame's index into KINDS [frames], where the format records it.
    aps: of scans, whose frames have no bins: the name of each column of `rssi`, which is NaN where it was not heard.
    """

    transmitter: str
    layout: Layout
    csi: Complexes
    rssi: Floats
    time_ns: Ints | None = None
    kind: Ints | None = None
    aps: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.csi)

    def __getitem__(self, frames: slice | Bools | Ints) -> Stream:
        time_ns, kind = (None if own is None else own[frames] for own in (self.time_ns, self.kind))
        return Stream(self.transmitter, self.layout, self.csi[frames], self.rssi[frames], time_ns, kind, self.aps)

    def between(self, start_ns: int, end_ns: int) -> Stream:
        """Of a stream whose times ascend. Scans keep only the access points that they then hear."""
        part = self[slice(*np.searchsorted(self.times, [start_ns, end_ns]))]
        heard = np.flatnonzero(np.isfinite(part.rssi).any(axis=0))
        return replace(part, rssi=part.rssi[:, heard], aps=tuple(self.aps[at] for at in heard)) if self.aps else part

    def with_rssi(self, dbm: float | None) -> Stream:
        """`dbm` stands in where a frame of CSI has none."""
        if dbm is None or self.aps:
            return self
        return replace(self, rssi=np.where(np.isnan(self.rssi), np.float32(dbm), self.rssi))

    @property
    def times(self) -> Ints:
        """`time_ns`, of a stream that has it, as every reader's does."""
        assert self.time_ns is not None
        return self.time_ns

    @property
    def kinds(self) -> Ints:
        return np.full(len(self), UNKNOWN_KIND, np.uint8) if self.kind is None else self.kind

    def in_layout(self, layout: Layout) -> Stream:
        """As frames of a `layout` that its own stands for. The bins that it lacks are 0."""
        if layout == self.layout:
            return self
        lacking = np.isin(layout.subcarriers, np.setdiff1d(layout.occupied, self.layout.occupied))
        return replace(self, layout=layout, csi=np.where(lacking, 0, self.csi))


def scans_of(time_ns: Ints, aps: Sequence[str], rssi: Floats) -> Stream:
    """From each reading's time, access point and dBm. Those of one time are a scan."""
    times, scan = np.unique(time_ns, return_inverse=True)
    column = {name: number for number, name in enumerate(sorted(set(aps)))}
    if len(times) * len(column) > MOST_READINGS:
        raise DriftlocError(f"{len(times):,} scans of {len(column):,} access points are too many at once. Split them.")
    table = np.full((len(times), len(column)), np.nan, np.float32)
    np.fmax.at(table.reshape(-1), scan * len(column) + np.array([column[name] for name in aps]), rssi)
    return Stream(SCANS, SCAN_LAYOUT, np.zeros((len(times), 1, 0), np.complex64), table, times, aps=tuple(column))


def joined(parts: Sequence[Stream]) -> Stream:
    """Streams of one transmitter and layout as one, in the order of their times."""
    if parts[0].aps:
        heard = [(own, np.nonzero(np.isfinite(own.rssi))) for own in parts]
        return scans_of(
            np.concatenate([own.times[at[0]] for own, at in heard]),
            [own.aps[column] for own, at in heard for column in at[1].tolist()],
            np.concatenate([own.rssi[at] for own, at in heard]),
        )
    csi, rssi, time_ns, kind = map(
        np.concatenate, zip(*((own.csi, own.rssi, own.times, own.kinds) for own in parts), strict=True)
    )
    whole = Stream(parts[0].transmitter, parts[0].layout, csi, rssi, time_ns, kind)
    return whole if (np.diff(time_ns) >= 0).all() else whole[np.argsort(time_ns, kind="stable")]


def check_rssi(rssi: float | None) -> None:
    weakest, loudest = RSSI_RANGE_DBM
    if rssi is not None and not weakest <= rssi < loudest:
        raise DriftlocError(f"An RSSI of {rssi:g} is not between {weakest} and {loudest}. Give it in dBm, such as -55.")
