"""The walkable area that a survey's points outline: lines along corridors, triangles across open rooms."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay, KDTree

from driftloc.arrays import Floats, Ints
from driftloc.captures.stream import SCANS
from driftloc.stats.kriging import near_groups, nearest
from driftloc.surveys.area import Area, AreaParams
from driftloc.surveys.rooms import NO_WALLS, Walls
from driftloc.surveys.survey import IN_ROOM, Place, Survey

ROOM_M = 1.0  # The nominal width of a room that has no coordinates.
BLOCK_QUANTILE = 0.9  # Of the cells' distances to the nearest point.


def outline(survey: Survey[Any], params: AreaParams, walls: Walls = NO_WALLS) -> Area:
    """The area of a reference survey, with the cells of each floor, room and link."""
    walked = {label.floor for label in survey.labels.values() if label.moving}
    floors = _floor_areas(survey.places, params, walked)
    named = {survey.place(take): label.room for take, label in survey.labels.items() if label.room}
    floors = {name: _in_rooms(area, name, walls, named) for name, area in floors.items()}
    rooms = [(floor, name) for floor, area in floors.items() for name in area.rooms]
    firsts = np.cumsum([0, *(len(area.rooms) for area in floors.values())])
    room_of = [
        np.where(area.room < 0, -1, area.room + first) for area, first in zip(floors.values(), firsts, strict=False)
    ]
    sizes = [len(area.cells) for area in floors.values()]
    is_point = np.concatenate([np.arange(len(area.cells)) < area.points for area in floors.values()])
    order = np.argsort(~is_point, kind="stable")  # The points of every floor come first.
    numbers = dict(zip(floors, np.split(np.argsort(order), np.cumsum(sizes)[:-1]), strict=True))
    support = {}
    for link, takes in survey.links.items():
        heard = _by_floor(map(survey.place, takes)).items()
        support[link] = np.sort(
            np.concatenate([numbers[name][supported_cells(floors[name], at)] for name, at in heard])
        )
    if SCANS in support:  # Not being heard is evidence too.
        support[SCANS] = np.arange(len(order))
    largest = max(floors.values(), key=lambda area: area.points)
    return Area(
        np.concatenate([area.cells for area in floors.values()])[order],
        int(is_point.sum()),
        largest.spacing,
        largest.reach,
        np.concatenate([numbers[name][area.neighbours] for name, area in floors.items()]),
        support,
        tuple(floors),
        np.repeat(np.arange(len(floors)), sizes)[order],
        tuple(name for _, name in rooms),
        np.concatenate(room_of)[order],
        {str(rooms.index(key)): room.corners for room in walls.rooms if (key := (room.floor, room.name)) in rooms},
        np.concatenate([_log_prior(area, params) for area in floors.values()])[order],
    )


def _log_prior(area: Area, params: AreaParams) -> Floats:
    """Nats [C] of one floor. A sparse survey's triangles span walls, and a regular grid has no cell so far out."""
    points = KDTree(area.cells[: area.points])
    spacing = np.median(points.query(points.data, k=[2])[0])
    beyond = np.maximum(points.query(area.cells)[0] - max(params.gap[0], params.gap[1] * spacing), 0)
    return -np.minimum(beyond**2 / 2, params.gap_nats)


def blocks_of_space(places: Iterable[Place]) -> dict[Place, int]:
    """A number from 1 for each place. With a block held out, its points are as far from the rest as a device may be.

    On a grid each point is a block. Repeats, clusters and samples along a line, which flatter each other, share one.
    """
    blocks: dict[Place, int] = {}
    for floor, area in _floor_areas(sorted(set(places)), AreaParams()).items():
        points, first = area.cells[: area.points], len(blocks) + 1
        radius = np.quantile(KDTree(points).query(area.cells)[0], BLOCK_QUANTILE)
        groups = near_groups(points, float(radius)) + first
        blocks |= {(floor, x, y): group for (x, y), group in zip(points.tolist(), groups.tolist(), strict=True)}
    return blocks


