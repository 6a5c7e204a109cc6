"""What the live page shows."""

import secrets
from collections import Counter, deque
from typing import Any

import numpy as np

from driftloc.live.presence import Overview
from driftloc.live.server import Page, Resource, as_json
from driftloc.live.updates import Update
from driftloc.surveys.plans import Plan

TRAIL = 60
FAINTEST = 0.02  # Of the likeliest cell's probability.
RECENT_S = 5.0


class LivePage(Page):
    index = "track.html"

    def __init__(self, overview: Overview, title: str, plans: dict[str, Plan]) -> None:
        model, self._overview, self._run, self.ended = overview.model, overview, secrets.token_hex(4), False
        area = model.area
        self._plans = {str(at): plans[name] for at, name in enumerate(area.floors) if name in plans}
        self._site = as_json(
            {
                "title": title,
                "simulated": model.simulated,
                "placed": area.placed,
                "cells": np.column_stack([area.cells.round(3), area.floor]).tolist(),
                "points": area.points,
                "spacing": area.spacing,
                "floors": [{"name": name, "plan": name in plans and plans[name].extent} for name in area.floor_names],
                "rooms": [self._room(index) for index in range(len(area.rooms))],
            }
        )
        self._trails = {name: deque[tuple[float, float, str]](maxlen=TRAIL) for name in overview.devices}
        self._dropped: deque[tuple[float, Counter[str]]] = deque([(overview.clock(), Counter[str]())] * 2, 2)

    def show(self, update: Update) -> None:
        if (line := update.line)["known"]:
            self._trails[line["device"]].append((line["x"], line["y"], line["floor"] or ""))

    def get(self, name: str, query: dict[str, str]) -> Resource | None:
        if name == "plan" and (plan := self._plans.get(query.get("floor", "0"))):
            return plan.media_type, plan.image
        return (
            self._site if name == "site" else as_json(self._live(query.get("device", "0"))) if name == "live" else None
        )

    def _room(self, index: int) -> dict[str, Any]:
        area = self._overview.model.area
        cells, corners = np.flatnonzero(area.room == index), area.outlines.get(str(index), np.zeros((0, 2)))
        middle = area.cells[cells].mean(axis=0).round(2).tolist()
        return {
            "name": area.rooms[index],
            "floor": int(area.floor[cells[0]]),
            "middle": middle,
            "corners": corners.tolist(),
        }

    def _live(self, chosen: str) -> dict[str, Any]:
        """Only the `chosen` device has its belief sent."""
        overview, devices = self._overview, []
        for index, (name, own) in enumerate(overview.devices.copy().items()):
            belief = own.placed.belief if own.placed and str(index) == chosen else None
            shares = np.zeros(0) if belief is None else belief / belief.max()
            devices.append(
                {
                    "name": name,
                    "presence": overview.presence(name),
                    "reason": own.latest and own.latest.line["reason"],
                    "line": own.placed and own.placed.line,
                    "age_s": own.placed and round(overview.clock() - own.placed_at, 1),
                    "trail": list(self._trails[name].copy()),
                    "belief": [
                        (cell, round(float(shares[cell]), 2)) for cell in np.flatnonzero(shares > FAINTEST).tolist()
                    ],
                }
            )
        dropped = overview.track.dropped
        if overview.clock() - self._dropped[1][0] > RECENT_S:
            self._dropped.append((overview.clock(), dropped))
        arriving = [reason for reason, _ in (dropped - self._dropped[0][1]).most_common(1)]
        found = {"run": self._run, "ended": self.ended, "devices": devices, "dropping": arriving}
        return found | {"troubles": overview.track.troubles, **overview.health()}
