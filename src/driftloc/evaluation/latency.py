"""Times a model on this machine, on one thread. It needs only what a device has."""

import os
import platform
import resource
import sys
import time
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from driftloc.captures.reader import decode_capture
from driftloc.captures.scans import IW_PERIOD_S
from driftloc.captures.stream import Layout, Stream
from driftloc.errors import DriftlocError
from driftloc.model.model import Model
from driftloc.options import option, section
from driftloc.stats.scan_map import MEAN
from driftloc.steps.windows import Windows, cut_windows
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.terms.maps import MapTerm
from driftloc.terms.network import Network, graph_runner
from driftloc.terms.scans import Scans

ENERGY_COUNTER = Path("/sys/class/powercap/intel-rapl:0/energy_uj")
BEACON_RATE_HZ = 1 / 0.1024
WARM_UP = 10
RSSI_DBM = -55.0


@section("latency")
class LatencyParams:
    windows: tuple[int, ...] = option((10, 20, 40, 70, 100), "The values of W to time.", min_length=1)
    repeats: int = option(200, "Timed calls for each figure.", ge=2)


@dataclass(frozen=True)
class Workload:
    """`streams` decodes the raw bytes of W packets per link, which arrive at `rate_hz`."""

    streams: Callable[[], list[Stream]]
    rate_hz: float


def recorded(data: bytes, model: Model, length: int) -> Workload:
    """The shortest start of a capture file that holds `length` frames of a known link."""
    layouts = model.layouts

    def known(size: int) -> list[Stream]:
        try:
            streams = decode_capture(data[:size]).streams()
        except DriftlocError:
            return []
        return [stream for stream in streams if layouts.get(stream.transmitter) == stream.layout]

    longest = known(len(data))[0]
    start = data[: bisect_left(range(len(data)), length, key=lambda size: max(map(len, known(size)), default=0))]
    seconds = float(np.ptp(longest.time_ns)) / 1e9 if longest.time_ns is not None else 0.0
    return Workload(
        lambda: decode_capture(start).streams(), (len(longest) - 1) / seconds if seconds else BEACON_RATE_HZ
    )


def synthetic(model: Model, length: int) -> Workload:
    """Beacons of the model's first link. The bytes decoded are a Raspberry Pi's, whatever the model's own radio."""
    if not model.csi_links:
        return _one_scan(model)
    link = next(iter(model.csi_links))
    layout = model.layouts[link]
    rssi = model.terms["rssi"]
    assert isinstance(rssi, MapTerm)
    antennas = rssi.maps[link].radio_map.centre.size
    stream = Stream(link, layout, _channel(layout, length), np.full((length, antennas), RSSI_DBM, np.float32))
    data = pcap_bytes(np.resize(stream.csi, (length, 64)))

    def streams() -> list[Stream]:
        decode_capture(data).streams()
        return [stream]

    return Workload(streams, BEACON_RATE_HZ)


def _one_scan(model: Model) -> Workload:
    """What the map expects at its first node, as a table."""
    scans = model.terms[Scans.name]
    assert isinstance(scans, Scans)
    heard = {name: ap.field[0, MEAN] for name, ap in scans.scan_map.aps.items() if 0 in ap.nodes}
    data = "\n".join(["time,ap,rssi", *(f'0,"{name}",{rssi:.0f}' for name, rssi in heard.items())]).encode()
    return Workload(lambda: decode_capture(data).streams(), 1 / IW_PERIOD_S)


def one_window(model: Model, network: Network, workload: Workload, length: int) -> tuple[str, Windows]:
    """A link, and one input of `length` packets for its network."""
    link, bursts = next(iter(model.observe(workload.streams()).items()))
    windows = cut_windows(bursts, replace(network.inputs, window=length))
    return link, windows[:1]


def measure(model: Model, workload: Workload, length: int, repeats: int) -> dict[str, Any]:
    """`network` is None for a model that has none. A fix runs it only if it has weight."""
    network, alone, heard = model.terms.get(Network.name), None, model.observe(workload.streams())
    if isinstance(network, Network) and next(iter(heard)) in network.graphs:
        link, window = one_window(model, network, workload, length)
        alone = timed(partial(graph_runner(network.graphs[link]), window.spectra, window.side), repeats)
    return {
        "network": alone,
        "bytes_to_position": timed(lambda: model.fix(model.observe(workload.streams(), RSSI_DBM)), repeats),
        "aps": len(heard),
        "collect_s": length / workload.rate_hz,
    }


def timed(call: Callable[[], object], repeats: int) -> dict[str, float | None]:
    """Per call. Energy is the whole processor package's, and None where the system does not show it."""
    for _ in range(WARM_UP):
        call()
    energy, cpu = _energy_joules(), time.process_time()
    stamps = [time.perf_counter()]
    for _ in range(repeats):
        call()
        stamps.append(time.perf_counter())
    cpu, energy = time.process_time() - cpu, _energy_joules() - energy
    median, slow = np.quantile(np.diff(stamps) * 1e3, [0.5, 0.99]).tolist()
    return {
        "median_ms": median,
        "p99_ms": slow,
        "cpu_ms": cpu * 1e3 / repeats,
        "energy_mj": energy * 1e3 / repeats if energy > 0 else None,
    }


def host() -> dict[str, Any]:
    """This machine, and this process's peak memory so far."""
    processors = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    names = [line.split(":", 1)[1].strip() for line in processors if line.startswith(("model name", "Model"))]
    return {
        "processor": names[-1] if names else platform.processor(),
        "cores": os.cpu_count(),
        "system": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        / (1e6 if sys.platform == "darwin" else 1e3),
    }


def _energy_joules() -> float:
    return int(ENERGY_COUNTER.read_text()) / 1e6 if os.access(ENERGY_COUNTER, os.R_OK) else np.nan


def _channel(layout: Layout, length: int) -> np.ndarray:
    """Two paths and a little noise, as codes [length, chains, bins]."""
    turns = np.array(layout.subcarriers) / layout.fft_size
    noise = np.random.default_rng(0).normal(0, 1, (length, layout.chains, len(turns), 2)) @ [1, 1j]
    return (50 * np.exp(-4j * np.pi * turns) + 20 * np.exp(-9j * np.pi * turns) + noise).astype(np.complex64)
