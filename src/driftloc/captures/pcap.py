"""pcap and pcapng files, down to the UDP datagrams in which Nexmon sends CSI."""

import re
import struct
from collections import Counter
from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Ints
from driftloc.captures import nexmon
from driftloc.captures.packets import Packets, split_by
from driftloc.captures.records import LOOKBACK, Scanner, SizedScanner, gather, keep, record_type
from driftloc.errors import DriftlocError

# Magic: byte order, and nanoseconds per tick.
PCAP_MAGICS = {
    b"\xd4\xc3\xb2\xa1": ("<", 1000),
    b"\xa1\xb2\xc3\xd4": (">", 1000),
    b"\x4d\x3c\xb2\xa1": ("<", 1),
    b"\xa1\xb2\x3c\x4d": (">", 1),
}
PCAPNG_MAGIC = b"\n\r\r\n"
MAX_RECORD_BYTES = 1 << 18  # tcpdump's own limit.
MAX_BLOCK_BYTES = 1 << 20
# Link type: bytes before the IP header. Loopback, Ethernet, raw IP, Linux cooked v1, raw IPv4, Linux cooked v2.
LINK_HEADERS = {0: 4, 1: 14, 101: 0, 113: 16, 228: 0, 276: 20}
ETHERNET, VLAN_TAG, UDP = 1, 0x8100, 17
NEXMON_PORTS = struct.pack(">HH", 5500, 5500)
IP_HEADER = record_type(version_and_words=(0, "u1"), fragment=(6, ">u2"), protocol=(9, "u1"))
DATAGRAMS_HEADER = struct.pack("<IHHiIII", 0xA1B23C4D, 2, 4, 0, 0, MAX_RECORD_BYTES, 101)


def datagram_record(payload: bytes, time_ns: int) -> bytes:
    """A UDP payload as a record that can follow DATAGRAMS_HEADER."""
    size = len(payload) + 28
    headers = struct.pack(">BxH5xB10x4sH2x", 0x45, size, UDP, NEXMON_PORTS, size - 20)
    return struct.pack("<4I", *divmod(time_ns, 10**9), size, size) + headers + payload


def decode_frames(
    data: bytes, link: int, starts: Ints, ends: Ints, time_ns: Ints, record: Ints, skipped: Counter[str]
) -> list[Packets]:
    """The CSI in the link-layer frames data[start:end]."""
    if link not in LINK_HEADERS:
        skipped[f"link type {link} (capture on the Wi-Fi interface itself, not on a monitor interface)"] += len(starts)
        return []
    at = starts + LINK_HEADERS[link]
    if link == ETHERNET:
        at += 4 * (gather(data, at - 2, ">u2") == VLAN_TAG)
    ip = gather(data, at, IP_HEADER)
    words = ip["version_and_words"] - np.uint8(0x40)
    at += 4 * words
    is_udp = (words >= 5) & (words < 16) & (ip["protocol"] == UDP) & (ip["fragment"] & 0x1FFF == 0) & (at + 8 <= ends)
    at, ends, time_ns, record = keep(is_udp, nexmon.OTHER_TRAFFIC, skipped, at, ends, time_ns, record)
    # The UDP length sizes the payload, because a Pi pads some records.
    sizes = gather(data, at + 4, ">u2").astype(np.intp) - 8
    at += 8
    return nexmon.decode(data, at, sizes, ends - at, time_ns, record, skipped)


class PcapScanner(SizedScanner):
    size_at, overhead, largest, suffix = 8, 16, MAX_RECORD_BYTES, ".pcap"

    def __init__(self, magic: bytes) -> None:
        super().__init__()
        self.order, self.tick_ns = PCAP_MAGICS[magic]
        self.size_field = f"{self.order}I"
        self.link: int | None = None

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        at = 0
        if self.link is None:
            if len(data) < 24:
                return [], 0
            self.link, at = struct.unpack_from(self.size_field, data, 20)[0] & 0xFFFF, 24
            self.heading = data[:at]
        starts, used = self.walk(data, at)
        if len(starts) == 0:
            return [], used
        seconds, ticks, sizes = gather(data, starts, (self.size_field, 3)).T.astype(np.int64, order="C")
        time_ns = seconds * 10**9 + ticks * self.tick_ns
        starts += self.overhead
        record = self.number(len(starts))
        return decode_frames(data, self.link, starts, starts + sizes, time_ns, record, self.skipped), used

    def search(self, data: bytes, at: int) -> int | None:
        before_ports = self.overhead + LINK_HEADERS.get(self.link or 0, 0) + 20
        ports = data.find(NEXMON_PORTS, at + before_ports)
        return None if ports < 0 else ports - before_ports


