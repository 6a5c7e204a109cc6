"""Rooms as polygons, and the doors between them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from driftloc.arrays import Bools, Floats, Ints
from driftloc.errors import DriftlocError
from driftloc.schema import stored
from driftloc.surveys.cells import decimal_marks, floor_key, read_number, surveyed_floor
from driftloc.surveys.paths import Waypoints
from driftloc.surveys.plans import DOOR, ROOMS, Plan, beside, read_plans
from driftloc.surveys.sheets import Table, naming_table, read_rows, refuse, table_name

DOOR_M = 0.6  # From a door's middle, within which one passes the wall.
WALL_M = 0.15  # A place this near a room, and in no other, is in it.
CROSSING_STEP_M = 0.1


@stored("name", "floor", "corners")
@dataclass(frozen=True)
class Room:
    """corners: metres [n, 2], in order round it."""

    name: str
    floor: str
    corners: Floats


@stored("rooms", "doors", "plans")
@dataclass(frozen=True)
class Walls:
    """What is drawn of a site. doors: the floor, x and y of each. plans: by floor."""

    rooms: tuple[Room, ...] = ()
    doors: tuple[tuple[str, float, float], ...] = ()
    plans: dict[str, Plan] = field(default_factory=dict)

    def on(self, floor: str) -> list[Room]:
        return [room for room in self.rooms if room.floor == floor]

    def names_at(self, floor: str, positions: Floats) -> list[str]:
        """The room of each of positions [n, 2], or "". Of two that overlap, the smaller: a closet within a hall."""
        rooms = sorted(self.on(floor), key=lambda room: shapely.Polygon(room.corners).area)
        gaps = [shapely.distance(shapely.Polygon(room.corners), shapely.points(positions)) for room in rooms]
        names = [*(room.name for room in rooms), ""]
        return [names[index] for index in np.argmin([*gaps, np.full(len(positions), WALL_M)], axis=0)]

    def with_crossings(self, walks: Iterable[tuple[str, Waypoints]]) -> Walls:
        """With a door wherever a walk on some floor passes from one room to another."""
        doors = list(self.doors)
        for floor, path in (own for own in walks if self.on(own[0])):
            line = shapely.segmentize(shapely.LineString(path.positions), CROSSING_STEP_M)
            along = shapely.get_coordinates(line)
            names = np.array(self.names_at(floor, along))
            doors += [(floor, x, y) for x, y in along[1:][names[1:] != names[:-1]].tolist()]
        return replace(self, doors=tuple(doors))

    def passable(self, floor: str, cells: Floats, names: NDArray[np.str_], pairs: Ints, spacing: float) -> Bools:
        """Of pairs [L, 2] of neighbouring cells [C, 2] in those rooms. A room with no known door is open all round."""
        room = names[pairs]
        crossing = room[:, 0] != room[:, 1]
        doors = shapely.multipoints(np.reshape([own[1:] for own in self.doors if own[0] == floor], (-1, 2)))
        at_door = crossing & shapely.dwithin(shapely.linestrings(cells[pairs]), doors, max(DOOR_M, spacing))
        return ~crossing | at_door | ~np.isin(room, room[at_door]).all(axis=1)


NO_WALLS = Walls()


def read_drawn(survey: Table, rooms: Table | None, floors: Collection[str]) -> Walls:
    """The plans that lie beside a survey table under its name, and likewise its rooms, unless `rooms` are given."""
    own, plans = beside(Path(survey)) if isinstance(survey, str | Path) else (None, None)
    if rooms is None and own and own.is_file():
        walls = read_walls(own, floors, unsurveyed=any(floors))
    else:
        walls = read_walls(rooms, floors)
    found = read_plans(plans) if plans and plans.is_file() else {}
    return replace(walls, plans={floor: plan for floor, plan in found.items() if plan.extent})


def read_walls(table: Table | None, surveyed: Iterable[str], unsurveyed: bool = False) -> Walls:
    """From a table of each room's corners, given the floors that were `surveyed`, and whether others may be drawn."""
    if table is None:
        return NO_WALLS
    with naming_table(table_name(table)):
        rows = read_rows(table, ROOMS)
        named = [*surveyed, *(row.cells["floor"] for row in rows if unsurveyed and row.cells["floor"])]
        floors = list({floor_key(name): name for name in reversed(named)}.values())[::-1]
        corners: dict[tuple[str, str], list[Any]] = defaultdict(list)
        problems, marks, name, spelling = [], decimal_marks(rows), "", dict[str, str]()
        for row in rows:
            name, typed = row.cells["room"] or name, row.cells["floor"]  # As merged cells leave it.
            try:
                floor = surveyed_floor(typed, floors)
                corner = read_number(row, "x", marks), read_number(row, "y", marks)
                if not name or np.isnan(sum(corner)):
                    raise DriftlocError("room, x or y is empty. Give all three.")
                corners[spelling.setdefault(name.casefold(), name), floor].append(corner)
            except DriftlocError as error:
                problems.append(f"row {row.number}: {error}")
        refuse(problems)
        doors = [(floor, x, y) for (name, floor), own in corners.items() if name.casefold() == DOOR for x, y in own]
        return Walls(tuple(_room(*key, own) for key, own in corners.items() if key[0].casefold() != DOOR), tuple(doors))


def _room(name: str, floor: str, corners: list[Any]) -> Room:
    if len(corners) == 2:
        corners = list(shapely.box(*corners[0], *corners[1]).exterior.coords)[:-1]
    if len(corners) < 3 or not shapely.Polygon(corners).is_valid:
        raise DriftlocError(f"{name!r} has no outline. List its corners in order round it, or two opposite ones.")
    return Room(name, floor, np.array(corners, float))
