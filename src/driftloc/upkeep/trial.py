"""Weighs hypotheses about the links with CSI on one session's visits.

Nothing assumes that traffic covers the site. Visits to one neighbourhood share the map's error there, so together
they count as about one.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.stats.kriging import distances
from driftloc.stats.posterior import softmax
from driftloc.upkeep.evidence import LinkEvidence, LinkMaps, Visit, session_cells

Setting = dict[str, tuple[int, int]]
"""By link, the indices of its offset and of its noise floor's."""
Reading = Mapping[str, tuple[str, Floats]]
"""By link, the link whose maps it is read by, and its nats [n, c] there."""
LEAST_WEIGHTS = 0.85, 0.2  # Of RSSI and the multipath. A map that tells no places apart still shows a change.


class Trial:
    """links: those heard. before: the setting in force. together: for each, the links of its visits."""

    def __init__(self, model: Model, state: State, visits: Sequence[Visit]) -> None:
        self.model, self.state, self.visits, self.params = model, state, visits, model.params.alarm
        cells, self.prior = session_cells(model, state, visits)
        self.maps = {link: LinkMaps(model, state, link, cells) for link in model.csi_links}
        heard = sorted(self.maps.keys() & {link for visit in visits for link in visit.heard})
        self.links = {link: LinkEvidence(model, self.maps[link], link, visits) for link in heard}
        self.together = {
            link: {name for row in own.rows for name in visits[row].heard} for link, own in self.links.items()
        }
        weights = model.fusions["default"].weights
        self.validated = weights.get("rssi", 0), weights.get("map", 0) + weights.get("quiet_map", 0)
        self.weights = np.maximum(self.validated, LEAST_WEIGHTS)
        self.before = {
            link: (own.index(state.health_of(link).offset_db), own.index(state.health_of(link).noise_db))
            for link, own in self.links.items()
        }

    def curve(self, link: str, nats: Floats, before: int) -> Floats:
        """The evidence for each hypothesis [H], from its nats [H, n, c]. Of equals, the one in force is the best."""
        own = self.links[link]
        curve = self.evidence(own.maps, nats[:, ~own.junk])
        rivals = nats[before], nats[curve.argmax()]
        worth = min(self.worth(link, each).mean() for each in rivals) * max(self._spread(link, each) for each in rivals)
        return worth * curve - 1e-3 * np.abs(np.arange(len(curve)) - before)

    @staticmethod
    def evidence(maps: LinkMaps, nats: Floats) -> Floats:
        """[H] from nats [H, n, c], wherever the traffic may have kept to."""
        (regions, prior), peak = maps.regions, nats.max(axis=2, keepdims=True)
        return np.logaddexp.reduce((np.log(np.exp(nats - peak) @ regions + 1e-300) + peak).sum(axis=1) + prior, axis=1)

    def worth(self, link: str, nats: Floats) -> Floats:
        """Of each visit [n], from its nats [n, c]: 1 if it is alone in its neighbourhood."""
        places = softmax(nats) @ self.maps[link].places
        apart = distances(places, places) / (self.params.same_error * self.model.area.reach)
        return 1 / np.exp(-0.5 * apart**2).sum(axis=1)

    def _spread(self, link: str, nats: Floats) -> float:
        """1 if visits, by their nats [n, c], range over the link's area. In a corner, a change may be a place."""
        places = self.maps[link].places[:, :2]
        ranged, whole = (np.sqrt(own.var(axis=0).sum()) for own in (softmax(nats) @ places, places))
        return float(min(1.0, ranged / (self.params.wide_traffic * whole + 1e-9)))

    def nats(self, link: str, setting: Setting, with_rssi: bool = True) -> Floats:
        own, (offset, noise) = self.links[link], setting[link]
        return with_rssi * self.weights[0] * own.rssi[offset] + self.weights[1] * own.multipath[noise]

    def _beside(self, link: str, trusted: Sequence[str]) -> list[str]:
        """The others that some visit hears with it."""
        return [name for name in trusted if name != link and name in self.together[link]]

    def others(self, link: str, setting: Setting, trusted: Sequence[str], with_rssi: bool = True) -> Floats:
        """Nats [n, c] of the link's visits and cells, from their labels and the other links."""
        reading = {name: (name, self.nats(name, setting, with_rssi)) for name in self._beside(link, trusted)}
        return self.total(reading, self.links[link].rows, link)

    def total(self, reading: Reading, rows: Ints, over: str) -> Floats:
        """Nats [rows, c] of those visits, over the cells of one link."""
        columns = self.maps[over].columns
        total = self.prior[np.ix_(rows, columns)]
        for link, (mapped_as, nats) in reading.items():
            own = self.links[link]
            _, row, own_row = np.intersect1d(rows, own.rows, True, True)
            _, column, own_column = np.intersect1d(columns, self.maps[mapped_as].columns, True, True)
            nats = nats[own_row] * ~own.junk[own_row, None]
            elsewhere = nats.mean(axis=1, keepdims=True) - self.model.params.fusion.unsurveyed_penalty
            total[row] += elsewhere
            total[np.ix_(row, column)] += nats[:, own_column] - elsewhere
        return total