@dataclass(frozen=True)
class _Interface:
    link: int
    ticks_per_second: int
    epoch_s: int


class PcapngScanner(Scanner):
    SECTION, INTERFACE, PACKET, OLD_PACKETS = 0x0A0D0D0A, 1, 6, (2, 3)
    suffix = ".pcapng"
    SIGNATURE = re.compile(rb"\n\r\r\n|\x06\0\0\0|\0\0\0\x06")

    def __init__(self) -> None:
        super().__init__()
        self.order = "<"
        self.interfaces: list[_Interface] = []

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        frames: list[tuple[int, int, int, int]] = []
        at = 0
        while at + 12 <= len(data):
            if self.lost:
                found = self.SIGNATURE.search(data, at, len(data) - 8)
                if found is None:
                    at = max(at, len(data) - LOOKBACK)
                    break
                at = found.start()
            if data.startswith(PCAPNG_MAGIC, at):
                self.order = ">" if data[at + 8] == 0x1A else "<"
            kind, size = struct.unpack_from(f"{self.order}II", data, at)
            plausible = 12 <= size <= MAX_BLOCK_BYTES and size % 4 == 0
            if plausible and at + size > len(data):
                break
            if not plausible or data[at + 4 : at + 8] != data[at + size - 4 : at + size]:
                self.lose_place()
                at += 1
                continue
            self.lost = False
            if kind == self.PACKET:
                frames += self._packet(data, at, size)
            elif kind == self.SECTION:
                self.interfaces, self.heading = [], data[at : at + size]
            elif kind == self.INTERFACE:
                self.interfaces.append(self._interface(data[at + 8 : at + size - 4]))
                self.heading += data[at : at + size]
            elif kind in self.OLD_PACKETS:
                self.skipped["simple or obsolete pcapng block (rewrite the file with editcap)"] += 1
            at += size
        links, starts, ends, time_ns = np.array(frames, np.int64).reshape(-1, 4).T
        record = self.number(len(frames))
        groups = []
        for link, rows in split_by(links):
            groups += decode_frames(data, link, starts[rows], ends[rows], time_ns[rows], record[rows], self.skipped)
        return groups, at

    def _packet(self, data: bytes, at: int, size: int) -> list[tuple[int, int, int, int]]:
        """The block's (link type, start, end, time in ns), unless it contradicts itself."""
        if size >= 32:
            index, high, low, captured = struct.unpack_from(f"{self.order}4I", data, at + 8)
            if index < len(self.interfaces) and captured <= size - 32:
                interface = self.interfaces[index]
                time_ns = (high << 32 | low) * 10**9 // interface.ticks_per_second + interface.epoch_s * 10**9
                if 0 <= time_ns < 2**63:
                    return [(interface.link, at + 28, at + 28 + captured, time_ns)]
        self.skipped["damaged pcapng block"] += 1
        return []

    def _interface(self, body: bytes) -> _Interface:
        if len(body) < 8:
            raise DriftlocError("its pcapng interface block is damaged. Capture again.")
        ticks_per_second, epoch_s, at = 10**6, 0, 8
        while at + 4 <= len(body):
            code, size = struct.unpack_from(f"{self.order}HH", body, at)
            value = body[at + 4 : at + 4 + size]
            if code == 9 and value:
                ticks_per_second = 2 ** (value[0] & 0x7F) if value[0] & 0x80 else 10 ** value[0]
            elif code == 14 and len(value) == 8:
                (epoch_s,) = struct.unpack(f"{self.order}q", value)
            at += 4 + size + -size % 4
        return _Interface(struct.unpack_from(f"{self.order}H", body)[0], ticks_per_second, epoch_s)
