"""Times `fit`, `track` and bulk scans on a simulated mall, surveyed by walks: python -m benchmarks.mall"""

import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import numpy as np
import pandas as pd
import psutil
from sklearn.neighbors import KNeighborsRegressor

from driftloc import Locator, read_capture
from driftloc.arrays import Floats
from driftloc.captures.stream import Stream
from driftloc.model.model import Model
from driftloc.parallel import one_thread
from driftloc.stats.scan_sets import ScanSet
from studies.walk_sites import Walk

SCAN_S, AISLE_M, WIDTH_M = 2.5, 56.0, 6.0
BSSIDS, WAVES = 4, 24
SHADOW_DB, SHADOW_M, FADING_DB, SLAB_DB, WEAKEST_DBM = 6.0, 6.0, 4.5, 22.0, -88


@dataclass(frozen=True)
class Mall:
    """A grid of aisles on each floor. boxes: x, y and floor [n, 3]. waves: of each one's shadowing [n, WAVES, 3]."""

    size: Floats
    floors: int
    boxes: Floats
    waves: Floats

    @classmethod
    def of(cls, size: tuple[float, float], floors: int, aps: int, rng: np.random.Generator) -> Mall:
        count = aps // BSSIDS
        boxes = np.column_stack([rng.uniform(0, size, (count, 2)), np.arange(count) % floors])
        return cls(np.array(size), floors, boxes, rng.normal(0, [1 / SHADOW_M, 1 / SHADOW_M, 10], (count, WAVES, 3)))

    def walk(self, floor: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The scans and the path of one that follows an aisle and turns into another."""
        crossing = rng.integers(0, self.size // AISLE_M + 1) * AISLE_M
        legs = np.diag(rng.choice([-1, 1], 2) * rng.uniform(AISLE_M / 4, AISLE_M / 2, 2))[rng.permutation(2)]
        corners = np.abs(crossing + np.array([legs[0], [0, 0], legs[1]]) + rng.uniform(0, WIDTH_M, 2))
        walk = Walk.through(corners, 10, rng, mark_m=10)
        frames = np.arange(0, len(walk.route), round(10 * SCAN_S))
        at = walk.route[frames]
        metres = np.linalg.norm(at[:, None] - self.boxes[:, :2], axis=2) + 2
        phases = np.einsum("nk,bwk->nbw", at, self.waves[..., :2]) + self.waves[..., 2] * (floor + 1)
        shadow = SHADOW_DB * np.sqrt(2 / WAVES) * np.cos(phases).sum(axis=2)
        levels = -32 - 33 * np.log10(metres) - SLAB_DB * np.abs(self.boxes[:, 2] - floor) + shadow
        levels += rng.normal(0, FADING_DB, levels.shape) + rng.normal(0, 2, (len(at), 1))
        rssi = np.round(np.repeat(levels, BSSIDS, axis=1) + rng.normal(0, 1, (len(at), BSSIDS * len(self.boxes))))
        scan, ap = np.nonzero((rssi > WEAKEST_DBM) & (rng.random(rssi.shape) > 0.15))
        return pd.DataFrame(
            {"time": frames[scan] / 10, "ap": [f"ap{own}" for own in ap], "rssi": rssi[scan, ap]}
        ), walk.path(0)

    def survey(self, folder: Path, scans: int, role: str, rng: np.random.Generator) -> pd.DataFrame:
        """Walks on each floor in turn, until they have that many `scans`."""
        rows: list[tuple[str, str, int, str]] = []
        while scans > 0:
            floor, stem = len(rows) % self.floors, folder / f"{role}{len(rows)}"
            heard, path = self.walk(floor, rng)
            heard.to_csv(f"{stem}.csv", index=False)
            path.to_csv(f"{stem}-path.csv", index=False)
            rows.append((f"{stem}.csv", f"{stem}-path.csv", floor, role))
            scans -= heard["time"].nunique()
        return pd.DataFrame(rows, columns=["file", "path", "floor", "role"])


def timed(*command: object) -> tuple[float, float]:
    """Seconds, and the most megabytes that the command and its workers hold together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "driftloc", *map(str, command)])
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(own.memory_full_info().pss for own in (process, *process.children())))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.5)
    return time.perf_counter() - start, peak / 1e6


def scans_in(files: Iterable[str]) -> list[Stream]:
    streams = (read_capture(file).streams()[0] for file in files)
    return [own.between(time_ns, time_ns + 1) for own in streams for time_ns in own.times]


@one_thread()
def bulk(model: Model, surveyed: list[Stream], asked: list[Stream]) -> tuple[float, float]:
    """Milliseconds for each scan in memory: of the model, and of scikit-learn's nine neighbours given all at once."""
    levels = np.nan_to_num(ScanSet.joined((own.aps, own.rssi) for own in surveyed + asked).rssi, nan=-100)
    peer = KNeighborsRegressor(9).fit(levels[: len(surveyed)], np.zeros((len(surveyed), 2)))
    calls = lambda: [model.fix(model.observe([own])) for own in asked], lambda: peer.predict(levels[len(surveyed) :])
    ours, theirs = np.min([[timeit(call, number=1) for call in calls] for _ in range(3)], axis=0) * 1e3 / len(asked)
    return ours, theirs


def main() -> None:
    rng = np.random.default_rng(1)
    mall = Mall.of((230, 220), 5, 4000, rng)
    with TemporaryDirectory() as name:
        folder = Path(name)
        survey = mall.survey(folder, 9000, "reference", rng)
        survey.to_csv(folder / "survey.csv", index=False)
        scans = mall.walk(0, rng)[0]
        scans[scans["time"] == 0].to_csv(folder / "scan.csv", index=False)
        fit = timed("fit", folder / "survey.csv", "-o", model := folder / "mall.driftloc")
        first = min(timed("track", model, folder / "scan.csv") for _ in range(3))
        print("fit: {:.0f} s, {:.0f} MB".format(*fit), f"model: {model.stat().st_size / 1e6:.0f} MB", sep="\n")
        print(f"track, from its start to its end after one scan: {first[0]:.2f} s")
        asked = scans_in(mall.survey(folder, 2000, "test", rng)["file"])
        each = bulk(Locator.load(model).model, scans_in(survey["file"]), asked)
        print("a scan in bulk: {:.2f} ms, and {:.2f} ms in scikit-learn".format(*each))


if __name__ == "__main__":
    main()
