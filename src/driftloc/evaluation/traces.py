"""What a raw capture holds besides the channel. None of it may inform a position."""

from collections.abc import Mapping
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.captures.capture import Capture
from driftloc.captures.clocks import EARLIEST_DATE_NS
from driftloc.captures.stream import Stream
from driftloc.steps.bursts import loudest

SAMPLE_PACKETS = 200


@dataclass(frozen=True)
class Trace:
    """clock: the Unix times of the first and last packet. channel: the Wi-Fi channel's number. NaN when unrecorded.

    null_bins: by link, the median log amplitude of each bin that carries no channel.
    strongest: the link that the capture is scored under. packets: a checksum of each frame's codes.
    """

    clock: tuple[float, float]
    channel: float
    null_bins: dict[str, Floats]
    strongest: str
    packets: Ints


def wall_clock(capture: Capture) -> tuple[float, float]:
    seconds = np.concatenate([group.fields["time_ns"] for group in capture.groups]) / 1e9
    return (seconds.min(), seconds.max()) if seconds.min() > EARLIEST_DATE_NS / 1e9 else (np.nan, np.nan)


def trace(capture: Capture, streams: Mapping[str, Stream]) -> Trace | None:
    """From a take's first capture, and its streams by link. None if it has none."""
    if not streams:
        return None
    return Trace(
        wall_clock(capture),
        _channel(capture),
        {link: _null_bins(stream) for link, stream in streams.items()},
        loudest({link: stream.rssi for link, stream in streams.items()}),
        np.concatenate(list(map(_checksums, streams.values()))),
    )


def _checksums(stream: Stream) -> Ints:
    if not stream.aps:
        return np.fromiter(map(crc32, stream.csi), np.uint32)
    scans = ([own for own in zip(stream.aps, rssi, strict=True) if own[1] < 0] for rssi in stream.rssi.tolist())
    return np.array([crc32(repr(scan).encode()) for scan in scans], np.uint32)


def _channel(capture: Capture) -> float:
    fields = max(capture.groups, key=len).fields
    if "chanspec" in fields:
        return float(np.median(fields["chanspec"] & 0xFF))
    return float(np.median(fields["channel"])) if "channel" in fields else np.nan


def _null_bins(stream: Stream) -> Floats:
    layout = stream.layout
    null = np.setdiff1d(np.arange(len(layout.subcarriers)), layout.columns(layout.occupied))
    return np.median(np.log1p(np.abs(stream.csi[:SAMPLE_PACKETS, :, null])), axis=0).ravel()
