"""Judges each link with CSI on a session's visits: by how much it is offset, and whether its maps still hold.

Nothing assumes that traffic covers the site. Visits to one neighbourhood share the map's error there, so together
they count as about one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Literal, get_args

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.model.model import Model
from driftloc.model.state import MOST_EVIDENCE, Health, State
from driftloc.stats.kriging import distances
from driftloc.stats.posterior import softmax
from driftloc.upkeep.evidence import LinkEvidence, LinkMaps, Visit, session_cells

Setting = dict[str, tuple[int, int]]
"""By link, the indices of its offset and of its noise floor's."""
Reading = Mapping[str, tuple[str, Floats]]
"""By link, the link whose maps it is read by, and its nats [n, c] there."""
Multipath = Literal["left out", "unrelated", "carried over"]
"""In a swap. Features are corrected for each link's own radio, so they may not fit another's maps."""
LEAST_WEIGHTS = 0.85, 0.2  # Of RSSI and the multipath. A map that tells no places apart still shows a change.
FEWEST_FOR_DEVICE = 3


def judge_links(model: Model, state: State, visits: Sequence[Visit]) -> dict[str, Health]:
    """The health of each link that `visits` hear. They are aligned, but no offset has been taken from them."""
    trial, health = _Trial(model, state, visits), {}
    trusted, limit = sorted(trial.links), model.params.alarm.limit
    while trusted:
        setting = trial.best_setting(trusted)
        evidence = {(link,): trial.against(link, setting, trusted) + trial.carried(link) for link in trusted}
        every = {links: (nats, nats) for links, nats in evidence.items()} | trial.swaps(setting, trusted)
        # A site is much like its mirror image, so one fault often has several readings. The likeliest is blamed.
        if not (doubted := [links for links, (most, _) in every.items() if most >= limit]):
            break
        worst = max(doubted, key=lambda links: every[links][1])
        # They mislead about the others too, so those are judged again without them.
        for link in sorted(set(worst) & set(trusted)):
            health[link] = replace(
                state.health_of(link), evidence=min(every[worst][0] / limit, MOST_EVIDENCE), missed=0.0
            )
            trusted.remove(link)
    for link in trusted:
        offset, noise = trial.links[link].offsets[list(setting[link])].tolist()
        # Motion raises the noise floor too, so only the part that a change of power explains is kept.
        noise = noise if noise * offset < 0 else 0.0
        health[link] = Health(offset, noise, max(0.0, evidence[link,] / limit), remapped=state.health_of(link).remapped)
    return _with_device_offset(model, state, health)


def _with_device_offset(model: Model, state: State, health: dict[str, Health]) -> dict[str, Health]:
    """If every link heard has moved alike, it is the device that has changed, and so for the other links too."""
    steps = np.array([own.offset_db - state.health_of(link).offset_db for link, own in health.items()])
    least = model.params.alarm.notable_db
    if len(steps) < FEWEST_FOR_DEVICE or np.abs(steps).min() < least or np.ptp(steps) > least:
        return health
    unheard = {link: state.health_of(link) for link in model.csi_links if link not in health}
    return health | {
        link: replace(own, offset_db=own.offset_db + float(np.median(steps))) for link, own in unheard.items()
    }


