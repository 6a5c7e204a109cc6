"""Judges each link with CSI on a session's visits: by how much it is offset, and whether its maps still hold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftloc.model.model import Model
from driftloc.model.state import MOST_EVIDENCE, Health, State
from driftloc.upkeep.changes import against, swaps
from driftloc.upkeep.evidence import Visit
from driftloc.upkeep.offsets import best_setting
from driftloc.upkeep.trial import Trial

FEWEST_FOR_DEVICE = 3


def judge_links(model: Model, state: State, visits: Sequence[Visit]) -> dict[str, Health]:
    """The health of each link that `visits` hear. They are aligned, but no offset has been taken from them."""
    trial, health = Trial(model, state, visits), {}
    trusted, limit = sorted(trial.links), model.params.alarm.limit
    carried = model.params.alarm.memory * limit
    while trusted:
        setting = best_setting(trial, trusted)
        evidence = {
            (link,): against(trial, link, setting, trusted) + carried * state.health_of(link).evidence
            for link in trusted
        }
        every = {links: (nats, nats) for links, nats in evidence.items()} | swaps(trial, setting, trusted)
        # A site is much like its mirror image, so one fault often has several readings. The likeliest is blamed.
        if not (doubted := [links for links, (most, _) in every.items() if most >= limit]):
            break
        worst = max(doubted, key=lambda links: every[links][1])
        # They mislead about the others too, so those are judged again without them.
        for link in sorted(set(worst) & set(trusted)):
            share, broken = min(every[worst][0] / limit, MOST_EVIDENCE), bool(trial.links[link].junk.mean() > 0.5)
            health[link] = replace(state.health_of(link), evidence=share, missed=0.0, broken=broken)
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
