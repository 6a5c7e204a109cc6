"""Simulated walks: a floor, a flat and a rail, written as a user would survey them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftloc.arrays import Floats, Ints
from driftloc.surveys.simulator.channel import CEILING_M, random_building
from driftloc.surveys.simulator.day import Day, Recording
from driftloc.surveys.simulator.site import AP_HEIGHT_M, TRANSMIT_DBM, place_access_points

TAG = "02:00:00:00:aa:01"
SPEED_M_S, PACE, SWAY_M = 0.8, 0.15, 0.15
CLOCKS_S = (1000.0, 1190.0, 880.5, 5000.0)
ROOMS = (("kitchen", "hall", "living", "study"), ("bath", "landing", "bed", "child"))
FROM_WALL_M = 0.5  # Furniture lines the walls.


@dataclass(frozen=True)
class Walk:
    """route: where the walker truly is at each frame [n, 2]. marks: the frames at which a waypoint is noted."""

    route: Floats
    marks: Ints
    rate: float

    @classmethod
    def through(cls, corners: Floats, rate: float, rng: np.random.Generator, mark_m: float = 5.0) -> Walk:
        """By a person, whose pace and line wander between marks at each corner and every `mark_m` metres."""
        legs = [
            np.linspace(*leg, int(np.ceil(np.linalg.norm(leg[1] - leg[0]) / mark_m)) + 1) for leg in pairwise(corners)
        ]
        stops, parts = np.vstack([corners[:1], *(leg[1:] for leg in legs)]), []
        for start, end in pairwise(stops):
            metres = float(np.linalg.norm(end - start))
            share = np.arange(0, 1, SPEED_M_S * np.exp(rng.normal(0, PACE)) / rate / metres)[:, None]
            waves = np.sin(np.pi * share * [1, 2]) / [1, 2] @ rng.normal(0, SWAY_M * min(1, metres / mark_m), (2, 2))
            parts.append(start + share * (end - start) + waves)
        return cls(np.vstack([*parts, stops[-1:]]), np.cumsum([0, *map(len, parts)]), rate)

    def path(self, start_s: float) -> pd.DataFrame:
        x, y = self.route[self.marks].T
        return pd.DataFrame({"time": start_s + self.marks / self.rate, "x": x, "y": y})


@dataclass(frozen=True)
class Building:
    """Its fixed radios are receivers of a tag, each with a clock of its own, or else access points."""

    day: Day
    folder: Path
    fixed: bool

    @classmethod
    def of(
        cls, size: Floats, floors: int, room_m: float, folder: Path, fixed: bool, rng: np.random.Generator
    ) -> Building:
        building, each = random_building(size[0], size[1], rng, floors, room_m), 4 // floors
        radios = np.vstack([place_access_points(each, building.size, rng) for _ in range(floors)])
        radios[:, 2] = AP_HEIGHT_M + CEILING_M * (np.arange(4) // each)
        return cls(Day(building, radios, np.full(4, TRANSMIT_DBM), np.zeros(4), np.ones(4, bool)), folder, fixed)

    def write(self, name: str, recording: Recording, device: str = TAG) -> dict[str, Path]:
        """The files, by receiver."""
        if not self.fixed:
            contents = {"": recording.pcap(CLOCKS_S[0])}
        else:
            starts = zip(recording.heard, CLOCKS_S, strict=False)
            contents = {f"rx{radio[-1]}": recording.pcap_at(radio, device, start) for radio, start in starts}
        for receiver, content in contents.items():
            (self.folder / f"{name}{receiver}.pcap").write_bytes(content)
        return {receiver: self.folder / f"{name}{receiver}.pcap" for receiver in contents}

    def rows(self, name: str, recording: Recording, role: str = "reference", **place: Any) -> list[dict[str, Any]]:
        return [
            {"file": str(file), "receiver": own, "role": role, **place}
            for own, file in self.write(name, recording).items()
        ]

    def walked(
        self, name: str, walk: Walk, rng: np.random.Generator, role: str = "reference", floor: int | None = None
    ) -> list[dict[str, Any]]:
        walk.path(CLOCKS_S[0]).to_csv(path := self.folder / f"{name}.csv", index=False)
        recording = self.day.walk(walk.route, rng, floor or 0, walk.rate)
        return self.rows(name, recording, role, path=str(path), floor=floor)

    def stood(
        self, name: str, spots: Floats, packets: int, rng: np.random.Generator, role: str = "reference"
    ) -> list[dict[str, Any]]:
        recordings = ((f"{name}{at}", self.day.listen(spot, packets, rng), spot) for at, spot in enumerate(spots))
        return [row for own, heard, (x, y) in recordings for row in self.rows(own, heard, role, x=x, y=y)]

    def louder(self, decibels: float) -> Building:
        return replace(self, day=replace(self.day, transmit_dbm=self.day.transmit_dbm + decibels))


def lanes(low: Floats, high: Floats, count: int) -> Floats:
    """The corners [2 count, 2] of a walk up and down a rectangle."""
    ends = np.array([low[0], high[0]])
    return np.array([(x, y) for at, y in enumerate(np.linspace(low[1], high[1], count)) for x in ends[:: (-1) ** at]])


class Flat:
    """Two floors of four rooms. Each wall has a door in its middle, and stairs join the hall to the landing."""

    RING = (0, 1, 3, 2)

    def __init__(self, folder: Path, rng: np.random.Generator, rate: float) -> None:
        self.site, self.rate = Building.of(np.array([10.0, 8.0]), 2, 4.5, folder, True, rng), rate
        xs, ys = (walls.position for walls in self.site.day.building.walls[:2])
        self.boxes = np.array([((xs[i], ys[j]), (xs[i + 1], ys[j + 1])) for j in (0, 1) for i in (0, 1)])

    def door(self, first: int, second: int) -> Floats:
        """The middle of the wall between two neighbouring rooms."""
        return (np.maximum(*self.boxes[[first, second], 0]) + np.minimum(*self.boxes[[first, second], 1])) / 2

    def rooms(self) -> pd.DataFrame:
        corners = [(ROOMS[floor][at], floor, *own) for floor in (0, 1) for at in range(4) for own in self.boxes[at]]
        doors = [("door", floor, *self.door(*pair)) for floor in (0, 1) for pair in pairwise((*self.RING, 0))]
        return pd.DataFrame(corners + doors, columns=["room", "floor", "x", "y"])

    def survey(self, rng: np.random.Generator) -> pd.DataFrame:
        """A walk up and down each room."""
        rows = []
        for floor, at in np.ndindex(2, 4):
            walk = Walk.through(
                lanes(self.boxes[at, 0] + FROM_WALL_M, self.boxes[at, 1] - FROM_WALL_M, 5), self.rate, rng
            )
            rows += [
                row | {"room": ROOMS[floor][at]} for row in self.site.walked(f"{floor}-{at}", walk, rng, floor=floor)
            ]
        return pd.DataFrame(rows)

    def room_at(self, route: Floats, floors: Ints) -> Sequence[str]:
        return np.array(ROOMS)[floors, (route > self.boxes[0, 1]) @ [1, 2]].tolist()

    def life(self, stays: int, stay_s: float, rng: np.random.Generator) -> Iterator[tuple[Floats, Ints]]:
        """For each stay of someone who walks on to another room and rests there: metres [frames, 2] and floors."""
        floor, room, at = 0, 0, self.boxes[0].mean(axis=0)
        for _ in range(stays):
            approach: Floats = np.zeros((0, 2))
            left = floor
            if room == 1 and rng.random() < 0.7:
                stairs = self.boxes[1].mean(axis=0)
                approach, floor, corners = (
                    Walk.through(np.array([at, stairs]), self.rate, rng).route,
                    1 - floor,
                    [stairs],
                )
            else:
                before, room = room, self.RING[(self.RING.index(room) + rng.choice([-1, 1])) % 4]
                corners = [at, self.door(before, room)]
            at = rng.uniform(self.boxes[room, 0] + FROM_WALL_M, self.boxes[room, 1] - FROM_WALL_M)
            onward = Walk.through(np.array([*corners, at]), self.rate, rng).route
            route = np.vstack([approach, onward, np.tile(at, (round(stay_s * self.rate), 1))])
            yield route, np.where(np.arange(len(route)) < len(approach), left, floor)


def arc(centre: Floats, radius: float, speed: float, rate: float, rest_s: float = 2.0) -> Walk:
    """A robot that stands, and then drives half a circle. Motion capture notes every frame."""
    angles = np.append(np.zeros(round(rest_s * rate)), np.arange(0, np.pi, speed / rate / radius))
    return Walk(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]), np.arange(len(angles)), rate)
