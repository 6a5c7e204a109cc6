"""Judges each link with CSI on a session's visits: by how much it is offset, and whether its maps still hold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftloc.model.model import Model
from driftloc.model.state import MOST_EVIDENCE, Health, State
from driftloc.upkeep.changes import Doubt, against, mirrored, swaps
from driftloc.upkeep.evidence import Visit
from driftloc.upkeep.offsets import best_setting
from driftloc.upkeep.trial import Trial

FEWEST_FOR_DEVICE = 3
RIVAL_SHARE = 0.5  # Of the likeliest reading's evidence, from which another rivals it.


def judge_links(model: Model, state: State, visits: Sequence[Visit]) -> tuple[dict[str, Health], tuple[str, ...]]:
    """The health of each link that `visits` hear, and any two that are suspect for having clearly been swapped.

    The visits are aligned, but no offset has been taken from them.
    """
    trial, health, swapped = Trial(model, state, visits), {}, tuple[str, ...]()
    trusted, limit = sorted(trial.links), model.params.alarm.limit
    carried = model.params.alarm.memory * limit
    while trusted:
        setting = best_setting(trial, trusted)
        evidence = {
            link: against(trial, link, setting, trusted) + carried * state.health_of(link).evidence for link in trusted
        }
        every = {(link,): Doubt(nats, nats) for link, nats in evidence.items()} | swaps(trial, setting, evidence)
        # A site is much like its mirror image, so one fault often has several readings. The likeliest is blamed.
        if not (doubted := [links for links, doubt in every.items() if doubt.most >= limit]):
            break
        worst = max(doubted, key=lambda links: every[links].whole)
        likely = [links for links in doubted if every[links].whole >= RIVAL_SHARE * every[worst].whole]
        twins = {pair: mirrored(trial, pair, trusted, likely) for pair in doubted if len(pair) == 2}
        torn = (pair + twin for pair, twin in twins.items() if twin and (worst == pair or {*worst} <= {*twin}))
        if either := next(torn, ()):
            # To act on the wrong one would mirror every answer. Each is only just suspect, so retakes can clear it.
            worst, every[either] = either, Doubt(limit, limit)
        swapped = swapped or (worst if every[worst].swap >= limit else ())
        # They mislead about the others too, so those are judged again without them.
        for link in sorted(set(worst) & set(trusted)):
            share, broken = min(every[worst].most / limit, MOST_EVIDENCE), bool(trial.links[link].junk.mean() > 0.5)
            health[link] = replace(state.health_of(link), evidence=share, missed=0.0, broken=broken)
            trusted.remove(link)
    for link in trusted:
        offset, noise = trial.links[link].offsets[list(setting[link])].tolist()
        # Motion raises the noise floor too, so only the part that a change of power explains is kept.
        noise = noise if noise * offset < 0 else 0.0
        health[link] = Health(offset, noise, max(0.0, evidence[link] / limit), remapped=state.health_of(link).remapped)
    return _with_device_offset(model, state, health), swapped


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
