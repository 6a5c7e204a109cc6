"""Which rows of a table were recorded together."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from driftloc.surveys.cells import NO_VALUE, floor_key
from driftloc.surveys.sheets import Row, refuse

PLACE = ("x", "y", "path", "room", "floor")
ROLES = {"reference": "reference", "ref": "reference", "test": "test"}


def takes_of(rows: Sequence[Row]) -> list[list[Row]]:
    """In the order of their first rows. A row of a named take may leave its place to the others."""
    spelling: dict[str, str] = {}
    groups: dict[Hashable, list[Row]] = defaultdict(list)
    for row in rows:
        cells = row.cells
        named = replace(row, cells=cells | {"receiver": spelling.setdefault(*_spelt(cells["receiver"]))})
        when = ROLES.get(cells["role"].casefold()), cells["session"].casefold()
        together = floor_key(cells["take"]) if cells["take"] else _place(row) if cells["receiver"] else (row.number,)
        groups[when, together].append(named)
    problems: list[str] = []
    takes = [take for own in groups.values() for take in (_named if own[0].cells["take"] else _unnamed)(own, problems)]
    refuse(problems)
    return sorted(takes, key=lambda take: take[0].number)


def _spelt(name: str) -> tuple[str, str]:
    return name.casefold(), name


def _place(row: Row) -> tuple[float | str, ...]:
    """Empty if the row gives none."""
    cells = ["" if row.cells[name].casefold() in NO_VALUE else row.cells[name].replace("\\", "/") for name in PLACE]
    return tuple(map(floor_key, cells)) if any(cells[:-1]) else ()


def _named(rows: list[Row], problems: list[str]) -> Iterator[list[Row]]:
    """A name that is used again at another place, as a count of the takes at each is, names another take."""
    by_place = defaultdict(list)
    for row in rows:
        by_place[_place(row)].append(row)
    placed = [own[0] for place, own in by_place.items() if place]
    if len(placed) <= 1:
        place = {name: row.cells[name] for row in placed for name in PLACE}
        yield [replace(row, cells=row.cells | place) for row in rows]
        return
    if len({row.cells["receiver"] for row in rows} - {""}) == len(rows):
        problems.append(
            f"rows {placed[0].number} and {placed[1].number} are one take but differ in their place. Correct one."
        )
    yield from by_place.values()


def _unnamed(rows: list[Row], problems: list[str]) -> Iterator[list[Row]]:
    """Each receiver's first row is of the first take, and so on."""
    takes, counts = defaultdict(list), Counter[str]()
    for row in rows:
        takes[counts[row.cells["receiver"]]].append(row)
        counts[row.cells["receiver"]] += 1
    if len(set(counts.values())) > 1 and not _place(rows[0]):
        problems.append(
            f"row {rows[0].number}: the receivers have unequal numbers of rows, so it is unclear which were recorded "
            "together. Add a column named take."
        )
    yield from takes.values()
