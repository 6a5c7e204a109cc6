"""What Home Assistant is told over MQTT: the entities that it is to make, and their states."""

import hashlib
import re
from typing import Any, get_args

from driftloc.live.presence import LINK_STATES, Overview, Presence

DISCOVERY = "homeassistant"
BIRTH = f"{DISCOVERY}/status"
LONGEST_ID = 40
DIAGNOSTIC = {"entity_category": "diagnostic"}


def topic_name(name: str) -> str:
    """Only what a topic level and an id may hold. Names that had to be changed stay distinct by a digest."""
    plain = re.sub(r"[^a-z0-9]+", "_", name.casefold()).strip("_")[:LONGEST_ID]
    return name if name and plain == name else f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("_")


class Messages:
    """By topic. No name that a user typed is ever part of a template, which Home Assistant would run."""

    def __init__(self, overview: Overview, site: str) -> None:
        self._overview, self._site, self._id = overview, site, f"driftloc_{topic_name(site)}"
        self._root = f"driftloc/{topic_name(site)}"
        self.availability = f"{self._root}/status"

    def discovery(self) -> dict[str, Any]:
        found = {self._id: self._device(self._id, f"driftloc {self._site}", self._health_entities())}
        for name in self._overview.devices:
            own = f"{self._id}-{topic_name(name or 'device')}"
            found[own] = self._device(own, name or self._site, self._place_entities(name))
        return {f"{DISCOVERY}/device/{own}/config": config for own, config in found.items()}

    def states(self) -> dict[str, Any]:
        """Those that are sent whenever they change."""
        health = self._overview.health()
        found: dict[str, Any] = {f"{self._root}/health": {"alarm": health["alarm"], "scanned": health["scanned"]}}
        found |= {self._link_topic(name): {"status": word} for name, word in health["links"].items()}
        for name in self._overview.devices:
            line = self._line(name)
            place = {key: line.get(key) for key in ("room", "floor")}
            found[f"{self._topic(name)}/state"] = {"presence": self._overview.presence(name), **place}
        return found

    def positions(self) -> dict[str, Any]:
        """Those that change with every window."""
        keys, lines = (
            ("x", "y", "radius_90", "room_probability"),
            {name: self._line(name) for name in self._overview.devices},
        )
        return {
            f"{self._topic(name)}/position": {key: line.get(key) and round(line[key], 2) for key in keys}
            for name, line in lines.items()
        }

    def _line(self, name: str | None) -> dict[str, Any]:
        """A stale device keeps its last place."""
        placed = self._overview.devices[name].placed
        return placed.line if placed and self._overview.presence(name) in ("home", "stale") else {}

    def _topic(self, name: str | None) -> str:
        return f"{self._root}/devices/{topic_name(name or 'device')}"

    def _link_topic(self, name: str) -> str:
        return f"{self._root}/links/{topic_name(name)}"

    def _device(self, identifier: str, name: str, entities: dict[str, Any]) -> dict[str, Any]:
        return {
            "device": {"identifiers": [identifier], "name": name, "manufacturer": "driftloc"},
            "origin": {"name": "driftloc"},
            "availability_topic": self.availability,
            "components": {key: own | {"unique_id": f"{identifier}-{key}"} for key, own in entities.items()},
        }

    def _place_entities(self, name: str | None) -> dict[str, Any]:
        area, state, position = self._overview.model.area, f"{self._topic(name)}/state", f"{self._topic(name)}/position"
        choices = {"room": area.rooms, "floor": area.floor_names, "presence": get_args(Presence)}
        entities = {
            key: _sensor(key.capitalize(), state, key, device_class="enum", options=options)
            for key, own in choices.items()
            if (options := sorted(set(own) - {""}))
        }
        tracked = "{{ {'home': 'home', 'stale': 'home', 'away': 'not_home'}.get(value_json.presence) }}"
        entities["tracker"] = _sensor(
            None, state, "", platform="device_tracker", source_type="router", value_template=tracked
        )
        metres = {"device_class": "distance", "unit_of_measurement": "m", "enabled_by_default": False}
        titles = {"x": "X", "y": "Y", "radius_90": "Radius"} if area.placed else {}
        return entities | {key: _sensor(title, position, key, **metres) for key, title in titles.items()}

    def _health_entities(self) -> dict[str, Any]:
        health, topic, raised = (
            self._overview.health(),
            f"{self._root}/health",
            "{{ 'ON' if value_json.alarm else 'OFF' }}",
        )
        entities = {
            "alarm": _sensor(
                "Alarm", topic, "", platform="binary_sensor", device_class="problem", value_template=raised
            )
        }
        for name in health["links"]:
            choice = {"device_class": "enum", "options": LINK_STATES, **DIAGNOSTIC}
            entities[f"link_{topic_name(name)}"] = _sensor(f"Link {name}", self._link_topic(name), "status", **choice)
        for word in ("changed", "gone", "new") if health["scanned"] else ():
            entities[word] = _sensor(f"Access points {word}", topic, f"scanned.get('{word}', 0)", **DIAGNOSTIC)
        return entities


def _sensor(name: str | None, topic: str, key: str, **more: Any) -> dict[str, Any]:
    return {
        "platform": "sensor",
        "name": name,
        "state_topic": topic,
        "value_template": f"{{{{ value_json.{key} }}}}",
    } | more
