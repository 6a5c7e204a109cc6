"""A whole simulated survey: a reference grid taken on one day, and test captures on later days."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from driftloc.arrays import Floats
from driftloc.errors import DriftlocError
from driftloc.options import option, section
from driftloc.surveys.simulator.channel import CEILING_M, Building, aged, random_building
from driftloc.surveys.simulator.day import Day, Recording

FIRST_DAY = datetime(2025, 3, 3, 9, tzinfo=UTC)
AP_HEIGHT_M = 2.4
TRANSMIT_DBM = 15.0


@section("simulator")
class SimulatorParams:
    """The simulated site."""

    seed: int = option(0, "Seed of the building and of everything that happens in it.", ge=0)
    access_points: int = option(3, "Access points on each floor. A capture hears at most four.", ge=1, le=255)
    floors: int = option(1, "Floors, each with the same grid.", ge=1)
    columns: int = option(10, "Reference points along x.", ge=2)
    rows: int = option(6, "Reference points along y.", ge=1)
    spacing: float = option(2.0, "Metres between reference points.", gt=0)
    packets: int = option(300, "Packets from each AP in a reference capture.", ge=1)
    test_packets: int = option(100, "Packets from each AP in a test capture.", ge=1)
    test_points: int = option(20, "Test captures a day: half back on reference points, half between them.", ge=1)
    days: tuple[PositiveInt, ...] = option((1, 7, 21, 60), "Days after the survey on which test captures are taken.")
    acks: float = option(
        0.0, "The share of the survey's frames that are block acks. With any, the rest are beacons.", ge=0, le=1
    )
    change_day: int = option(1, "The day from which the next four options hold. They number the APs from 1.", ge=1)
    power_db: dict[PositiveInt, float] = option({}, "Changes of transmit power, which move the noise floor too.")
    moved: tuple[PositiveInt, ...] = option((), "APs that move to the opposite side of their floor.")
    gone: tuple[PositiveInt, ...] = option((), "APs that vanish.")
    new: tuple[PositiveInt, ...] = option((), "APs that appear, and were absent before.")


TINY = SimulatorParams(columns=4, rows=3, spacing=3.0, packets=120, test_packets=80, test_points=4, days=(1, 7))


@dataclass(frozen=True)
class SimulatedCapture(Recording):
    """With its row of the survey. floor: counted from 0."""

    point: str
    x: float
    y: float
    floor: int
    role: str
    day: int

    @property
    def session(self) -> str:
        return f"day{self.day:02d}"


def place_access_points(count: int, size: Floats, rng: np.random.Generator) -> Floats:
    """Positions [count, 3], each the candidate farthest from those before it, as an installer spreads them."""
    candidates = rng.uniform(0.1, 0.9, (20 * count, 2)) * size[:2]
    chosen = candidates[:1]
    while len(chosen) < count:
        gap = np.linalg.norm(candidates[:, None] - chosen, axis=-1).min(1)
        chosen = np.vstack([chosen, candidates[gap.argmax()]])
    return np.column_stack([chosen, np.full(count, AP_HEIGHT_M)])


def first_day(params: SimulatorParams, rng: np.random.Generator) -> Day:
    """The site on the day of its survey."""
    building = random_building(params.columns * params.spacing, params.rows * params.spacing, rng, params.floors)
    floors = [place_access_points(params.access_points, building.size, rng) for _ in range(params.floors)]
    positions = np.vstack([np.add(own, [0, 0, CEILING_M * floor]) for floor, own in enumerate(floors)])
    numbers = set(range(1, len(positions) + 1))
    if {*params.power_db, *params.moved, *params.gone, *params.new} - numbers or len(numbers) > 255:
        raise DriftlocError(f"The simulator numbers its APs from 1 to {len(numbers)}, at most 255. Name only those.")
    if numbers <= set(params.gone) or numbers <= set(params.new):
        raise DriftlocError("The simulator needs an AP on every day. Take one out of its `gone` or `new`.")
    return _day(params, 0, building, positions, rng)


def _day(params: SimulatorParams, number: int, building: Building, positions: Floats, rng: np.random.Generator) -> Day:
    """`positions` are the APs' on the first day."""
    aps = np.arange(len(positions)) + 1
    # Temperature moves each radio's output power and the slope of its filters from day to day.
    transmit_dbm, tilt_db = rng.normal(TRANSMIT_DBM, 0.7, len(aps)), rng.normal(0, 0.5, len(aps))
    acks = (params.acks if number == 0 else 0.0) if params.acks else None
    day = Day(building, positions, transmit_dbm, tilt_db, ~np.isin(aps, params.new), acks)
    if number < params.change_day:
        return day
    opposite = np.column_stack([building.size[:2] - positions[:, :2], positions[:, 2]])
    return replace(
        day,
        positions=np.where(np.isin(aps, params.moved)[:, None], opposite, positions),
        transmit_dbm=transmit_dbm + [params.power_db.get(ap, 0) for ap in aps.tolist()],
        present=~np.isin(aps, params.gone),
    )


def simulate(params: SimulatorParams) -> Iterator[SimulatedCapture]:
    """The captures, oldest first. The reference does not depend on the test options, nor a day on later ones."""
    rng = np.random.default_rng(params.seed)
    first = first_day(params, rng)
    grid = (np.array(list(np.ndindex(params.columns, params.rows))) + 0.5) * params.spacing
    marks = [(spot, floor) for floor in range(params.floors) for spot in grid]

    def capture(day: Day, number: int, point: str, spot: Floats, floor: int) -> SimulatedCapture:
        role, packets = ("test", params.test_packets) if number else ("reference", params.packets)
        x, y = np.round(spot, 3).tolist()
        heard = day.listen(np.array([x, y]), packets, rng, floor)
        return SimulatedCapture(heard.heard, heard.frame_control, point, x, y, floor, role, number)

    day, previous = first, 0
    for index, mark in enumerate(marks):
        yield capture(day, 0, f"P{index + 1}", *mark)
    for number in sorted(set(params.days)):
        day, previous = _day(params, number, aged(day.building, number - previous, rng), first.positions, rng), number
        revisited = rng.permutation(len(marks))[: params.test_points // 2]
        between = rng.uniform(grid[0], grid[-1], (params.test_points - len(revisited), 2))
        spots = {f"P{index + 1}": marks[index] for index in revisited}
        spots |= {f"T{number}-{index + 1}": (spot, index % params.floors) for index, spot in enumerate(between)}
        for point, mark in spots.items():
            yield capture(day, number, point, *mark)


def write_site(params: SimulatorParams, folder: Path) -> Path:
    """Writes the pcaps and survey.csv under `folder`, and returns the table's path."""
    rows = []
    for index, capture in enumerate(simulate(params)):
        date = FIRST_DAY + timedelta(days=capture.day)
        file = f"{capture.session}/{capture.role}_{capture.point}.pcap"
        (folder / capture.session).mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(capture.pcap(date.timestamp() + 60 * index))
        rows.append(
            (file, capture.x, capture.y, capture.role, capture.session, capture.point, date.date(), capture.floor)
        )
    table = folder / "survey.csv"
    columns = ["file", "x", "y", "role", "session", "point", "date", "floor"]
    pd.DataFrame(rows, columns=columns).drop(columns=["floor"] * (params.floors == 1)).to_csv(
        table, index=False, lineterminator="\n"
    )
    return table
