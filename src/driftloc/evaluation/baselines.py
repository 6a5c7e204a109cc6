"""Answers that need no training, for every result to stand beside."""

from statistics import mode

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import SCANS
from driftloc.stats.alignment import squared_distances
from driftloc.steps.bursts import Bursts, Heard, scan_set, strongest
from driftloc.surveys.survey import Survey

NEIGHBOURS, UNHEARD_DBM = 9, -100.0


class Baselines:
    """centroid: the mean of the reference positions where the strongest link is heard, on their commonest floor.

    amplitude_nn: the position of the reference take whose mean dB spectrum, less its gain, is nearest.
    scan_nn: the mean position of the nearest reference scans in dBm, with a floor for what is not heard.
    """

    def __init__(self, reference: Survey[Bursts]) -> None:
        row = {take: index for index, take in enumerate(reference.by_point())}
        self._positions = np.array(list(map(reference.position, row)))
        self._floors = np.array([reference.labels[take].floor for take in row])
        self._rows = {link: [row[take] for take in takes] for link, takes in reference.links.items()}
        self._spectra = {
            link: np.array([bursts.blocks["amplitude"].mean(axis=0) for bursts in takes.values()], float)
            for link, takes in reference.with_csi().links.items()
        }
        scanned = reference.links.get(SCANS, {})
        scans = scan_set(scanned.values())
        self._scan_rows = np.repeat([row[take] for take in scanned], list(map(len, scanned.values())))
        self._levels = np.fmax(np.subtract(scans.rssi, UNHEARD_DBM, out=scans.rssi), 0, out=scans.rssi)
        self._squares = np.einsum("sa,sa->s", self._levels, self._levels)
        self._columns = {name: column for column, name in enumerate(scans.names)}

    def answer(self, heard: Heard, pooled: bool = True) -> dict[str, tuple[Floats, list[str]]]:
        """Positions [n, 2] and their floors by method: one from all bursts if `pooled`, else one per burst."""
        known = {link: bursts for link, bursts in heard.items() if link in self._rows}
        count = 1 if pooled else max(map(len, known.values()))
        if SCANS in known:
            return {"scan_nn": self._nearest_scans(known[SCANS], pooled), "centroid": self.centroid(SCANS, count)}
        nearness = np.zeros((count, len(self._positions)))
        for link, bursts in known.items():
            spectra = bursts.blocks["amplitude"]
            queries = spectra.mean(axis=0, keepdims=True) if pooled else spectra[np.arange(count) % len(spectra)]
            distance = squared_distances(queries.astype(float), self._spectra[link])
            # A reference take that lacks this link counts as its worst match.
            nearness[:, self._rows[link]] += distance.max(axis=1, keepdims=True) - distance
        rows = nearness.argmax(axis=1)
        nearest = self._positions[rows], self._floors[rows].tolist()
        return {"amplitude_nn": nearest, "centroid": self.centroid(strongest(known), count)}

    def _nearest_scans(self, scans: Bursts, pooled: bool) -> tuple[Floats, list[str]]:
        own = [column for column, name in enumerate(scans.aps) if name in self._columns]
        queries = np.fmax(scans.blocks["scan"][:, own] - UNHEARD_DBM, 0)
        queries = queries.mean(axis=0, keepdims=True) if pooled else queries
        products = queries @ self._levels[:, [self._columns[scans.aps[column]] for column in own]].T
        rows = self._scan_rows[np.argsort(self._squares - 2 * products, axis=1, kind="stable")[:, :NEIGHBOURS]]
        return self._positions[rows].mean(axis=1), [mode(floors) for floors in self._floors[rows].tolist()]

    def centroid(self, link: str, count: int) -> tuple[Floats, list[str]]:
        rows = self._rows[link]
        return np.tile(self._positions[rows].mean(axis=0), (count, 1)), [mode(self._floors[rows].tolist())] * count
