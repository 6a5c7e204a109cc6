"""Answers that need no training, for every result to stand beside."""

import numpy as np

from driftloc.arrays import Floats
from driftloc.stats.alignment import squared_distances
from driftloc.steps.bursts import Bursts, Heard, strongest
from driftloc.surveys.survey import Survey


class Baselines:
    """centroid: the mean of the reference positions where the strongest link is heard.

    amplitude_nn: the position of the reference take whose mean dB spectrum, less its gain, is nearest.
    """

    def __init__(self, reference: Survey[Bursts]) -> None:
        row = {take: index for index, take in enumerate(reference.by_point())}
        self._positions = np.array(list(map(reference.position, row)))
        self._rows = {link: [row[take] for take in takes] for link, takes in reference.links.items()}
        self._spectra = {
            link: np.array([bursts.blocks["amplitude"].mean(axis=0) for bursts in takes.values()], float)
            for link, takes in reference.links.items()
        }

    def answer(self, heard: Heard, pooled: bool = True) -> dict[str, Floats]:
        """Positions [n, 2] by method: one from all bursts if `pooled`, else one per burst."""
        known = {link: bursts for link, bursts in heard.items() if link in self._rows}
        count = 1 if pooled else max(map(len, known.values()))
        nearness = np.zeros((count, len(self._positions)))
        for link, bursts in known.items():
            spectra = bursts.blocks["amplitude"]
            queries = spectra.mean(axis=0, keepdims=True) if pooled else spectra[np.arange(count) % len(spectra)]
            distance = squared_distances(queries.astype(float), self._spectra[link])
            # A reference take that lacks this link counts as its worst match.
            nearness[:, self._rows[link]] += distance.max(axis=1, keepdims=True) - distance
        centroid = self._positions[self._rows[strongest(known)]].mean(axis=0)
        return {"amplitude_nn": self._positions[nearness.argmax(axis=1)], "centroid": np.tile(centroid, (count, 1))}