def _floor_areas(places: Iterable[Place], params: AreaParams, walked: Collection[str] = ()) -> dict[str, Area]:
    floors = _by_floor(places)
    each = replace(params, most_cells=max(1, params.most_cells // max(1, len(floors))))
    return {
        name: _one_room(points) if IN_ROOM in name else surveyed_area(points, each, name in walked)
        for name, points in floors.items()
    }


def _one_room(points: Floats) -> Area:
    """Of a survey without coordinates: only its takes' nominal points, each a neighbour of the first."""
    others = np.arange(1, len(points))
    return Area(points, len(points), ROOM_M / 10, 4 * ROOM_M, np.column_stack([0 * others, others]), {})


def _in_rooms(area: Area, floor: str, walls: Walls, named: Mapping[Place, str]) -> Area:
    """One floor with its rooms: those drawn, or else that of each cell's nearest point.

    No cell but a point lies outside the drawn rooms, unless its nearest point does.
    """
    closest = KDTree(area.cells[: area.points]).query(area.cells)[1]
    if walls.on(floor):
        names = np.array(walls.names_at(floor, area.cells))
        kept = (names != "") | (names[closest] == "")
        pairs = (np.cumsum(kept) - 1)[area.neighbours[kept[area.neighbours].all(axis=1)]]
        cells, names = area.cells[kept], names[kept]
        area = replace(area, cells=cells, neighbours=pairs[walls.passable(floor, cells, names, pairs, area.spacing)])
    else:
        names = np.array([named.get((floor, x, y), "") for x, y in area.cells[: area.points].tolist()])[closest]
    rooms, room_of = np.unique(np.append("", names), return_inverse=True)
    return replace(area, rooms=tuple(rooms[1:].tolist()), room_of=room_of[1:] - 1)


def _by_floor(places: Iterable[Place]) -> dict[str, Floats]:
    floors = defaultdict(list)
    for floor, x, y in places:
        floors[floor].append((x, y))
    return {name: np.array(points) for name, points in floors.items()}


def surveyed_area(points: Floats, params: AreaParams, walked: bool = False) -> Area:
    """The area between reference points [n, 2], in metres. Positions may repeat.

    Where they were `walked`, their spacing says how often the radio was sampled, and not how wide the gaps may be.
    """
    points = np.asarray(points, np.float64)
    points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]
    if len(points) == 1:
        return Area(points, 1, 1.0, 1.0, np.empty((0, 2), np.int64), {})

    triangles = _triangulate(points)
    edges = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    edges = edges[edges[:, 0] != edges[:, 1]]
    step = max(_long_step(points, edges, params), walked * min(params.walk_step, np.hypot(*np.ptp(points, axis=0)) / 4))
    reach = params.reach * step
    widest = max(reach, min(params.aisle[0] * step, params.aisle[1]))
    # Where part of a site was surveyed more sparsely than the rest, its own spacing applies.
    local_reach = np.maximum(widest, params.sparse_reach * KDTree(points).query(points, k=[2])[0][:, 0])
    shapes = np.concatenate([triangles, edges[:, [0, 1, 1]]])  # An edge is a flat triangle.
    corners = points[shapes[_longest_side(points[shapes]) <= local_reach[shapes].min(axis=1)]]

    sides = corners[:, 1:] - corners[:, :1]
    floor_area = np.abs(np.linalg.det(sides)).sum() / 2
    affordable = np.linalg.norm(_longest_side(corners)) / 1e3  # Keeps `_cover` to about two million samples.
    spacing = float(
        max(reach / params.cells_per_reach, np.sqrt(floor_area / params.most_cells), affordable, params.finest)
    )
    while len(cells := _cover(points, corners, spacing)) > len(points) + params.most_cells:
        spacing *= 1.2
    squares = _squares(cells, points, spacing)
    pairs = KDTree(squares).query_pairs(1.5, output_type="ndarray")
    return Area(cells, len(points), spacing, reach, pairs[np.lexsort(pairs.T)], {})


def supported_cells(area: Area, points: Floats) -> Ints:
    """The ascending indices of the cells that the reference points [n, 2] of one link speak for.

    These are the cells whose nearest reference point is one of them, and those that lie between two of them,
    so that a point where the link happened not to be heard leaves no hole.
    """
    own = np.unique(np.asarray(points, np.float64), axis=0)
    nearest_of_all, _ = KDTree(area.cells[: area.points]).query(area.cells)
    distance, index = nearest(own, area.cells, 6)
    bearings = (own[index] - area.cells[:, None]) / np.maximum(distance, 1e-9)[..., None]
    bearings[distance > area.reach] = 0
    between = (bearings @ bearings.transpose(0, 2, 1)).min(axis=(1, 2)) < -0.5
    return np.flatnonzero((distance[:, 0] <= nearest_of_all + 1e-6) | between)


def _triangulate(points: Floats) -> Ints:
    """Triangles [T, 3] that join neighbouring points, flat ones where the points lie on a line."""
    centred = points - points.mean(axis=0)
    _, extent, axes = np.linalg.svd(centred, full_matrices=False)
    if extent[1] > 1e-6 * extent[0]:
        return Delaunay(centred).simplices
    order = np.argsort(centred @ axes[0])
    return np.column_stack([order[:-1], order[1:], order[1:]])


def _long_step(points: Floats, edges: Ints, params: AreaParams) -> float:
    """Metres: a long step of the shortest route through all points, whose very longest ones cross walls."""
    lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
    steps = minimum_spanning_tree(coo_array((lengths, edges.T), shape=(len(points),) * 2)).data
    if (strides := steps[steps >= params.stride]).size > 1:  # A lone one may join two rooms through a wall.
        steps = strides
    return float(np.quantile(steps, params.long_step, method="higher"))


def _longest_side(corners: Floats) -> Floats:
    return np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)


def _squares(positions: Floats, points: Floats, spacing: float) -> Ints:
    return np.rint((positions - points.min(axis=0)) / spacing).astype(np.int64)


def _cover(points: Floats, corners: Floats, spacing: float) -> Floats:
    """The points, then the centre of what the triangles [T, 3, 2] cover of each grid square that holds no point."""
    divisions = np.ceil(2 * _longest_side(corners) / spacing).astype(int)
    samples = [points]
    for count in np.unique(divisions):
        high, low = np.tril_indices(count + 1)
        mixtures = np.column_stack([count - high, high - low, low]) / count
        samples.append((mixtures @ corners[divisions == count]).reshape(-1, 2))
    positions = np.concatenate(samples)
    squares = _squares(positions, points, spacing)
    _, square = np.unique(np.ravel_multi_index(squares.T, squares.max(axis=0) + 1), return_inverse=True)
    centres = np.column_stack([np.bincount(square, axis) for axis in positions.T]) / np.bincount(square)[:, None]
    return np.concatenate([points, np.delete(centres, square[: len(points)], axis=0)])
