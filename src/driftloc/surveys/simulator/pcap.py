"""Packets to the bytes that tcpdump saves on a Raspberry Pi running Nexmon."""

import struct
from collections.abc import Sequence

import numpy as np

from driftloc.arrays import Complexes, Floats, Ints

BEACON, BLOCK_ACK, DATA = 0x80, 0x94, 0x88  # Values of `frame_control`.
FILE_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262_144, 1)
NETWORK_HEADERS = bytes.fromhex(
    "ffffffffffff 4e45584d4f4e 0800"  # Ethernet, from "NEXMON".
    "4500 012e 0001 0000 0111 a4ab 0a0a0a0a ffffffff"  # IPv4.
    "157c 157c 011a 0000"  # UDP, port 5500.
)
RECORD = np.dtype(
    [
        ("seconds", "<u4"),
        ("microseconds", "<u4"),
        ("lengths", "<u4", 2),
        ("network", "u1", len(NETWORK_HEADERS)),
        ("magic", "<u2"),
        ("rssi", "i1"),
        ("frame_control", "u1"),
        ("transmitter", "u1", 6),
        ("sequence", "<u2"),
        ("core_and_stream", "<u2"),
        ("chanspec", "<u2"),
        ("chip", "<u2"),
        ("csi", "<i2", (64, 2)),
    ]
)


def pcap_bytes(
    csi: Complexes,
    transmitter: str | Sequence[str] = "02:00:00:00:00:01",
    rssi: Floats | float | None = None,
    time_s: Floats | None = None,
    frame_control: Ints | int = DATA,
    sequence: Ints | None = None,
) -> bytes:
    """A 20 MHz capture of `csi` [packets, 64], whose I and Q are rounded to int16.

    `transmitter`, `rssi` (dBm) and `frame_control` are one value or one per packet; without `rssi`, the older header
    that has neither is written. `time_s` [packets] is Unix time, ten packets a second by default.
    `sequence` [packets] numbers the frames, by default from 0.
    """
    count = len(csi)
    records = np.zeros(count, RECORD)
    microseconds = np.round((np.arange(count) / 10 if time_s is None else time_s) * 1e6).astype(np.int64)
    records["seconds"], records["microseconds"] = np.divmod(microseconds, 1_000_000)
    records["lengths"] = RECORD.itemsize - 16
    records["network"] = list(NETWORK_HEADERS)
    records["magic"] = 0x1111
    records["rssi"], records["frame_control"] = (0x11, 0x11) if rssi is None else (np.round(rssi), frame_control)
    addresses = transmitter if isinstance(transmitter, str) else "".join(transmitter)
    records["transmitter"] = np.frombuffer(bytes.fromhex(addresses.replace(":", "")), np.uint8).reshape(-1, 6)
    records["sequence"] = (np.arange(count) if sequence is None else sequence) % 4096 << 4
    records["chanspec"], records["chip"] = 0xD030, 0x0065  # Channel 48 on a bcm43455c0.
    records["csi"] = np.round(np.stack([csi.real, csi.imag], axis=-1))
    return FILE_HEADER + records.tobytes()
