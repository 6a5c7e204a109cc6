"""Says which reference takes flatter each other, and so are held out together."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np

from driftloc.captures.packets import split_by
from driftloc.physics.spectra import evenly_sampled
from driftloc.stats.kriging import distances
from driftloc.surveys.area import APART_M
from driftloc.surveys.outline import ROOM_M, blocks_of_space
from driftloc.surveys.survey import IN_ROOM, Label

FEWEST_WALKS, FEWEST_STRETCHES = 4, 6
COVERED_M, STRETCH = 1.0, 3  # Of a walk: the usual distance to any other, and the pieces that stay together.
SCANS_SPARSER = 3  # The factor on both, since a scan repeats readings of those before.
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def with_blocks(labels: Mapping[str, Label], spots: Mapping[str, str]) -> dict[str, Label]:
    """Blocks are stretches of floor for standing points, and whole walks or long parts of them.

    spots: where rooms have no coordinates, a name for where each take stood. Each is a block, at a nominal point.
    """
    in_rooms = {take: own for take, own in labels.items() if IN_ROOM in own.floor}
    standing = {take: own.place for take, own in labels.items() if not own.walk}
    space = {} if in_rooms else blocks_of_space(standing.values())
    keys: dict[str, Hashable] = {take: space.get(place) or (place[0], spots[take]) for take, place in standing.items()}
    keys |= _of_walks(labels)
    numbers = {block: block for block in space.values()} | dict[Hashable, int]()
    first = max(space.values(), default=0) + 1
    labels = {**labels, **_at_nominal_points(in_rooms, spots)}
    return {
        take: replace(own, block=numbers.setdefault(keys[take], first + len(numbers))) for take, own in labels.items()
    }


def _of_walks(labels: Mapping[str, Label]) -> dict[str, Hashable]:
    """A walk that alone covers its ground would leave a hole that no device finds, so it goes in stretches."""
    takes, floors = sorted(labels), sorted({own.floor for own in labels.values()})
    places = np.array([(*labels[take].place[1:], APART_M * floors.index(labels[take].floor)) for take in takes])
    walk, keys = np.array([labels[take].walk for take in takes]), dict[str, Hashable]()
    enough = len(set(walk.tolist())) >= FEWEST_WALKS
    for name, rows in (own for own in split_by(walk) if own[0]):
        sparse = (
            SCANS_SPARSER if all(labels[takes[row]].track is None for row in rows if labels[takes[row]].moving) else 1
        )
        gaps = distances(places[evenly_sampled(rows, 20)], places[walk != name]).min(axis=1, initial=np.inf)
        whole = enough and np.median(gaps) <= sparse * COVERED_M
        length = len(rows) if whole else max(1, min(sparse * STRETCH, len(takes) // FEWEST_STRETCHES))
        keys |= {takes[row]: (name, index // length) for index, row in enumerate(rows)}
    return keys


def _at_nominal_points(labels: Mapping[str, Label], spots: Mapping[str, str]) -> dict[str, Label]:
    """Spread evenly over a disc, in an order that means nothing."""
    ranks: dict[str, dict[str, int]] = defaultdict(dict)
    for take in sorted(labels):
        room = ranks[labels[take].floor]
        room.setdefault(spots[take], len(room))
    placed = {}
    for take, label in labels.items():
        rank, count = ranks[label.floor][spots[take]], len(ranks[label.floor])
        point = ROOM_M / 2 * np.sqrt((rank + 0.5) / count) * np.exp(1j * GOLDEN_ANGLE * rank)
        placed[take] = replace(label, position=(float(point.real), float(point.imag)))
    return placed
