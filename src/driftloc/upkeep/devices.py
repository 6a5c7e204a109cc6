"""How much louder than the surveyed one a moving transmitter is. All its links read that much higher."""

import numpy as np

from driftloc.arrays import Floats
from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.steps.bursts import Bursts, Heard

STEP_DB = 2
NEW_PLACE_DB = 3.0  # Fading alone changes RSSI by more.
KEPT = 0.98  # Of the evidence, with each new place.
SURVEYED_NATS = 8.0  # For the surveyed device itself having none.


class DeviceOffset:
    """decibels: the likeliest so far. A device that is not heard by fixed receivers has none: upkeep finds its own."""

    def __init__(self, model: Model, device: str | None) -> None:
        self._model, self._fixed, self._surveyed = model, device is not None, device in model.devices
        largest = model.params.alarm.largest_offset_db // STEP_DB
        self._offsets = STEP_DB * np.arange(-largest, largest + 1, dtype=np.float32)
        self._prior = -0.5 * (self._offsets / model.params.tracker.device_db) ** 2
        self._prior += SURVEYED_NATS * self._surveyed * (self._offsets == 0)
        self._evidence: Floats = np.zeros(len(self._offsets))
        self._place: dict[str, float] = {}
        self.decibels = 0.0

    def removed(self, heard: Heard, state: State) -> Heard:
        """Without the offset, as it stands once `heard` has been counted."""
        if not self._fixed:
            return heard
        levels = _levels(heard)
        changes = [levels[name] - self._place[name] for name in levels.keys() & self._place.keys()]
        if len(levels) > 1 and (not changes or np.std(changes) + abs(np.mean(changes)) > NEW_PLACE_DB):
            self._evidence, self._place = KEPT * self._evidence + self._nats(heard, state), levels
            self.decibels = float(self._offsets[np.argmax(self._evidence + self._prior)])
        return {link: _shifted(own, self.decibels) for link, own in heard.items()} if self.decibels else heard

    def comparable(self, heard: Heard) -> Heard:
        """Another transmitter has another noise floor."""
        alike = not self._fixed or (self._surveyed and not self.decibels)
        return heard if alike else {link: own.without_noise_floor() for link, own in heard.items()}

    def _nats(self, heard: Heard, state: State) -> Floats:
        """[offsets], wherever the device may be."""
        model, first = self._model, np.zeros(len(self._offsets), int)
        fusion = model.fusions.get("no_noise", model.fusions["default"])
        sound = {link: own for link, own in model.corrected(heard, state).items() if not state.health_of(link).suspect}
        tried = {link: _shifted(own.without_spectra()[first], self._offsets[:, None]) for link, own in sound.items()}
        terms = {name: term for name, term in model.weighted_terms(state).items() if term.judges_familiarity}
        if not tried:
            return 0 * self._evidence
        return np.logaddexp.reduce(fusion.log_posterior(model.evidence(tried, terms, pooled=False)), axis=1)


def _levels(heard: Heard) -> dict[str, float]:
    """dBm by receiver."""
    levels: dict[str, float] = {}
    for link, own in heard.items():
        named = (
            zip(own.aps, own.blocks["scan"][0], strict=True)
            if own.aps
            else [(link, np.fmax.reduce(own.blocks["rssi"][0]))]
        )
        levels |= {name: float(dbm) for name, dbm in named if np.isfinite(dbm)}
    return levels


def _shifted(bursts: Bursts, decibels: float | Floats) -> Bursts:
    name = "scan" if bursts.aps else "rssi"
    return bursts.with_blocks(**{name: bursts.blocks[name] - decibels})
