"""A source from how the user wrote it."""

import re
import stat
import sys
from pathlib import Path

from driftloc.captures.reader import naming
from driftloc.errors import DriftlocError
from driftloc.live.radios import ScanSource, SerialSource
from driftloc.live.sources import FileSource, PipeSource, Source
from driftloc.live.udp import FEITCSI_PORT, FeitSource, UdpSource

UDP = re.compile(r"(?:udp:(?://)?)?([^:/\\]+):(\d+)")
FEITCSI = re.compile(r"feitcsi://([^:/?]+)(?::(\d+))?/?(?:\?((?:[a-z-]+=[\w:.+-]+(?:&|$))+))?")
SERIAL = re.compile(r"serial:(?://(?=/))?([^?]+)(?:\?baud=([1-9]\d{0,7}))?")


def open_source(name: str) -> Source:
    """`-` for standard input, udp://HOST:PORT, serial:DEVICE, feitcsi://HOST, scan:INTERFACE, or else a path."""
    if name == "-":
        if sys.stdin.isatty():
            raise DriftlocError("Nothing is piped in. Try: tcpdump -i wlan0 -U -w - udp port 5500 | driftloc track ...")
        return PipeSource("standard input", None)
    if not Path(name).exists() and (source := _addressed(name)):
        return source
    with naming(name):
        mode = Path(name).stat().st_mode
    return PipeSource(name, Path(name)) if stat.S_ISFIFO(mode) or stat.S_ISCHR(mode) else FileSource(name)


def _addressed(name: str) -> Source | None:
    if name.startswith("scan:"):
        return ScanSource(name.removeprefix("scan:"))
    if port := SERIAL.fullmatch(name):
        return SerialSource(port[1], int(port[2]) if port[2] else None)
    if tool := FEITCSI.fullmatch(name):
        return FeitSource(tool[1], int(tool[2] or FEITCSI_PORT), dict(re.findall("([^=&]+)=([^&]+)", tool[3] or "")))
    if address := UDP.fullmatch(name):
        return UdpSource(address[1], int(address[2]))
    forms = {
        "udp": "udp://HOST:PORT, such as udp://0.0.0.0:5500",
        "serial": "serial:DEVICE or serial:DEVICE?baud=115200",
        "feitcsi": "feitcsi://HOST?OPTION=VALUE, such as 'feitcsi://127.0.0.1?frequency=5180&format=VHT'",
    }
    if form := forms.get(name.partition(":")[0] * (":" in name)):
        raise DriftlocError(f"{name} is not an address. Write it as {form}.")
    return None
