"""Where the moving device can be."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.options import option, section
from driftloc.physics.spectra import evenly_sampled
from driftloc.schema import stored
from driftloc.stats.kriging import distances
from driftloc.surveys.survey import IN_ROOM, Place

MOST_TO_SPREAD = 1000
APART_M = 1e6  # Between floors in `Area.apart`: no map or neighbourhood reaches from one to the next.


@section("area")
class AreaParams:
    reach: float = option(2.0, "The widest walkable gap between points, as a multiple of their long steps.", gt=0)
    long_step: float = option(0.9, "The quantile of the steps between neighbouring points that is long.", ge=0, le=1)
    aisle: tuple[float, float] = option(
        (3.0, 5.0), "Rows of points are joined across a wider gap too: up to this many long steps, and metres."
    )
    sparse_reach: float = option(1.5, "At a lonely point, the reach as a multiple of its nearest neighbour's.", ge=0)
    stride: float = option(0.3, "Shorter steps, in metres, are revisits or samples of a walk, and set no reach.", ge=0)
    walk_step: float = option(
        2.0, "Metres. On a floor with walks, a long step is at least this, or a quarter of its width.", ge=0
    )
    gap: tuple[float, float] = option(
        (1.5, 0.75),
        "A cell further from any point than these metres, and this share of their spacing, may be in a wall.",
    )
    gap_nats: float = option(
        3.0, "The most that counts against such a cell. It grows with the square of the metres beyond.", ge=0
    )
    cells_per_reach: int = option(10, "Cells along one reach.", ge=1)
    most_cells: int = option(8000, "Beside the reference points. A larger site gets larger cells.", ge=1)
    finest: float = option(0.01, "The smallest cell, in metres.", gt=0)


@stored(
    *("cells", "points", "spacing", "reach", "neighbours", "support"),
    *("floors", "floor_of", "rooms", "room_of", "outlines", "prior_of"),
)
@dataclass(frozen=True)
class Area:
    """The surveyed part of a site, cut into cells.

    cells: metres [C, 2]. The first `points` of them are the distinct reference points.
    spacing: the usual distance between neighbouring cells, in metres.
    reach: the widest gap between reference points that counts as walkable, in metres.
    neighbours: pairs of neighbouring cells [L, 2], each pair once.
    support: by link, the ascending indices of the cells that its reference points speak for.
    floors: their names, or "" alone. floor_of: each cell's index into them [C], or [1] if all have the same.
    rooms: their names. Two floors may each have one of a name. room_of: each cell's index into them, or -1.
    outlines: of the rooms that were drawn, their corners in metres [n, 2], by their index as text.
    prior_of: the nats of each cell before anything is heard [C], or [1] if all have the same.
    """

    cells: Floats
    points: int
    spacing: float
    reach: float
    neighbours: Ints
    support: dict[str, Ints]
    floors: tuple[str, ...] = ("",)
    floor_of: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    rooms: tuple[str, ...] = ()
    room_of: Ints = field(default_factory=lambda: np.full(1, -1))
    outlines: dict[str, Floats] = field(default_factory=dict)
    prior_of: Floats = field(default_factory=lambda: np.zeros(1))

    @property
    def placed(self) -> bool:
        """False if the survey named rooms alone. Its metres then mean nothing."""
        return IN_ROOM not in self.floors[0]

    @cached_property
    def log_prior(self) -> Floats:
        """Nats [C]."""
        return np.broadcast_to(self.prior_of, len(self.cells))

    @cached_property
    def floor_names(self) -> list[str]:
        """Each of `floors` as the survey named it."""
        return [name.partition(IN_ROOM)[0] for name in self.floors]

    @cached_property
    def room(self) -> Ints:
        """Each cell's index into `rooms` [C], or -1."""
        return np.broadcast_to(self.room_of, len(self.cells))

    def room_name(self, index: int) -> str | None:
        return self.rooms[index] if index >= 0 else None

    def room_chances(self, posteriors: Floats, cells: Ints) -> Floats:
        """[n, rooms + 1] from posteriors [n, c] over `cells`. The last is that of being in none."""
        rooms = self.room[cells] % (len(self.rooms) + 1)
        return np.array([np.bincount(rooms, own, len(self.rooms) + 1) for own in posteriors])

    def likeliest_rooms(self, posteriors: Floats, cells: Ints, floors: Ints) -> tuple[Ints, Floats]:
        """For each of posteriors [n, c] over `cells`, the room on its one of `floors` [n], and its probability."""
        if not self.rooms:
            return np.full(len(floors), -1), np.ones(len(floors))
        chances = self.room_chances(posteriors * (self.floor[cells] == floors[:, None]), cells)
        return (chances.argmax(axis=1) + 1) % chances.shape[1] - 1, chances.max(axis=1)

    def room_at(self, place: Place) -> str | None:
        return self.room_name(self.room[self.nearest_cell(place)[0]]) if self.rooms else None

    def cell_in(self, floor: str, room: str) -> int | None:
        """Any one."""
        found = (
            cell
            for cell, (on, index) in enumerate(zip(self.floor.tolist(), self.room.tolist(), strict=True))
            if self.floor_names[on] == floor and (self.room_name(index) or "").casefold() == room.casefold()
        )
        return next(found, None)

    @cached_property
    def floor(self) -> Ints:
        """Each cell's index into `floors` [C]."""
        return np.broadcast_to(self.floor_of, len(self.cells))

    def apart(self, places: list[Place]) -> Floats:
        """Metres [n, 3]: x, y, and a height that sets the floors too far apart to say anything of each other."""
        return np.array([(x, y, APART_M * self.floors.index(floor)) for floor, x, y in places])

    def support_of(self, link: str) -> Ints:
        """A link that the survey lacks may be heard anywhere."""
        return self.support[link] if link in self.support else np.arange(len(self.cells))

    def cells_of(self, link: str) -> Floats:
        """Metres [c, 3], as `apart` gives them."""
        return self.cells_apart[self.support_of(link)]

    def nearest_cell(self, place: Place) -> tuple[int, float]:
        """Its index and its distance in metres, on the floor of `place`."""
        gaps = distances(self.apart([place]), self.cells_apart)[0]
        return int(gaps.argmin()), float(gaps.min())

    def spread_evenly(self, points: Ints, count: int) -> Ints:
        """That many of the reference `points`, such that the rest are near one. The most useful comes first."""
        points = evenly_sampled(points, MOST_TO_SPREAD)
        gaps = np.minimum(distances(self.cells_apart[points], self.cells_apart[points]), 2 * np.ptp(self.cells))
        nearest, chosen = np.full(len(points), np.inf), []
        for _ in range(min(count, len(points))):
            chosen.append(int((np.minimum(nearest, gaps) ** 2).sum(axis=1).argmin()))
            nearest = np.minimum(nearest, gaps[chosen[-1]])
        return points[chosen]

    def nearest_points(self) -> Ints:
        """The reference point that is nearest to each cell [C], on its floor."""
        pieces = np.array_split(self.cells_apart, 1 + len(self.cells) * self.points // 10**6)
        return np.concatenate([distances(own, self.cells_apart[: self.points]).argmin(axis=1) for own in pieces])

    @cached_property
    def cells_apart(self) -> Floats:
        """Metres [C, 3], as `apart` gives them."""
        return np.column_stack([self.cells, APART_M * self.floor])

    def point_numbers(self) -> dict[Place, int]:
        """The cell of each reference point, by its place."""
        points = self.cells[: self.points].tolist()
        return {(self.floors[self.floor[cell]], x, y): cell for cell, (x, y) in enumerate(points)}
