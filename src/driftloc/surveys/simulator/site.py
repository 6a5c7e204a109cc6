"""A whole simulated survey: a reference grid taken on one day, and test captures on later days."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from driftloc.arrays import Complexes, Floats
from driftloc.options import option, section
from driftloc.surveys.simulator.channel import Building, aged, channel_states, random_building
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.surveys.simulator.radio import receive

FIRST_DAY = datetime(2025, 3, 3, 9, tzinfo=UTC)
PACKETS_PER_SECOND = 10  # From each AP.
PACKETS_PER_STATE = 100
AP_HEIGHT_M, RECEIVER_HEIGHT_M = 2.4, 1.0
TRANSMIT_DBM = 15.0
SENSITIVITY_DBM = -82.0
MAX_HEARD = 4  # Nexmon filters on at most four addresses.
PLACEMENT_M = 0.005  # How well a tripod goes back on a floor mark.


@section("simulator")
class SimulatorParams:
    """The simulated site."""

    seed: int = option(0, "Seed of the building and of everything that happens in it.", ge=0)
    access_points: int = option(3, "Access points on the floor. A capture hears at most four.", ge=1, le=255)
    columns: int = option(10, "Reference points along x.", ge=2)
    rows: int = option(6, "Reference points along y.", ge=1)
    spacing: float = option(2.0, "Metres between reference points.", gt=0)
    packets: int = option(300, "Packets from each AP in a reference capture.", ge=1)
    test_packets: int = option(100, "Packets from each AP in a test capture.", ge=1)
    test_points: int = option(20, "Test captures a day: half back on reference points, half between them.", ge=1)
    days: tuple[PositiveInt, ...] = option((1, 7, 21, 60), "Days after the survey on which test captures are taken.")


TINY = SimulatorParams(columns=4, rows=3, spacing=3.0, packets=120, test_packets=80, test_points=4, days=(1, 7))


@dataclass(frozen=True)
class Day:
    """The site on one day. positions: [APs, 3] metres. transmit_dbm, tilt_db: [APs]."""

    building: Building
    positions: Floats
    transmit_dbm: Floats
    tilt_db: Floats


@dataclass(frozen=True)
class SimulatedCapture:
    """A row of the survey, and for each AP heard its codes [packets, 64] and RSSI [packets] by address."""

    point: str
    x: float
    y: float
    role: str
    day: int
    heard: dict[str, tuple[Complexes, Floats]]

    @property
    def session(self) -> str:
        return f"day{self.day:02d}"

    def pcap(self, start_s: float = 0.0) -> bytes:
        """The capture as a file, with the APs' packets interleaved."""
        codes, rssi = (np.stack(arrays, axis=1) for arrays in zip(*self.heard.values(), strict=True))
        time_s = start_s + np.arange(rssi.size) / (PACKETS_PER_SECOND * len(self.heard))
        return pcap_bytes(codes.reshape(-1, 64), list(self.heard) * len(codes), rssi.ravel(), time_s)


def place_access_points(count: int, size: Floats, rng: np.random.Generator) -> Floats:
    """Positions [count, 3], each the candidate farthest from those before it, as an installer spreads them."""
    candidates = rng.uniform(0.1, 0.9, (20 * count, 2)) * size[:2]
    chosen = candidates[:1]
    while len(chosen) < count:
        gap = np.linalg.norm(candidates[:, None] - chosen, axis=-1).min(1)
        chosen = np.vstack([chosen, candidates[gap.argmax()]])
    return np.column_stack([chosen, np.full(count, AP_HEIGHT_M)])


def listen(day: Day, spot: Floats, packets: int, rng: np.random.Generator) -> dict[str, tuple[Complexes, Floats]]:
    """What a receiver set down at `spot` [2] hears. The nearest AP is always among it."""
    receiver = np.append(spot + rng.normal(0, PLACEMENT_M, 2), RECEIVER_HEIGHT_M)
    heard: dict[str, tuple[Complexes, Floats]] = {}
    for ap in np.argsort(-day.building.spread(day.positions, receiver), kind="stable")[:MAX_HEARD]:
        state = np.cumsum(rng.random(packets) < 1 / PACKETS_PER_STATE)
        channel = channel_states(day.building, day.positions[ap], receiver, state[-1] + 1, rng)[state]
        codes, rssi = receive(channel, day.transmit_dbm[ap], rng, day.tilt_db[ap])
        if not heard or rssi.mean() > SENSITIVITY_DBM:
            heard[f"02:00:00:00:00:{ap + 1:02x}"] = codes, rssi
    return dict(sorted(heard.items()))


def simulate(params: SimulatorParams) -> Iterator[SimulatedCapture]:
    """The captures, oldest first. The reference does not depend on the test options, nor a day on later ones."""
    rng = np.random.default_rng(params.seed)
    building = random_building(params.columns * params.spacing, params.rows * params.spacing, rng)
    positions = place_access_points(params.access_points, building.size, rng)
    grid = (np.array(list(np.ndindex(params.columns, params.rows))) + 0.5) * params.spacing

    def today(building: Building) -> Day:
        # Temperature moves each radio's output power and the slope of its filters from day to day.
        transmit_dbm = rng.normal(TRANSMIT_DBM, 0.7, len(positions))
        return Day(building, positions, transmit_dbm, rng.normal(0, 0.5, len(positions)))

    def capture(day: Day, number: int, role: str, point: str, spot: Floats, packets: int) -> SimulatedCapture:
        x, y = np.round(spot, 3).tolist()
        return SimulatedCapture(point, x, y, role, number, listen(day, np.array([x, y]), packets, rng))

    day, previous = today(building), 0
    for index, spot in enumerate(grid):
        yield capture(day, 0, "reference", f"P{index + 1}", spot, params.packets)
    for number in sorted(set(params.days)):
        day, previous = today(aged(day.building, number - previous, rng)), number
        revisited = rng.permutation(len(grid))[: params.test_points // 2]
        between = rng.uniform(grid[0], grid[-1], (params.test_points - len(revisited), 2))
        spots = {f"P{index + 1}": grid[index] for index in revisited}
        spots |= {f"T{number}-{index + 1}": spot for index, spot in enumerate(between)}
        for point, spot in spots.items():
            yield capture(day, number, "test", point, spot, params.test_packets)


def write_site(params: SimulatorParams, folder: Path) -> Path:
    """Writes the pcaps and survey.csv under `folder`, and returns the table's path."""
    rows = []
    for index, capture in enumerate(simulate(params)):
        date = FIRST_DAY + timedelta(days=capture.day)
        file = f"{capture.session}/{capture.role}_{capture.point}.pcap"
        (folder / capture.session).mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(capture.pcap(date.timestamp() + 60 * index))
        rows.append((file, capture.x, capture.y, capture.role, capture.session, capture.point, date.date()))
    table = folder / "survey.csv"
    columns = ["file", "x", "y", "role", "session", "point", "date"]
    pd.DataFrame(rows, columns=columns).to_csv(table, index=False, lineterminator="\n")
    return table
