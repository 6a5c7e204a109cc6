"""Finds by how much each link's RSSI and noise floor have moved."""

from collections.abc import Sequence

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.upkeep.trial import Setting, Trial


def best_setting(trial: Trial, trusted: Sequence[str]) -> Setting:
    """All links may have moved at once, so each is first tried without the others' RSSI."""
    found, gains, kept = dict(trial.before), {}, dict(trial.before)
    alone = max(sum(link in visit.heard for link in trusted) for visit in trial.visits) == 1
    for sweep in range(1 if alone else 3):
        for link in trusted:
            (curve, noises), before = _offset_curve(trial, link, found, trusted, sweep > 0), trial.before[link][0]
            found[link], kept[link] = ((at, int(noises[at])) for at in (int(curve.argmax()), before))
            gains[link] = curve.max() - curve[before]
    # Offsets can vouch for each other, and yet all together explain nothing more than none do.
    steps = np.array([found[link][0] - kept[link][0] for link in trusted])
    changes = 1 + min(np.sum(np.abs(steps - common) >= trial.params.notable_db) for common in (0, np.median(steps))) / 2
    for link in trusted if not alone else ():
        nats = np.array([trial.others(link, own, trusted) + trial.nats(link, own) for own in (kept, found)])
        gains[link] = min(gains[link], np.diff(trial.curve(link, nats, 0))[0] / changes)
    needed = trial.params.offset_nats
    # Where some have surely moved, it takes less to believe that another has.
    needed /= 1 + 2 * sum(gain > 2 * needed for gain in gains.values())
    return kept | {link: found[link] for link in trusted if gains[link] > needed}


def _offset_curve(
    trial: Trial, link: str, setting: Setting, trusted: Sequence[str], with_rssi: bool
) -> tuple[Floats, Ints]:
    """The evidence for each offset, and the noise floor that goes best with it."""
    own, (before, noise) = trial.links[link], trial.before[link]
    rssi = trial.weights[0] * own.rssi + trial.others(link, setting, trusted, with_rssi)
    multipath = trial.weights[1] * own.multipath
    peaks = [each.max(axis=(0, 2), keepdims=True) for each in (rssi, multipath)]
    pairs = np.exp(rssi - peaks[0]).transpose(1, 0, 2) @ np.exp(multipath - peaks[1]).transpose(1, 2, 0)
    worth = trial.worth(link, rssi[before] + multipath[noise]).mean()
    # A change of power moves the noise floor the other way, and by no more. Anything else is less likely.
    steps, rises = (own.offsets - own.offsets[before])[:, None], own.offsets - own.offsets[noise]
    matching = (steps * rises < 0) & (np.abs(rises) <= np.abs(steps) + 1)
    cost = np.where(rises == 0, 0, np.where(matching, 0.5, 1.5) * trial.params.offset_nats)
    noises = (worth * np.log(pairs[~own.junk] + 1e-300).sum(axis=0) - cost).argmax(axis=1)
    return trial.curve(link, rssi + multipath[noises], before) - cost[np.arange(len(noises)), noises], noises
