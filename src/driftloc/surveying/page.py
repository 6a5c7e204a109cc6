"""What the survey page shows, and what it may ask for."""

import json
import math
import secrets
import subprocess
import sys
import time
from dataclasses import replace
from threading import Thread
from typing import Any

from driftloc.errors import DriftlocError
from driftloc.live.server import Page, Resource, as_json
from driftloc.surveying.folder import SurveyFolder
from driftloc.surveying.recorder import Recorder
from driftloc.surveys.cells import floor_key
from driftloc.surveys.plans import Plan, read_extent
from driftloc.surveys.sheets import cell_text

LONGEST_NAME, LONGEST_TAKE_S, FARTHEST_M = 60, 600, 1e5
ELSEWHERE = "This small install cannot fit. Copy the folder to a computer with all of driftloc, and run there: "


class SurveyPage(Page):
    """command: that which tracks with the model. device: the address of the transmitter that is carried, if known."""

    index = "survey.html"

    def __init__(self, folder: SurveyFolder, recorder: Recorder, command: str, device: str | None) -> None:
        self._folder, self._recorder, self._command, self._device = folder, recorder, command, device
        self._run = secrets.token_hex(4)
        self._fit: dict[str, Any] = {}

    def get(self, name: str, query: dict[str, str]) -> Resource | None:
        folder, recorder = self._folder, self._recorder
        with recorder.lock:
            if name == "plan" and (plan := folder.plans.get(query.get("floor", ""))):
                return plan.media_type, plan.image
            if name == "report" and folder.report.exists():
                return "text/html; charset=utf-8", folder.report.read_bytes()
            if name == "site":
                rooms = [{"floor": floor, "name": room, "corners": own} for (floor, room), own in folder.rooms.items()]
                plans = [
                    {"floor": floor, "extent": own.extent, "id": hash(own.image) % 10**9}
                    for floor, own in folder.plans.items()
                ]
                return as_json({"floors": folder.floors, "takes": folder.takes(), "rooms": rooms, "plans": plans})
            if name != "live":
                return None
            take = recorder.take and {
                **recorder.take.cells,
                **{key: getattr(recorder.take, key) for key in ("started_at", "ends_at", "waypoints")},
                "packets": sum(own[1] for own in recorder.take.files.values()),
            }
            state = {"take": take, "sources": recorder.sources(), "notice": recorder.notice, "fit": self._fit}
            return as_json(state | {"run": f"{self._run}-{folder.version}", "now": time.monotonic()})

    def post(self, name: str, query: dict[str, str], body: bytes) -> None:
        with self._recorder.lock:
            try:
                if name == "plan":
                    self._folder.set_plan(self._floor(query), Plan.of(body, "That file"))
                else:
                    getattr(self, f"_on_{name}")(json.loads(body or b"{}"))
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise DriftlocError(f"The request is not understood ({error}). Reload the page.") from None

    def _on_record(self, asked: dict[str, Any]) -> None:
        """With x and y a point, or the start of a `walk`. With a `room` alone, that room."""
        cells: dict[str, Any] = {"floor": self._floor(asked), "role": "test" if asked.get("test") else "reference"}
        position = _position(asked["at"]) if "at" in asked else None
        if any(bool(own["places"]) != bool(position) for own in self._folder.takes()):
            raise DriftlocError("A survey has either places on the map or room names alone. Undo to change over.")
        if asked.get("walk"):
            self._recorder.start(cells, None, position)
            return
        cells |= dict(zip("xy", position, strict=True)) if position else {"room": _typed(asked["room"])}
        if not 1 <= (seconds := float(asked["seconds"])) <= LONGEST_TAKE_S:
            raise DriftlocError(f"Record for 1 to {LONGEST_TAKE_S} seconds.")
        self._recorder.start(cells, seconds)

    def _on_waypoint(self, asked: dict[str, Any]) -> None:
        """`time` is that of the tap, which a slow link may deliver late. Without `at`, the last one is taken back."""
        take = self._recorder.take
        if take is None or not take.waypoints:
            raise DriftlocError("No walk is being recorded. Start one.")
        if "at" in asked:
            at = max(min(time.monotonic(), float(asked["time"])), take.waypoints[-1][0] + 0.01)
            take.waypoints.append((at, *_position(asked["at"])))
        elif len(take.waypoints) > 1:
            take.waypoints.pop()

    def _on_finish(self, _: object) -> None:
        self._recorder.finish()

    def _on_cancel(self, _: object) -> None:
        self._recorder.take = None

    def _on_undo(self, _: object) -> None:
        self._folder.undo()

    def _on_room(self, asked: dict[str, Any]) -> None:
        self._folder.set_room(self._floor(asked), _typed(asked["name"]), list(map(_position, asked["corners"])))

    def _on_scale(self, asked: dict[str, Any]) -> None:
        floor, extent = self._floor(asked), read_extent([f"{float(own):.4f}" for own in asked["extent"]])
        if extent is None:
            raise DriftlocError("Tap two different points, and give their distance in metres.")
        self._folder.set_plan(floor, replace(self._folder.plans[floor], extent=extent))

    def _on_fit(self, _: object) -> None:
        if not self._fit.get("running"):
            self._fit = {"running": True}
            Thread(target=self._fit_model, daemon=True).start()

    def _fit_model(self) -> None:
        """In a process of its own, so that recording goes on."""
        folder, devices = self._folder, [f"--set=decode.devices={json.dumps([self._device])}"] * bool(self._device)
        files = [str(own.absolute()) for own in (folder.table, folder.model, folder.report)]
        arguments = ["fit", files[0], "--output", files[1], "--report", files[2], "--json", *devices]
        done = subprocess.run(
            [sys.executable, "-m", "driftloc", *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        remarks = [line.removeprefix("warning: ").removeprefix("error: ") for line in done.stderr.splitlines()]
        if done.returncode:
            lacks = "device install" in done.stderr
            self._fit = {
                "remarks": [ELSEWHERE + "driftloc fit survey.csv -o model.driftloc"] if lacks else remarks[-5:]
            }
        else:
            self._fit = {"scores": json.loads(done.stdout), "remarks": remarks, "command": self._command}

    def _floor(self, asked: dict[str, Any]) -> str:
        """In the survey's own spelling, if it has the floor."""
        name = cell_text(asked.get("floor", ""))
        known = [own for own in self._folder.floors if floor_key(own) == floor_key(name)]
        if not known and "" in self._folder.floors:
            raise DriftlocError("The table's rows name no floor. Fill in its floor column before adding one.")
        return known[0] if known else _typed(name)


def _typed(name: object) -> str:
    if not 0 < len(text := cell_text(name)) <= LONGEST_NAME:
        raise DriftlocError(f"Give a name of 1 to {LONGEST_NAME} letters.")
    return text


def _position(at: Any) -> tuple[float, float]:
    x, y = (round(float(own), 3) for own in at)
    if not math.hypot(x, y) < FARTHEST_M:
        raise ValueError(at)
    return x, y
