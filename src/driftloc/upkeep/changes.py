"""The evidence that a link's maps no longer hold: it is unrelated to the place, has moved, or has been swapped."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from driftloc.arrays import Floats
from driftloc.model.state import Health
from driftloc.upkeep.trial import Setting, Trial

Multipath = Literal["left out", "unrelated", "carried over", "made again"]
"""In a swap, from the cheapest reading to the exact one."""
MOST_PARTNERS = 6


@dataclass(frozen=True)
class Doubt:
    """Nats against some links' maps. most: by any reading. whole: by the best that leaves no evidence out, which
    compares with another doubt's. swap: for reading two links as each other, where that was tried.
    """

    most: float
    whole: float
    swap: float = -np.inf


def against(trial: Trial, link: str, setting: Setting, trusted: Sequence[str]) -> float:
    """Nats against the link's maps: that it is unrelated to the place, or that its fixed radio has moved."""
    own, params, (offset, noise) = trial.links[link], trial.params, setting[link]
    sources = trial.validated[0] * own.rssi[offset], trial.validated[1] * own.multipath[noise]
    others = trial.others(link, setting, trusted)
    agreed = np.exp(agreement(np.array([others, *sources])) + params.agreement_slack)
    spots, health = trial.model.spots(trial.state), Health(own.offsets[offset], own.offsets[noise])
    on_spot = [spots.familiarity(link, health.applied(trial.visits[row].heard[link])) for row in own.rows]
    share = spots.links[link].share * np.array([trial.visits[row].cell is None for row in own.rows])
    explained = np.log(share * np.array(on_spot) + (1 - share) * agreed + 1e-300) - own.misfits(offset, noise)
    against = -np.clip(explained, -params.most_per_visit, params.most_per_visit) - params.slack
    # Fingerprints err apart from each other however near their spots lie, unless the antenna has not moved.
    apart = np.ones(len(own.rows))
    for stay in spots.stays(link, [trial.visits[row].heard[link] for row in own.rows]):
        apart[stay] = 1 / len(stay)
    worth = share * apart + (1 - share) * trial.worth(link, others + sum(sources))
    unrelated = np.where(own.junk, params.most_per_visit, against * worth).sum()
    if not np.ptp(others, axis=1).any() or not len(moved := own.maps.if_moved(own.blocks["rssi"])):
        return float(unrelated)
    curve = trial.curve(
        link, others + np.vstack([np.add(*sources)[None], trial.validated[0] * moved + _anywhere(sources[1])]), 0
    )
    return float(max(unrelated, np.logaddexp.reduce(curve[1:]) - np.log(len(moved)) - curve[0]))


def swaps(trial: Trial, setting: Setting, alone: Mapping[str, float]) -> dict[tuple[str, ...], Doubt]:
    """For pairs of links, the nats by which each one's readings fit the other's maps better than its own.

    alone: the nats against each link that is still trusted.
    """
    found: dict[tuple[str, ...], Doubt] = {}
    trusted, (*rough, exact) = list(alone), get_args(Multipath)
    for link, other in [(own, near) for own in trusted for near in _neighbours(trial, own)]:
        if (other, link) in found:
            continue
        pair = {link: other, other: link} if other in trusted else {link: other}
        # The offsets that were fitted to the other reading are not free either.
        heard = set().union(*(trial.together[name] for name in pair))
        shared = sum(setting[name][0] != trial.before[name][0] for name in trusted if name in heard)
        prior, fitted = -np.log(len(trial.maps) - 1), shared * trial.params.offset_nats
        partial, *gains = (_gain(trial, pair, setting, trusted, multipath) + prior + fitted for multipath in rough)
        likely = max(partial, *gains, *(alone[name] - trial.params.limit for name in pair)) > 0
        swap = _gain(trial, pair, setting, trusted, exact) + prior if likely and other in trusted else -np.inf
        # Acting on a false swap gives wrong answers and no alarm, so it takes twice the evidence, unless it undoes one.
        sure = swap - trial.params.limit * (trial.state.read_as.get(link) != other)
        found[link, other] = Doubt(max(partial, *gains, sure), max(*gains, swap + fitted), sure)
    return found


