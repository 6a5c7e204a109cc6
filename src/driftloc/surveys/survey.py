"""The one container of takes and their labels, in memory or read on demand."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.captures.stream import SCANS

Position = tuple[float, float]
Place = tuple[str, float, float]
"""A floor's name, x and y."""
Unit = Literal["place", "take", "session"]
MAP_GRAIN_M = 1.0  # Over which a map changes by as much as fading moves it.
IN_ROOM = "\x1f"
"""A survey without coordinates sets its rooms apart as floors are. This joins a floor's name to a room's."""


@dataclass(frozen=True)
class Label:
    """Where a take was recorded, in metres, or None if nobody may know; and its session, from 0, oldest first.

    floor: its name, or "" where the site has none.
    block: from 1, the stretch of floor that validation holds out whole. With 0, its place is one of its own.
    room: its name, or "". walk: the id of the walk that it is, or is a piece of. moving: whether the device was.
    doubt: metres by which the position may be off. track: of a piece of a walk [moments, 5]: the seconds from its
        start, x, y, the metres walked, and the doubt.
    """

    position: Position | None
    session: int = 0
    floor: str = ""
    block: int = 0
    room: str = ""
    walk: str = ""
    moving: bool = False
    doubt: float = 0.0
    track: Floats | None = field(default=None, repr=False, compare=False)

    @property
    def place(self) -> Place:
        assert self.position is not None, "only reference takes have one"
        return self.floor, *self.position

    @property
    def trust(self) -> float:
        """How much it counts in a map, from 0 to 1."""
        return 1 / (1 + (self.doubt / MAP_GRAIN_M) ** 2)


