"""Where in a model's area the rows of a session's table were retaken."""

from driftloc.captures.stream import Stream, joined
from driftloc.errors import DriftlocError
from driftloc.surveys.area import Area
from driftloc.surveys.cells import surveyed_floor
from driftloc.surveys.entries import Entry
from driftloc.surveys.links import DecodeParams
from driftloc.surveys.pieces import walk_pieces
from driftloc.surveys.sheets import Table, naming_table, table_name
from driftloc.surveys.survey import Label, Position


def retaken_parts(
    table: Table, entry: Entry, streams: list[Stream], area: Area, params: DecodeParams
) -> list[tuple[int, list[Stream]]]:
    """The cell and streams of a retaken point, or of each piece of a walk. An unlabelled entry has none."""
    if not (entry.position or entry.path if area.placed else entry.room):
        return []
    with naming_table(table_name(table)):
        if entry.path is None or not area.placed or not streams:
            return [(_cell(entry, entry.path.middle if entry.path else entry.position, area), streams)]
        streams = [joined([own]) for own in streams]
        pieces = walk_pieces(streams, entry.path, Label(None), params)
        return [(_cell(entry, own.label.position, area), own.of(streams)) for own in pieces]


def _cell(entry: Entry, position: Position | None, area: Area) -> int:
    try:
        floor = surveyed_floor(entry.floor, area.floor_names)
    except DriftlocError as error:
        raise DriftlocError(f"row {entry.row}: {error}") from None
    if not area.placed:
        if (cell := area.cell_in(floor, entry.room)) is None:
            raise DriftlocError(f"row {entry.row}: room is {entry.room!r}. Write one of {', '.join(area.rooms)}.")
        return cell
    assert position is not None
    cell, metres = area.nearest_cell((floor, *position))
    if metres > area.reach:
        raise DriftlocError(f"row {entry.row} lies {metres:,.1f} m outside the surveyed area. Correct its x and y.")
    return cell
