"""A building that is heard by scans: two floors of 24 x 12 m, and boxes of two BSSIDs each."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from driftloc.captures.reader import decode_capture

SIZE = np.array([24.0, 12.0])
GRID = [(str(floor), x, y) for floor in (0, 1) for x in range(0, 25, 3) for y in range(0, 13, 3)]


@dataclass(frozen=True)
class Building:
    """boxes: metres [boxes, 3]. shifts, names: by BSSID, a change of dB, and the name that it goes by or None."""

    boxes: np.ndarray = field(default_factory=lambda: np.random.default_rng(0).uniform(0, [*SIZE, 2], (16, 3)))
    shifts: dict = field(default_factory=dict)
    names: dict = field(default_factory=dict)
    device_db: float = 0.0

    def scan(self, place, rng):
        floor, *position = place
        metres = np.linalg.norm(self.boxes[:, :2] - position, axis=1) + 1
        shadow = 3 * np.sin(np.array(position) @ np.sin(np.arange(32).reshape(2, 16)) + np.arange(16))
        levels = -40 - 32 * np.log10(metres) - 18 * (self.boxes[:, 2].astype(int) != int(floor)) + shadow
        levels += rng.normal(0, 3, 16) + self.device_db
        readings = {}
        for name, level in ((f"ap{box}{bssid}", levels[box]) for box in range(16) for bssid in "ab"):
            level = round(level + self.shifts.get(name, 0) + rng.normal(0, 0.7))
            if level > -88 and self.names.get(name, name) and rng.random() > 0.04:
                readings[self.names.get(name, name)] = level
        return readings

    def text(self, place, rng, count=1):
        rows = (f"{3 * at},{ap},{rssi}\n" for at in range(count) for ap, rssi in self.scan(place, rng).items())
        return "".join(["time,ap,rssi\n", *rows])

    def captures(self, places, seed=0):
        rng = np.random.default_rng(seed)
        return [decode_capture(self.text(place, rng).encode()) for place in places]

    def table(self, folder, places=GRID, role="reference", count=4, seed=0):
        rng, rows = np.random.default_rng(seed), []
        for index, place in enumerate(places):
            (file := folder / f"{role}-{seed}-{index}.csv").write_text(self.text(place, rng, count))
            rows.append((str(file), *place, role))
        return pd.DataFrame(rows, columns=["file", "floor", "x", "y", "role"])

    def with_replaced(self, boxes):
        """Each of `boxes` goes, and another comes under new names."""
        names = {f"ap{box}{bssid}": f"new{box}{bssid}" for box in boxes for bssid in "ab"}
        return replace(self, names=self.names | names)


def anywhere(count, seed=0, share=1.0, floors=2):
    """Places in the `share` of each side that is nearest to one corner."""
    rng = np.random.default_rng(seed)
    return [(str(rng.integers(floors)), *rng.uniform(0, SIZE * share)) for _ in range(count)]


def scored(locator, building, count=150):
    """Over the whole site: the mean error, and the shares on the right floor and within the radius."""
    places = anywhere(count, 99)
    fixes = list(map(locator.locate, building.captures(places, 99)))
    errors = np.array([np.hypot(fix.x - x, fix.y - y) for fix, (_, x, y) in zip(fixes, places, strict=True)])
    floors = np.mean([fix.floor == floor for fix, (floor, _, _) in zip(fixes, places, strict=True)])
    return errors.mean(), floors, np.mean(errors <= [fix.radius_90 for fix in fixes])
