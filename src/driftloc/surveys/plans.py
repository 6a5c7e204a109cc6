"""Floor plans: an image for each floor, and where it lies in the survey's metres."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from driftloc.errors import DriftlocError
from driftloc.schema import stored
from driftloc.surveys.sheets import Form, naming_table, read_rows

EDGES = ("left", "bottom", "right", "top")
PLANS = Form(("file", "floor", *EDGES), ("file", *EDGES), "floor")
ROOMS = Form(("room", "x", "y", "floor"), ("room", "x", "y"), "corner")
DOOR = "door"
MAX_BYTES = 32 << 20
SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg", "image/svg+xml": ".svg"}
SVG_ROOT = re.compile(rb"<svg\b[^>]{0,20000}>")
SIZE = re.compile(rb"""\s(width|height|viewBox|preserveAspectRatio)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
PIXELS = {b"mm": 96 / 25.4, b"cm": 96 / 2.54, b"in": 96, b"pt": 96 / 72, b"pc": 16}


@stored("image", "media_type", "extent")
@dataclass(frozen=True)
class Plan:
    """extent: the survey's x of the image's left edge, y of its bottom, x of its right and y of its top, in metres."""

    image: bytes
    media_type: str
    extent: tuple[float, ...]

    @classmethod
    def of(cls, image: bytes, name: str, extent: tuple[float, ...] = ()) -> Plan:
        kind = "image/png" if image.startswith(b"\x89PNG") else "image/jpeg" if image.startswith(b"\xff\xd8") else ""
        root = None if kind else SVG_ROOT.search(image, 0, 1 << 16)
        if not (kind or root) or len(image) > MAX_BYTES:
            raise DriftlocError(f"{name}: give the floor plan as PNG, JPEG or SVG, of at most {MAX_BYTES >> 20} MiB.")
        return cls(image.replace(root[0], _sized(root[0], name), 1) if root else image, kind or "image/svg+xml", extent)

    @classmethod
    def load(cls, path: Path, extent: tuple[float, ...] = ()) -> Plan:
        with path.open("rb") as file:
            return cls.of(file.read(MAX_BYTES + 1), str(path), extent)


def read_extent(texts: list[str]) -> tuple[float, ...] | None:
    """None unless they are the four edges of some area."""
    try:
        left, bottom, right, top = edges = tuple(map(float, texts))
    except ValueError:
        return None
    return edges if all(map(math.isfinite, edges)) and left != right and bottom != top else None


def beside(survey: Path) -> tuple[Path, Path]:
    """Where a survey table's rooms and plans are kept."""
    return survey.with_suffix(".rooms.csv"), survey.with_suffix(".plans.csv")


def read_plans(table: Path) -> dict[str, Plan]:
    """By floor. One without an extent has yet to get its scale."""
    with naming_table(table):
        rows = [row.cells for row in read_rows(table, PLANS)]
        extents = [read_extent([row[name].replace(",", ".") for name in EDGES]) for row in rows]
        return {
            row["floor"]: Plan.load(table.parent / row["file"], own or ())
            for row, own in zip(rows, extents, strict=True)
        }


def _sized(root: bytes, name: str) -> bytes:
    """An SVG's first tag with both a size and a view box, without which browsers draw it blank or unscaled."""
    given = {found[1]: found[2] or found[3] or b"" for found in SIZE.finditer(root)}
    box = [float(own) for own in NUMBER.findall(given.get(b"viewBox", b""))]
    if len(box) != 4:
        sides = [own.strip() for own in (given.get(b"width", b""), given.get(b"height", b"")) if b"%" not in own]
        box = [0, 0, *(float(found[0]) * PIXELS.get(own[-2:], 1) for own in sides if (found := NUMBER.match(own)))]
    if len(box) != 4 or not all(0 < side < math.inf for side in box[2:]):
        raise DriftlocError(f"{name}: the SVG has no size. Give it a viewBox, or save it as PNG.")
    size = b' viewBox="%r %r %r %r" width="1000" height="%.3f" preserveAspectRatio="none"' % (
        *box,
        1000 * box[3] / box[2],
    )
    return b"<svg" + size + SIZE.sub(b"", root)[len(b"<svg") :]
