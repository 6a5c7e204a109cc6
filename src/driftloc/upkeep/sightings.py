"""Where a session's visits were, by their labels or by the links other than the one that is to learn from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import STRANGERS
from driftloc.model.model import Answers, Model
from driftloc.model.state import Health, State
from driftloc.steps.bursts import Heard, with_csi
from driftloc.terms.term import Sighting
from driftloc.upkeep.evidence import Visit

MOSTLY = 0.9


def sightings(model: Model, state: State, visits: Sequence[Visit]) -> dict[str, list[Sighting]]:
    """By link. None learns from a position that it had a say in, and so from its own mistakes.

    A sound link learns only from labels: a few other links place a visit too roughly to better its survey.
    """
    found = defaultdict(list)
    for visit in visits:
        heard = {link: state.health_of(link).applied(bursts) for link, bursts in visit.heard.items()}
        for link in [*with_csi(heard), *[STRANGERS] * (STRANGERS in heard)]:
            posterior: Floats = np.zeros(len(model.area.cells))
            still = True
            if visit.cell is not None:
                posterior[visit.cell] = 1
            elif link != STRANGERS and (state.health_of(link).broken or not state.health_of(link).changed):
                continue
            elif answers := _located(model, state, {other: heard[other] for other in heard if other != link}):
                posterior, still = _posterior(model, answers), answers.still
            own = posterior[model.area.support_of(link)]
            if own.sum() > MOSTLY:
                found[link].append(Sighting(heard[link], own / own.sum(), visit.cell is not None, still))
    return dict(found)


def missed_links(model: Model, state: State, visits: Sequence[Visit]) -> dict[str, Health]:
    """The health of the links that no visit hears, with the visits added that were where the survey heard them."""
    unheard = model.csi_links.keys() - {link for visit in visits for link in visit.heard}
    missed: Counter[str] = Counter()
    as_if_gone = replace(state, health=state.health | dict.fromkeys(unheard, Health(missed=np.inf)))
    for visit in visits if unheard else ():
        heard = {link: state.health_of(link).applied(bursts) for link, bursts in visit.heard.items()}
        if answers := _located(model, as_if_gone, heard):  # Their silence would move it from where they are missed.
            posterior = _posterior(model, answers)
            missed.update(link for link in unheard if posterior[model.area.support[link]].sum() > MOSTLY)
    return {
        link: replace(state.health_of(link), missed=state.health_of(link).missed + count)
        for link, count in sorted(missed.items())
    }


def _located(model: Model, state: State, corrected: Heard) -> Answers | None:
    if all(state.health_of(link).suspect for link in with_csi(corrected)):
        return None
    answers = model.answer_corrected(corrected, ["default"], state)
    return answers if answers.usable else None


def _posterior(model: Model, answers: Answers) -> Floats:
    posterior, answer = np.zeros(len(model.area.cells)), answers.by_method["default"]
    posterior[answer.cells] = answer.posteriors[0]
    return posterior