class OnDemand[T](Mapping[str, T]):
    """Values that `load` makes from their key whenever they are asked for, so that memory holds one at a time."""

    def __init__(self, keys: Iterable[str], load: Callable[[str], T]) -> None:
        self._keys, self._load = dict.fromkeys(keys), load

    def __getitem__(self, key: str) -> T:
        if key not in self._keys:
            raise KeyError(key)
        return self._load(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class Survey[T](Mapping[str, dict[str, T]]):
    """Maps each take's id to what it holds of each link: a stream at first, and bursts after the steps.

    labels: by take. links: the same values by link, and then by take.
    It keeps the takes that have both a label and a link. Their order is that of sessions and then of ids, whatever
    order they were given in.
    """

    def __init__(self, labels: Mapping[str, Label], links: Mapping[str, Mapping[str, T]]) -> None:
        def order(take: str) -> tuple[int, str]:
            return labels[take].session, take

        self.links: dict[str, Mapping[str, T]] = {}
        self._heard: dict[str, list[str]] = {}
        for link in sorted(links):
            if takes := sorted(filter(labels.__contains__, links[link]), key=order):
                self.links[link] = OnDemand(takes, links[link].__getitem__)
            for take in takes:
                self._heard.setdefault(take, []).append(link)
        self.labels = {take: labels[take] for take in sorted(self._heard, key=order)}

    @classmethod
    def of_takes(cls, labels: Mapping[str, Label], takes: Mapping[str, Mapping[str, T]]) -> Survey[T]:
        links: dict[str, dict[str, T]] = {}
        for take, heard in takes.items():
            for link, data in heard.items():
                links.setdefault(link, {})[take] = data
        return cls(labels, links)

    def __getitem__(self, take: str) -> dict[str, T]:
        return {link: self.links[link][take] for link in self._heard[take]}

    def __contains__(self, take: object) -> bool:
        return take in self.labels

    def __iter__(self) -> Iterator[str]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def position(self, take: str) -> Position:
        return self.place(take)[1:]

    def place(self, take: str) -> Place:
        return self.labels[take].place

    def block(self, take: str) -> tuple[int | str | float, ...]:
        """What the takes that validation holds out together have in common."""
        return (block,) if (block := self.labels[take].block) else (0, *self.place(take))

    @cached_property
    def places(self) -> list[Place]:
        """The distinct ones, ascending."""
        return sorted(set(map(self.place, self)))

    @cached_property
    def points(self) -> Floats:
        """The position of each of `places`, in metres [points, 2]."""
        return np.array([place[1:] for place in self.places])

    def by_point(self, link: str | None = None) -> list[str]:
        """The takes, or those of one link, in the order of `points`."""
        return sorted(self if link is None else self.links[link], key=self.place)

    def largest_first(self) -> list[str]:
        """The links by their number of takes, so that the longest job starts first."""
        return sorted(self.links, key=lambda link: -len(self.links[link]))

    @property
    def revisits_points(self) -> bool:
        """Whether some point was surveyed in more than one session."""
        return len({(self.place(take), own.session) for take, own in self.labels.items()}) > len(self.places)

    def sessions(self) -> dict[int, Survey[T]]:
        """By number, oldest first."""
        takes: dict[int, list[str]] = {}
        for take, label in self.labels.items():
            takes.setdefault(label.session, []).append(take)
        return {session: self.select(own) for session, own in takes.items()}

    def select(self, takes: Iterable[str] | None = None, links: Iterable[str] | None = None) -> Survey[T]:
        labels = self.labels if takes is None else {take: self.labels[take] for take in takes if take in self}
        return Survey(labels, self.links if links is None else {link: self.links[link] for link in links})

    def with_csi(self) -> Survey[T]:
        """Without the scans."""
        return self.select(links=self.links.keys() - {SCANS}) if SCANS in self.links else self

    def at_rest(self) -> Survey[T]:
        return self.select(take for take, label in self.labels.items() if not label.moving)

    def without(self, takes: Collection[str]) -> Survey[T]:
        return self.select(take for take in self if take not in takes)

    def where(self, test: Callable[[T], bool]) -> Survey[T]:
        """Of each take, the links whose value passes the `test`, held in memory."""
        links = {link: {take: own for take, own in takes.items() if test(own)} for link, takes in self.links.items()}
        return Survey(self.labels, links)

    def map[U](self, change: Callable[[str, str, T], U]) -> Survey[U]:
        """Each value becomes `change(link, take, value)`, whenever it is asked for."""

        def changed(link: str, take: str) -> U:
            return change(link, take, self.links[link][take])

        return Survey(self.labels, {link: OnDemand(own, partial(changed, link)) for link, own in self.links.items()})

    def loaded(self) -> Survey[T]:
        """The same, held in memory."""
        return Survey(self.labels, {link: dict(takes) for link, takes in self.links.items()})

    def folds(self, unit: Unit, count: int, seed: int = 0, groups: Mapping[str, str] | None = None) -> list[set[str]]:
        """The takes of each of at most `count` folds. Those of one `unit` stay together: they flatter each other.

        `groups` names a group for each take, such as its strongest link. Every fold gets its share of each.
        """
        takes = list(self)
        keys = list(map(self._key_of[unit], takes))
        number = {key: number for number, key in enumerate(sorted(set(keys)))}
        units = np.array([number[key] for key in keys])
        fold = _deal(units, count, seed, None if groups is None else [groups[take] for take in takes])
        return [{take for take, own in zip(takes, fold, strict=True) if own == each} for each in np.unique(fold)]

    @property
    def _key_of(self) -> dict[Unit, Callable[[str], Any]]:
        return {"place": self.block, "take": str, "session": lambda take: self.labels[take].session}


def _deal(units: Ints, count: int, seed: int, groups: Sequence[str] | None) -> Ints:
    """The fold of each item, given its unit's number. Units are shuffled, then dealt out in turn within each group."""
    distinct, first, inverse = np.unique(units, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(distinct))
    if groups is not None:
        order = order[np.argsort(np.asarray(groups)[first][order], kind="stable")]
    return (np.argsort(order) % count)[inverse]
