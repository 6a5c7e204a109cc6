"""Each row's floor, and the other columns that seem to tell rows at one x and y apart."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftloc.surveys.cells import floor_key
from driftloc.surveys.places import snapped
from driftloc.surveys.sheets import Row

STOREY_M = 2.0  # Heights closer than this are on one floor.


def floor_names(rows: Sequence[Row]) -> list[str]:
    """From the column `floor`, or else `z`. Each has the spelling of its first row. Without floors they are ""."""
    typed = [row.cells["floor"] for row in rows]
    if not any(typed):
        typed = _storeys([row.cells["z"] for row in rows])
    spelling: dict[float | str, str] = {}
    plain = [re.sub(r"(?<=\d)[.,]0+$", "", name) for name in typed]  # As a table of numbers saves 1.
    return [spelling.setdefault(floor_key(name), name) for name in plain]


def unexplained_repeats(rows: Sequence[Row], places: Sequence[tuple[str, float, float]]) -> dict[int, str]:
    """By row number, a remark on each unused column that differs between reference `rows` at one (floor, x, y)."""
    if not rows:
        return {}
    rows, at_place = [replace(row, others=row.others | {"room": row.cells["room"]}) for row in rows], defaultdict(list)
    for row, (floor, _, _), position in zip(rows, places, snapped(np.array([at[1:] for at in places])), strict=True):
        at_place[floor, *position].append(row)
    remarks: dict[int, str] = {}
    for column in rows[0].others:
        values = {row.others[column].casefold() for row in rows}
        # A column with a value for nearly every row is a time or a serial number, not a part of the site.
        pairs = (
            (first, other)
            for first, *rest in at_place.values()
            for other in rest
            if first.others[column] and other.others[column].casefold() not in ("", first.others[column].casefold())
        )
        if len(values) <= max(2, len(rows) // 2) and (pair := next(pairs, None)):
            remark = (
                f"Rows {pair[0].number} and {pair[1].number} share x and y but differ in the column {column!r}. "
                "They count as one place. If they are not, tell them apart in a column named floor."
            )
            remarks[pair[1].number] = f"{remarks.get(pair[1].number, '')} {remark}".strip()
    return remarks


def _storeys(typed: list[str]) -> list[str]:
    """Whole numbers and words name floors. Other numbers are heights, and a floor is named after its lowest."""
    meanings = {text: floor_key(text) for text in typed if text}
    heights = sorted({value for value in meanings.values() if isinstance(value, float)})
    if len(heights) == len(set(meanings.values())) and not all(height.is_integer() for height in heights):
        starts = [high for low, high in zip([-math.inf, *heights], heights, strict=False) if high - low >= STOREY_M]
        names = {text: f"{max(at for at in starts if at <= float(value)):g}" for text, value in meanings.items()}
        typed = [names.get(text, "") for text in typed]
    return typed if len({floor_key(text) for text in typed if text}) > 1 else [""] * len(typed)
