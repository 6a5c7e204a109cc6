"""Answers that need no training, for every result to stand beside."""

from statistics import mode

import numpy as np

from driftloc.arrays import Floats
from driftloc.stats.alignment import squared_distances
from driftloc.steps.bursts import Bursts, Heard, strongest
from driftloc.surveys.survey import Survey


class Baselines:
    """centroid: the mean of the reference positions where the strongest link is heard, on their commonest floor.

    amplitude_nn: the position of the reference take whose mean dB spectrum, less its gain, is nearest.
    """

    def __init__(self, reference: Survey[Bursts]) -> None:
        row = {take: index for index, take in enumerate(reference.by_point())}
        self._positions = np.array(list(map(reference.position, row)))
        self._floors = np.array([reference.labels[take].floor for take in row])
        self._rows = {link: [row[take] for take in takes] for link, takes in reference.links.items()}
        self._spectra = {
            link: np.array([bursts.blocks["amplitude"].mean(axis=0) for bursts in takes.values()], float)
            for link, takes in reference.links.items()
        }

    def answer(self, heard: Heard, pooled: bool = True) -> dict[str, tuple[Floats, list[str]]]:
        """Positions [n, 2] and their floors by method: one from all bursts if `pooled`, else one per burst."""
        known = {link: bursts for link, bursts in heard.items() if link in self._rows}
        count = 1 if pooled else max(map(len, known.values()))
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

    def centroid(self, link: str, count: int) -> tuple[Floats, list[str]]:
        rows = self._rows[link]
        return np.tile(self._positions[rows].mean(axis=0), (count, 1)), [mode(self._floors[rows].tolist())] * count
