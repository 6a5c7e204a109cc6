"""Times `track` on many tags that four fixed receivers hear in a simulated office: python -m benchmarks.crowd"""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import driftloc
from driftloc.surveys.simulator.day import Recording
from driftloc.surveys.simulator.pcap import pcap_bytes
from studies.walk_sites import TAG, Building, Walk, lanes

SIZE_M, RATE_HZ, SECONDS = 20.0, 10, 60
DEVICES = (5, 50)


def heard_together(recordings: dict[str, Recording], radio: str) -> bytes:
    """One receiver's file, with the tags taking turns."""
    heard = {tag: own.heard[radio] for tag, own in recordings.items() if radio in own.heard}
    codes, rssi = (np.stack(own, axis=1) for own in zip(*heard.values(), strict=True))
    time_s, number = np.arange(rssi.size) / (RATE_HZ * len(heard)), np.arange(rssi.size) // len(heard)
    return pcap_bytes(codes.reshape(-1, 64), list(heard) * len(codes), rssi.ravel(), time_s, sequence=number)


def main() -> None:
    rng = np.random.default_rng(7)
    with TemporaryDirectory() as name:
        folder = Path(name)
        site = Building.of(np.full(2, SIZE_M), 1, 7.0, folder, True, rng)
        walk = Walk.through(lanes(np.full(2, 0.5), np.full(2, SIZE_M - 0.5), 10), RATE_HZ, rng)
        driftloc.fit(pd.DataFrame(site.walked("walk", walk, rng))).save(model := folder / "office.driftloc")
        print("| Devices | Positions | Share of a core |\n|---|---|---|")
        for count in DEVICES:
            tags = [TAG, *(f"02:00:00:00:bb:{number:02x}" for number in range(1, count))]
            recordings = {tag: site.day.listen(rng.uniform(1, SIZE_M - 1, 2), RATE_HZ * SECONDS, rng) for tag in tags}
            command = [sys.executable, "-m", "driftloc", "track", model, *(f"--device={tag}" for tag in tags[1:])]
            for radio in sorted({radio for own in recordings.values() for radio in own.heard}):
                (file := folder / f"{radio[-1]}.pcap").write_bytes(heard_together(recordings, radio))
                command.append(f"rx{radio[-1]}={file}")
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            lines = subprocess.run(command, capture_output=True, check=True, text=True).stdout
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(f"| {count} | {lines.count('"known": true'):,} | {seconds / SECONDS:.2f} |")


if __name__ == "__main__":
    main()
