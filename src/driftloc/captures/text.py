"""Text as people save it: its encoding, its cells, and the numbers of many lines at once, where any may be damaged."""

import csv
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftloc.arrays import Bools, Ints

OPENING_BYTES, TITLE_LINES, LONGEST_LINE = 1 << 14, 50, 1 << 16
BATCH = 256  # Lines whose temporary arrays fit in the processor's cache.
SEPARATORS = b" ,;\t"
MINUS, GAP, OTHER = 10, 11, 12  # The kinds of character beside the digits.
KINDS = bytes(
    b"0123456789-".index(byte) if byte in b"0123456789-" else GAP if byte in SEPARATORS else OTHER
    for byte in range(256)
)
NO_NUMBER = np.iinfo(np.int16).min


def opening_text(opening: bytes) -> tuple[str, str]:
    """The first lines of a file, and its encoding."""
    from bs4 import UnicodeDammit  # It takes longer to load than most captures do to read.

    # A character that is cut in two would hide the encoding.
    whole_lines = opening[: (opening.rfind(b"\n", 0, OPENING_BYTES) + 2) // 2 * 2 or OPENING_BYTES]
    found = UnicodeDammit(whole_lines, user_encodings=["utf-8", "cp1252", "latin-1"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def cells_of(line: str, separator: str) -> list[str]:
    """A space stands for any white space."""
    if '"' in line:
        return next(csv.reader([line[:LONGEST_LINE].replace("\0", "")], delimiter=separator, skipinitialspace=True))
    return line.split(None if separator == " " else separator)


def read_table(
    lines: Sequence[bytes], row: np.dtype[Any], columns: Sequence[int], separator: str
) -> tuple[NDArray[Any], Bools]:
    """One `row` from those `columns` of each line, and which lines held that."""
    try:
        delimiter = separator.strip(" ") or None
        table = np.loadtxt(lines, row, None, delimiter, usecols=columns, ndmin=1, encoding="latin-1", quotechar='"')
    except ValueError:
        table = np.zeros(0, row)
    if len(table) == len(lines):
        return table, np.ones(len(lines), bool)
    if len(lines) == 1:
        return np.zeros(1, row), np.zeros(1, bool)
    # Halving finds the few damaged lines without giving up speed on the rest.
    middle = len(lines) // 2
    halves = [read_table(half, row, columns, separator) for half in (lines[:middle], lines[middle:])]
    return np.concatenate([table for table, _ in halves]), np.concatenate([read for _, read in halves])


def read_integers(lines: Sequence[bytes]) -> tuple[Ints, Ints, Bools]:
    """Every line's integers end to end (int16), how many each line has, and which lines hold nothing else.

    They have up to four digits, and any run of SEPARATORS between them.
    """
    batches = [_read_integers(lines[start : start + BATCH]) for start in range(0, len(lines), BATCH)]
    values, counts, read = map(np.concatenate, zip(*batches, strict=True))
    return values, counts, read


def _read_integers(lines: Sequence[bytes]) -> tuple[Ints, Ints, Bools]:
    """Looks each number up by its last four characters. It is far faster than loadtxt."""
    kinds = np.frombuffer(b" ".join([b"     ", *lines, b""]).translate(KINDS), np.uint8)
    gap, pairs = kinds == GAP, kinds[:-1] * np.uint8(16) + kinds[1:]
    ends = np.flatnonzero(gap[6:] > gap[5:-1])  # Counted from six characters before the number's end.
    keys = pairs[2:].take(ends).astype(np.uint16) << 8 | pairs[4:].take(ends)
    values = _numbers().take(keys)
    if len(long := np.flatnonzero(~(gap[2:-3] | gap[3:-2] | gap[4:-1] | gap[1:-4]).take(ends))):
        negated = (pairs.take(ends[long]) == 16 * GAP + MINUS) & (keys[long] >> 12 != MINUS) & (values[long] >= 0)
        values[long] = np.where(negated, -values[long], NO_NUMBER)
    line_ends = np.searchsorted(ends, np.cumsum(np.fromiter(map(len, lines), int, len(lines)) + 1))
    read = np.ones(len(lines), bool)
    read[np.searchsorted(line_ends, np.flatnonzero(values == NO_NUMBER), side="right")] = False
    return values, np.diff(line_ends, prepend=0), read


@cache
def _numbers() -> Ints:
    """The number with which four characters end, by their kinds as four hexadecimal digits."""
    table = np.full((16,) * 4, NO_NUMBER, np.int16)
    for digits in range(1, 5):
        values, places = np.arange(10**digits).reshape((10,) * digits), (slice(10),) * digits
        for before, sign in (((GAP,), 1), ((GAP, MINUS), -1))[: 5 - digits]:
            table[..., *(*before, *places)[-4:]] = sign * values
    return table.ravel()