class _Trial:
    def __init__(self, model: Model, state: State, visits: Sequence[Visit]) -> None:
        self._model, self._state, self._visits, self._params = model, state, visits, model.params.alarm
        cells, self._prior = session_cells(model, state, visits)
        self._maps = {link: LinkMaps(model, state, link, cells) for link in model.csi_links}
        heard = sorted(self._maps.keys() & {link for visit in visits for link in visit.heard})
        self.links = {link: LinkEvidence(model, self._maps[link], link, visits) for link in heard}
        weights = model.fusions["default"].weights
        self._validated = weights.get("rssi", 0), weights.get("map", 0) + weights.get("quiet_map", 0)
        self._weights = np.maximum(self._validated, LEAST_WEIGHTS)
        self._before = {
            link: (own.index(state.health_of(link).offset_db), own.index(state.health_of(link).noise_db))
            for link, own in self.links.items()
        }

    def carried(self, link: str) -> float:
        """Nats against the link from earlier sessions."""
        return self._params.memory * self._params.limit * self._state.health_of(link).evidence

    def best_setting(self, trusted: Sequence[str]) -> Setting:
        """All links may have moved at once, so each is first tried without the others' RSSI."""
        found, gains, kept = dict(self._before), {}, dict(self._before)
        alone = max(sum(link in visit.heard for link in trusted) for visit in self._visits) == 1
        for sweep in range(1 if alone else 3):
            for link in trusted:
                (curve, noises), before = self._offset_curve(link, found, trusted, sweep > 0), self._before[link][0]
                found[link], kept[link] = ((at, int(noises[at])) for at in (int(curve.argmax()), before))
                gains[link] = curve.max() - curve[before]
        # Offsets can vouch for each other, and yet all together explain nothing more than none do.
        steps = np.array([found[link][0] - kept[link][0] for link in trusted])
        changes = (
            1 + min(np.sum(np.abs(steps - common) >= self._params.notable_db) for common in (0, np.median(steps))) / 2
        )
        for link in trusted if not alone else ():
            nats = np.array([self._others(link, own, trusted) + self._nats(link, own) for own in (kept, found)])
            gains[link] = min(gains[link], np.diff(self._curve(link, nats, 0))[0] / changes)
        needed = self._params.offset_nats
        # Where some have surely moved, it takes less to believe that another has.
        needed /= 1 + 2 * sum(gain > 2 * needed for gain in gains.values())
        return kept | {link: found[link] for link in trusted if gains[link] > needed}

    def against(self, link: str, setting: Setting, trusted: Sequence[str]) -> float:
        """Nats against the link's maps: that it is unrelated to the place, or that its fixed radio has moved."""
        own, params, (offset, noise) = self.links[link], self._params, setting[link]
        sources = self._validated[0] * own.rssi[offset], self._validated[1] * own.multipath[noise]
        others = self._others(link, setting, trusted)
        agreed = np.exp(agreement(np.array([others, *sources])) + params.agreement_slack)
        spots, health = self._model.spots(self._state), Health(own.offsets[offset], own.offsets[noise])
        on_spot = [spots.familiarity(link, health.applied(self._visits[row].heard[link])) for row in own.rows]
        share = spots.links[link].share * np.array([self._visits[row].cell is None for row in own.rows])
        explained = np.log(share * np.array(on_spot) + (1 - share) * agreed + 1e-300) - own.misfits(offset, noise)
        against = -np.clip(explained, -params.most_per_visit, params.most_per_visit) - params.slack
        # Fingerprints err apart from each other however near their spots lie, unless the antenna has not moved.
        apart = np.ones(len(own.rows))
        for stay in spots.stays(link, [self._visits[row].heard[link] for row in own.rows]):
            apart[stay] = 1 / len(stay)
        worth = share * apart + (1 - share) * self._worth(link, others + sum(sources))
        unrelated = np.where(own.junk, params.most_per_visit, against * worth).sum()
        if not np.ptp(others, axis=1).any() or not len(moved := own.maps.if_moved(own.blocks["rssi"])):
            return float(unrelated)
        curve = self._curve(
            link, others + np.vstack([np.add(*sources)[None], self._validated[0] * moved + _anywhere(sources[1])]), 0
        )
        return float(max(unrelated, np.logaddexp.reduce(curve[1:]) - np.log(len(moved)) - curve[0]))

    def swaps(self, setting: Setting, trusted: Sequence[str]) -> dict[tuple[str, ...], tuple[float, float]]:
        """For pairs of links, the nats by which each one's readings fit the other's maps better than its own.

        The first figure may leave the multipath out. The second never does, and so compares with `against`.
        """
        found: dict[tuple[str, ...], tuple[float, float]] = {}
        for link, other in product(trusted, self._maps):
            own, maps = self.links[link], self._maps[other]
            if link == other or maps.shape() != own.maps.shape() or (other in trusted and other < link):
                continue
            pair = {link: other, other: link} if other in trusted else {link: other}
            alone, *gains = (self._gain(pair, setting, trusted, multipath) for multipath in get_args(Multipath))
            # The offsets that were fitted to the other reading are not free either.
            fitted = [name for name in trusted if setting[name][0] != self._before[name][0]]
            shared = sum(
                any(np.isin(self.links[name].rows, self.links[own].rows).any() for own in pair) for name in fitted
            )
            prior = shared * self._params.offset_nats - np.log(len(self._maps) - 1)
            found[link, other] = max(alone, *gains) + prior, max(gains) + prior
        return found

    def _gain(self, pair: Mapping[str, str], setting: Setting, trusted: Sequence[str], multipath: Multipath) -> float:
        """Nats from reading each link of `pair` by its partner's maps."""
        kept = {name: (name, self._nats(name, setting)) for name in trusted}
        swapped = {name: (name, self._nats(name, self._before)) for name in trusted}
        for link, other in pair.items():
            rssi, carried = self.links[link].read_by(self._maps[other], self._state.health_of(other))
            own = self._weights[1] * self.links[link].multipath[setting[link][1]]
            nats = {"left out": 0 * carried, "unrelated": _anywhere(own), "carried over": self._weights[1] * carried}
            swapped[link] = other, self._weights[0] * rssi + nats[multipath]
            kept[link] = link, kept[link][1] - own * (multipath == "left out")
        total, counted = 0.0, np.zeros(0, int)
        for link, other in pair.items():
            if len(rows := np.setdiff1d(self.links[link].rows, counted)):
                sides = []
                for name, reading in ((link, kept), (other, swapped)):
                    nats = self._total(reading)[np.ix_(rows, self._maps[name].columns)]
                    sides.append((self._evidence(self._maps[name], nats[None])[0], self._worth(name, nats).mean()))
                (before, worth), (after, other_worth) = sides
                total, counted = total + min(worth, other_worth) * (after - before), rows
        return total

    def _offset_curve(
        self, link: str, setting: Setting, trusted: Sequence[str], with_rssi: bool
    ) -> tuple[Floats, Ints]:
        """The evidence for each offset, and the noise floor that goes best with it."""
        own, (before, noise) = self.links[link], self._before[link]
        rssi = self._weights[0] * own.rssi + self._others(link, setting, trusted, with_rssi)
        multipath = self._weights[1] * own.multipath
        peaks = [each.max(axis=(0, 2), keepdims=True) for each in (rssi, multipath)]
        pairs = np.exp(rssi - peaks[0]).transpose(1, 0, 2) @ np.exp(multipath - peaks[1]).transpose(1, 2, 0)
        worth = self._worth(link, rssi[before] + multipath[noise]).mean()
        # A change of power moves the noise floor the other way, and by no more. Anything else is less likely.
        steps, rises = (own.offsets - own.offsets[before])[:, None], own.offsets - own.offsets[noise]
        matching = (steps * rises < 0) & (np.abs(rises) <= np.abs(steps) + 1)
        cost = np.where(rises == 0, 0, np.where(matching, 0.5, 1.5) * self._params.offset_nats)
        noises = (worth * np.log(pairs[~own.junk] + 1e-300).sum(axis=0) - cost).argmax(axis=1)
        return self._curve(link, rssi + multipath[noises], before) - cost[np.arange(len(noises)), noises], noises

    def _curve(self, link: str, nats: Floats, before: int) -> Floats:
        """The evidence for each hypothesis [H], from its nats [H, n, c]. Of equals, the one in force is the best."""
        own = self.links[link]
        curve = self._evidence(own.maps, nats[:, ~own.junk])
        rivals = nats[before], nats[curve.argmax()]
        worth = min(self._worth(link, each).mean() for each in rivals) * max(
            self._spread(link, each) for each in rivals
        )
        return worth * curve - 1e-3 * np.abs(np.arange(len(curve)) - before)

    @staticmethod
    def _evidence(maps: LinkMaps, nats: Floats) -> Floats:
        """[H] from nats [H, n, c], wherever the traffic may have kept to."""
        (regions, prior), peak = maps.regions, nats.max(axis=2, keepdims=True)
        return np.logaddexp.reduce((np.log(np.exp(nats - peak) @ regions + 1e-300) + peak).sum(axis=1) + prior, axis=1)

    def _worth(self, link: str, nats: Floats) -> Floats:
        """Of each visit [n], from its nats [n, c]: 1 if it is alone in its neighbourhood."""
        places = softmax(nats) @ self._maps[link].places
        apart = distances(places, places) / (self._params.same_error * self._model.area.reach)
        return 1 / np.exp(-0.5 * apart**2).sum(axis=1)

    def _spread(self, link: str, nats: Floats) -> float:
        """1 if visits, by their nats [n, c], range over the link's area. In a corner, a change may be a place."""
        places = self._maps[link].places[:, :2]
        ranged, whole = (np.sqrt(own.var(axis=0).sum()) for own in (softmax(nats) @ places, places))
        return float(min(1.0, ranged / (self._params.wide_traffic * whole + 1e-9)))

    def _nats(self, link: str, setting: Setting, with_rssi: bool = True) -> Floats:
        own, (offset, noise) = self.links[link], setting[link]
        return with_rssi * self._weights[0] * own.rssi[offset] + self._weights[1] * own.multipath[noise]

    def _others(self, link: str, setting: Setting, trusted: Sequence[str], with_rssi: bool = True) -> Floats:
        """Nats [n, c] of the link's visits and cells, from their labels and the other links."""
        total = self._total({name: (name, self._nats(name, setting, with_rssi)) for name in trusted if name != link})
        return total[np.ix_(self.links[link].rows, self._maps[link].columns)]

    def _total(self, reading: Reading) -> Floats:
        """Nats [visits, cells]."""
        total = self._prior.copy()
        for link, (mapped_as, nats) in reading.items():
            rows, nats = self.links[link].rows, nats * ~self.links[link].junk[:, None]
            elsewhere = nats.mean(axis=1, keepdims=True) - self._model.params.fusion.unsurveyed_penalty
            total[rows] += elsewhere
            total[np.ix_(rows, self._maps[mapped_as].columns)] += nats - elsewhere
        return total


def _anywhere(nats: Floats) -> Floats:
    """[n, 1]: what nats [n, c] come to if they are unrelated to where the visit was."""
    return np.logaddexp.reduce(nats, axis=1, keepdims=True) - np.log(nats.shape[1])


def agreement(log_likelihoods: Floats) -> Floats:
    """The log Bayes factor [...] that sources [sources, ..., cells] describe one cell, against each its own."""
    joint = np.logaddexp.reduce(log_likelihoods.sum(axis=0), axis=-1)
    apart = np.logaddexp.reduce(log_likelihoods, axis=-1).sum(axis=0)
    return joint - apart + (len(log_likelihoods) - 1) * np.log(log_likelihoods.shape[-1])
