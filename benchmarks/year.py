"""Adapts to a simulated year, a session a week, and checks that the state and the process stop growing.

    python benchmarks/year.py [--weeks 52]

The survey has CSI from three access points and scans of 32 BSSIDs. Furniture moves, a visitor's phone is heard in
each session, and every second week a quarter of the BSSIDs take new names.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from driftloc import Locator, fit
from driftloc.captures.capture import Capture
from driftloc.captures.reader import decode_capture
from driftloc.surveys.simulator.site import SimulatorParams, simulate, write_site

OFFICE = SimulatorParams(columns=8, rows=5, packets=100, test_packets=40, test_points=30, days=())
BSSIDS = np.random.default_rng(0).uniform(0, [16, 10], (32, 2))
SCANS_A_WEEK = 300
MOST_GROWTH = 1.05  # Over the last quarter.


def scan_table(places: np.ndarray, week: int, rng: np.random.Generator) -> bytes:
    names = [f"ap{ap}" if ap % 4 else f"ap{ap}-{week // 2}" for ap in range(len(BSSIDS))]
    metres = np.linalg.norm(places[:, None] - BSSIDS, axis=2) + 1
    levels = -40 - 35 * np.log10(metres) + rng.normal(0, 3, metres.shape)
    rows = (
        f"{3 * scan},{names[ap]},{levels[scan, ap]:.0f}" for scan, ap in zip(*np.nonzero(levels > -80), strict=True)
    )
    return "\n".join(["time,ap,rssi", *rows]).encode()


def surveyed(folder: Path, rng: np.random.Generator) -> Locator:
    table = write_site(OFFICE, folder)
    with table.open("a") as rows:
        for index, (x, y) in enumerate(2.0 * np.array(list(np.ndindex(OFFICE.columns, OFFICE.rows))) + 1):
            (folder / f"{index}.csv").write_bytes(scan_table(np.tile([x, y], (4, 1)), 0, rng))
            rows.write(f"{index}.csv,{x},{y},reference,day00\n")
    return fit(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--weeks", type=int, default=52)
    weeks, rng = parser.parse_args().weeks, np.random.default_rng(0)
    figures: dict[int, dict[str, float]] = {}
    with tempfile.TemporaryDirectory() as name:
        locator, state = surveyed(Path(name), rng), Path(name, "state")
        session: list[Capture] = []
        for capture in simulate(replace(OFFICE, days=tuple(range(7, 7 * weeks + 1, 7)))):
            if not (week := capture.day // 7):
                continue
            phone = {f"06:00:00:00:00:{week % 256:02x}": next(iter(capture.heard.values()))}
            session.append(decode_capture(replace(capture, heard=capture.heard | phone).pcap()))
            if len(session) == OFFICE.test_points:
                session += [
                    decode_capture(scan_table(rng.uniform(1, [15, 9], (1, 2)), week, rng)) for _ in range(SCANS_A_WEEK)
                ]
                locator.adapt(session).save(Path(name, "model"), state)
                figures[week] = {
                    "state_mb": state.stat().st_size / 1e6,
                    "memory_mb": psutil.Process().memory_info().rss / 1e6,
                }
                session.clear()
    quarters = {week: figures[week] for week in (weeks * quarter // 4 for quarter in range(1, 5))}
    print(json.dumps(quarters, indent=2))
    *_, before, last = quarters.values()
    if grown := [name for name in last if last[name] > MOST_GROWTH * before[name]]:
        sys.exit(f"Still growing: {', '.join(grown)}")


if __name__ == "__main__":
    main()
