"""Simulated surveys of many shapes and sizes, each with test captures in the area that it outlines."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.reader import decode_capture
from driftloc.captures.stream import Stream
from driftloc.surveys.outline import blocks_of_space
from driftloc.surveys.places import snapped
from driftloc.surveys.simulator.site import SimulatorParams, first_day
from driftloc.surveys.survey import Label, Survey

type Rng = np.random.Generator
SPACING_M = 2.0
JITTER_M = 0.01
CLUSTER_M = 0.25
MOST_TAKES = 150  # Where two visits to each point allow.


@dataclass(frozen=True)
class Drawn:
    """truth: the position of each of the `test` takes, whose labels hold none."""

    reference: Survey[Stream]
    test: Survey[Stream]
    truth: dict[str, tuple[float, float]]


def grid(count: int, rng: Rng) -> Floats:
    """Metres [about count, 2], from (0, 0)."""
    rows = max(2, round((count / 1.5) ** 0.5))
    return SPACING_M * np.array(list(np.ndindex(max(2, count // rows), rows)), float)


def line(count: int, rng: Rng) -> Floats:
    """At most 30 m long, so a line of many points is as dense as a walk."""
    return np.column_stack([np.arange(count) * min(SPACING_M, 30 / count), np.zeros(count)])


def clusters(count: int, rng: Rng) -> Floats:
    """A grid, with two to four points close to each of its own."""
    size = int(rng.integers(2, 5))
    points = np.repeat(grid(count // size, rng), size, axis=0)
    return points + rng.uniform(0, CLUSTER_M, points.shape)


def repeats(count: int, rng: Rng) -> Floats:
    """A grid, each of whose points is visited two to twelve times."""
    visits = int(rng.integers(2, max(2, min(12, MOST_TAKES // count)) + 1))
    points = np.repeat(grid(count, rng), visits, axis=0)
    return points + rng.normal(0, JITTER_M, points.shape)


FAMILIES: dict[str, Callable[[int, Rng], Floats]] = {
    "grids": grid,
    "lines": line,
    "clusters": clusters,
    "jittered_repeats": repeats,
    "no_signal": grid,
}


def draw(family: str, count: int, seed: int, tests: int, packets: int) -> Drawn:
    """A building with one to four APs. With `no_signal`, each capture is recorded at a random place, not its own."""
    rng = np.random.default_rng([seed, count, list(FAMILIES).index(family)])
    points = FAMILIES[family](count, rng) + SPACING_M
    low, high = points.min(axis=0), points.max(axis=0)
    columns, rows = np.ceil(high / SPACING_M + 1).astype(int).tolist()
    day = first_day(SimulatorParams(access_points=1 + seed % 4, columns=columns, rows=rows, spacing=SPACING_M), rng)

    def survey(role: str, spots: Floats, labels: list[Label]) -> Survey[Stream]:
        if family == "no_signal":
            spots = rng.uniform(low, high, spots.shape)
        names = [f"{role}{index:03}" for index in range(len(spots))]
        captures = (decode_capture(day.listen(spot, packets, rng).pcap()) for spot in spots)
        takes = ({own.transmitter: own for own in capture.streams()} for capture in captures)
        return Survey.of_takes(dict(zip(names, labels, strict=True)), dict(zip(names, takes, strict=True)))

    spots = rng.uniform(low, high, (tests, 2))
    test = survey("test", spots, [Label(None)] * tests)
    truth = {take: (x, y) for take, (x, y) in zip(test, spots.tolist(), strict=True)}
    return Drawn(survey("reference", points, placed(points)), test, truth)


def placed(points: Floats) -> list[Label]:
    """The labels that decoding gives to the coordinates [n, 2] of a table."""
    places = [("", x, y) for x, y in snapped(points).tolist()]
    blocks = blocks_of_space(places)
    return [Label(place[1:], block=blocks[place]) for place in places]