def mirrored(
    trial: Trial, pair: tuple[str, ...], trusted: Sequence[str], likely: Collection[tuple[str, ...]]
) -> tuple[str, ...]:
    """The other links, if a change to them cannot be told from a swap of `pair`.

    Reflecting the site between two fixed radios swaps them and moves every other. Where one other is heard with them,
    or two and both readings are among the `likely`, only retaken points tell those apart. Undoing a swap is likelier
    than either.
    """
    others = tuple(name for name in trusted if name not in pair and trial.together[name] & set(pair))
    rivalled = len(others) == 2 and pair in likely and any(set(own) <= set(others) for own in likely)
    retaken = {visit.cell for visit in trial.visits if visit.cell is not None and visit.heard.keys() & set(pair)}
    undoes = any(trial.state.read_as.get(own[0]) == own[1] for own in (pair, others) if len(own) == 2)
    settled = undoes or len(retaken) >= trial.params.fewest_retaken
    return others if (len(others) == 1 or rivalled) and set(pair) <= set(trusted) and not settled else ()


def _neighbours(trial: Trial, link: str) -> list[str]:
    """The nearest links by whose maps it can be read."""
    own = trial.maps[link]
    alike = [name for name, maps in trial.maps.items() if name != link and maps.shape == own.shape]
    return sorted(alike, key=lambda name: float(np.linalg.norm(trial.maps[name].centre - own.centre)))[:MOST_PARTNERS]


def _gain(
    trial: Trial, pair: Mapping[str, str], setting: Setting, trusted: Sequence[str], multipath: Multipath
) -> float:
    """Nats from reading each link of `pair` by its partner's maps."""
    heard = [name for name in trusted if any(name in trial.together[link] for link in pair)]
    kept, swapped = ({name: (name, trial.nats(name, own)) for name in heard} for own in (setting, trial.before))
    for link, other in pair.items():
        rssi, carried = trial.links[link].read_by(
            trial.maps[other], trial.state.health_of(other), multipath == "made again"
        )
        own = trial.weights[1] * trial.links[link].multipath[setting[link][1]]
        ways = {"left out": 0 * carried, "unrelated": _anywhere(own)}
        swapped[link] = other, trial.weights[0] * rssi + ways.get(multipath, trial.weights[1] * carried)
        kept[link] = link, kept[link][1] - own * (multipath == "left out")
    total, counted = 0.0, np.zeros(0, int)
    for link, other in pair.items():
        if len(rows := np.setdiff1d(trial.links[link].rows, counted)):
            sides = []
            for name, reading in ((link, kept), (other, swapped)):
                nats = trial.total(reading, rows, name)
                sides.append((trial.evidence(trial.maps[name], nats[None])[0], trial.worth(name, nats).mean()))
            (before, worth), (after, other_worth) = sides
            total, counted = total + min(worth, other_worth) * (after - before), rows
    return total


def _anywhere(nats: Floats) -> Floats:
    """[n, 1]: what nats [n, c] come to if they are unrelated to where the visit was."""
    return np.logaddexp.reduce(nats, axis=1, keepdims=True) - np.log(nats.shape[1])


def agreement(log_likelihoods: Floats) -> Floats:
    """The log Bayes factor [...] that sources [sources, ..., cells] describe one cell, against each its own."""
    joint = np.logaddexp.reduce(log_likelihoods.sum(axis=0), axis=-1)
    apart = np.logaddexp.reduce(log_likelihoods, axis=-1).sum(axis=0)
    return joint - apart + (len(log_likelihoods) - 1) * np.log(log_likelihoods.shape[-1])
