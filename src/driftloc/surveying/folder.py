"""A survey's folder. Its tables are all that there is to resume from, and each is replaced whole, after its files."""

import re
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from driftloc.atomic import replacing, write_text
from driftloc.errors import DriftlocError
from driftloc.surveys.cells import CaptureFinder, decimal_marks, read_number, typed_path
from driftloc.surveys.entries import read_place
from driftloc.surveys.plans import DOOR, EDGES, PLANS, ROOMS, SUFFIXES, Plan, beside, read_plans
from driftloc.surveys.sheets import SURVEY, Form, Row, naming_table, read_rows, table_text
from driftloc.surveys.takes import takes_of

COLUMNS = ("file", "role", "x", "y", "path", "floor", "room", "receiver", "take", "session")
FIRST_FLOOR = "ground"
Corners = Sequence[Sequence[float]]


class SurveyFolder:
    """version: counts the changes. rooms: the corners of each, and the doors, by floor and name."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.version = folder, 0
        self.table, self.model, self.report = (
            folder / name for name in ("survey.csv", "model.driftloc", "report.html")
        )
        self._rooms_table, self._plans_table = beside(self.table)
        self._finder = CaptureFinder(folder.absolute())
        self._takes = [
            (own, self._described(own[0], decimal_marks(own))) for own in takes_of(_rows(self.table, SURVEY))
        ]
        self.plans = read_plans(self._plans_table) if self._plans_table.exists() else {}
        self.rooms: dict[tuple[str, str], list[Sequence[float]]] = {}
        for row in (rows := _rows(self._rooms_table, ROOMS)):
            corner = [read_number(row, axis, decimal_marks(rows)) for axis in "xy"]
            self.rooms.setdefault((row.cells["floor"], row.cells["room"]), []).append(corner)

    @classmethod
    @contextmanager
    def opened(cls, folder: Path) -> Iterator[SurveyFolder]:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / ".survey.lock").acquire(timeout=0)
        except Timeout:
            raise DriftlocError(f"Another `driftloc survey` is recording into {folder}. Stop it first.") from None
        with lock:
            yield cls(folder)

    def secret(self) -> str:
        """Kept, so that a phone's page carries on after a restart."""
        file = self.folder / ".secret"
        if not (file.exists() and re.fullmatch(rb"[\w-]{20,}", file.read_bytes())):
            file.touch(0o600)
            file.write_text(secrets.token_urlsafe(16))
        return file.read_text()

    @property
    def floors(self) -> list[str]:
        names = [*(own["floor"] for own in self.takes()), *self.plans, *(floor for floor, _ in self.rooms)]
        return list(dict.fromkeys(names)) or [FIRST_FLOOR]

    def takes(self) -> list[dict[str, Any]]:
        """Each one's floor, room, role, and `places`: its position, its waypoints, or none."""
        return [described for _, described in self._takes]

    def add_take(self, files: Sequence[tuple[str, Path]], cells: Mapping[str, Any], waypoints: Corners = ()) -> None:
        """Moves in the `files`, each with its receiver. waypoints: time, x and y. No typed name is in a file's name."""
        taken = [path.name for name in ("captures", "undone") for path in (self.folder / name).glob("[0-9]*")]
        stem = f"captures/{max((int(re.split(r'[^0-9]', name)[0]) for name in taken), default=0) + 1:04d}"
        cells = {"take": stem.partition("/")[2], "session": date.today().isoformat(), **cells}
        if waypoints:
            cells["path"] = f"{stem}-path.csv"
            write_text(
                self.folder / cells["path"],
                table_text(("time", "x", "y"), (dict(zip(("time", "x", "y"), own, strict=True)) for own in waypoints)),
            )
        rows = []
        for index, (receiver, file) in enumerate(files, 1):
            name = f"{stem}-{index}{file.suffix}"
            with replacing(self.folder / name) as draft:
                shutil.move(file, draft)
            own = {**cells, "file": name, "receiver": receiver}
            rows.append(Row(0, {column: str(own.get(column, "")) for column in SURVEY.columns}, {}))
        self._save([*self._takes, (rows, self._described(rows[0], set()))])

    def undo(self) -> None:
        """Takes the latest take out of the table. Its files go to undone/."""
        if not self._takes:
            raise DriftlocError("There is nothing to undo.")
        rows, _ = self._takes[-1]
        self._save(self._takes[:-1])
        (self.folder / "undone").mkdir(exist_ok=True)
        for name in {typed_path(row.cells[column]) for row in rows for column in ("file", "path")}:
            if re.fullmatch(r"captures/[\w.-]+", name) and (self.folder / name).is_file():
                (self.folder / name).rename(self.folder / "undone" / Path(name).name)

    def set_room(self, floor: str, name: str, corners: Corners) -> None:
        """Without corners it is removed. Those of DOOR are each a door."""
        rooms = {key: own for key, own in self.rooms.items() if (key[0], key[1].casefold()) != (floor, name.casefold())}
        if corners and name != DOOR and (len(corners) < 2 or name.casefold() == DOOR):
            raise DriftlocError("A room needs two opposite corners or more, and another name than door.")
        rooms |= {(floor, name): list(corners)} if corners else {}
        rows = [{"room": key[1], "floor": key[0], "x": x, "y": y} for key, own in rooms.items() for x, y in own]
        self._write(self._rooms_table, ROOMS.columns, rows)
        self.rooms = rooms

    def set_plan(self, floor: str, plan: Plan) -> None:
        """A new image keeps the floor's extent, where something has been placed by it."""
        placed = any(own["floor"] == floor and own["places"] for own in self.takes()) or floor in dict(
            self.rooms.keys()
        )
        before = self.plans.get(floor)
        if placed and before and before.extent:
            if plan.extent and plan.extent != before.extent:
                raise DriftlocError("Points or rooms have been placed at this scale. Remove them to change it.")
            plan = replace(plan, extent=before.extent)
        plans, rows = self.plans | {floor: plan}, []
        for number, (name, own) in enumerate(plans.items(), 1):
            rows.append(
                {
                    "file": f"plans/{number}{SUFFIXES[own.media_type]}",
                    "floor": name,
                    **dict(zip(EDGES, own.extent, strict=False)),
                }
            )
            with replacing(self.folder / str(rows[-1]["file"])) as draft:
                draft.write_bytes(own.image)
        self._write(self._plans_table, PLANS.columns, rows)
        self.plans = plans

    def _described(self, row: Row, marks: set[str]) -> dict[str, Any]:
        with naming_table(self.table):
            position, path = read_place(row, marks, self._finder)
        places = path.positions.tolist() if path else [position] * bool(position)
        return {name: row.cells[name] for name in ("floor", "room", "role")} | {"places": places}

    def _save(self, takes: list[tuple[list[Row], dict[str, Any]]]) -> None:
        """Columns that the user has added stay."""
        rows = [row.cells | row.others for own, _ in takes for row in sorted(own, key=lambda row: row.number)]
        self._write(
            self.table, list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row if row[name])])), rows
        )
        self._takes = takes

    def _write(self, table: Path, columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
        first = ",".join(columns[: len(COLUMNS)]).encode()
        if table.exists() and not table.read_bytes().startswith(first):  # Another program saved it, with its remarks.
            shutil.copyfile(table, table.with_name(f"{table.stem}-before-{secrets.token_hex(2)}.csv"))
        if rows:
            write_text(table, table_text(columns, rows))
        else:
            table.unlink(missing_ok=True)
        self.version += 1


def _rows(table: Path, form: Form) -> list[Row]:
    with naming_table(table):
        return read_rows(table, form) if table.exists() else []
