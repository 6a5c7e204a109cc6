"""The order of a survey's sessions, which decides what counts as an earlier day."""

import re
from collections.abc import Iterable
from datetime import datetime

from dateutil import parser

from driftloc.errors import DriftlocError

MONTH = (
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
DAY = r"\d\d?(?:st|nd|rd|th)?"
YEAR_FIRST = r"(?:19|20)\d\d[-/._]\d\d?[-/._]\d\d?"
DATE = re.compile(
    rf"(?<!\d)(?:(?P<year_first>{YEAR_FIRST})|\d\d?[-/._]\d\d?[-/._](?:19|20)?\d\d|\d\d?/\d\d?"
    rf"|(?:{DAY}[-. _]*{MONTH}|{MONTH}[-. _]*{DAY})(?:[-., _]+(?:19|20)?\d\d(?!:))?|{MONTH}[-. _]*(?:19|20)\d\d)"
    r"(?:[ t]\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?)?(?!\d)",
    re.IGNORECASE,
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
LEAP_YEAR = datetime(2000, 1, 1)  # Fills in what a typed date leaves out.
REMEDY = "Write dates as year-month-day, such as 2025-03-04."


def natural_key(name: str) -> tuple[list[int | str], str]:
    """Compares runs of digits as numbers and ignores letter case, so that day2 precedes Day10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part.strip(" _-") for index, part in enumerate(parts)], name


def read_date(text: str, day_first: bool) -> datetime | None:
    """The date typed in `text`, or None if there is none under this order of day and month."""
    match = DATE.search(text)
    if match is None:
        return None
    typed = match[0].replace("_", "-")
    numeric = None if match["year_first"] else re.match(r"(\d+)[-/.](\d+)", typed)
    try:
        date = parser.parse(typed, default=LEAP_YEAR, dayfirst=day_first and numeric is not None)
    except ValueError:
        return None
    # dateutil swaps day and month rather than fail.
    return None if numeric and date.month != int(numeric[2 if day_first else 1]) else date


def date_readings(texts: Iterable[str]) -> list[dict[str, datetime]]:
    """Each consistent way, day first or month first, to read all of `texts` as dates."""
    texts = list(texts)
    readings = [{text: date for text in texts if (date := read_date(text, first))} for first in (True, False)]
    return [reading for reading in readings if len(reading) == len(set(texts))]


def order_sessions(names: Iterable[str]) -> list[str]:
    """The distinct names, oldest first: by date or weekday if they hold those, otherwise in natural order."""
    ordered = sorted(set(names), key=natural_key)
    days = {name: n for name in ordered for n, day in enumerate(WEEKDAYS) if name.casefold() in (day, day[:3])}
    if days.keys() >= set(ordered) - {""}:
        return sorted(ordered, key=lambda name: days.get(name, -1))
    dated = [name for name in ordered if read_date(name, True) or read_date(name, False)]
    if len(dated) < 2:
        return ordered
    if undated := [name for name in ordered if name and name not in dated]:
        raise DriftlocError(
            f"session {dated[0]!r} holds a date and {undated[0]!r} does not, so their order is unknown. "
            "Give every session a date, or number them all."
        )
    orders = [sorted(dated, key=reading.__getitem__) for reading in date_readings(dated)]
    if not orders:
        raise DriftlocError(f"the sessions mix day/month and month/day dates: {', '.join(dated[:6])}. {REMEDY}")
    for one, other in zip(orders[0], orders[-1], strict=True):
        if one != other:
            raise DriftlocError(f"session {one!r} could be before or after {other!r}. {REMEDY}")
    return [name for name in ordered if not name] + orders[0]
