"""The drift score: how much evidence has gathered that the survey no longer explains the traffic.

Each new visit gives a Bayes factor for "this is somewhere in the surveyed site" against "this is unrelated to it".
The score is Page's cumulative sum of the evidence against, as a share of what raises the alarm.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import Stream
from driftloc.model.fusion import gather
from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.parallel import map_batched
from driftloc.steps.bursts import Heard, strongest
from driftloc.surveys.survey import Survey
from driftloc.upkeep.adaptation import adapt, unseen


def follow(model: Model, state: State, session: Collection[Heard]) -> State:
    """Scores a session by what was known before it, then learns from it."""
    return replace(adapt(model, state, session), drift=drift_score(model, state, session))


def follow_sessions(model: Model, traffic: Survey[Stream], count: int) -> list[State]:
    """The state after each of the sessions numbered below `count`. One in which no link was heard changes nothing."""
    takes, states = list(traffic), [State()]
    heard = map_batched(lambda take: model.observe(traffic[take].values()), takes, "features")
    for number in range(count):
        session = [own for take, own in zip(takes, heard, strict=True) if traffic.labels[take].session == number]
        states.append(follow(model, states[-1], session))
    return states[1:]


def session_figures(sessions: Mapping[str, list[str]], states: Sequence[State]) -> dict[str, Any]:
    """From each session's takes, by its name, and the state after it."""
    return {
        name or "test": {"captures": len(takes), "drift": state.drift, "alarm": state.alarm}
        for (name, takes), state in zip(sessions.items(), states, strict=True)
    }


def drift_score(model: Model, state: State, session: Iterable[Heard]) -> float:
    """From 0 to 1, the alarm. There it stays, since what is learnt from then on may be wrong and yet look right."""
    if state.alarm:
        return state.drift
    by_link: dict[str, list[Heard]] = {}
    for take in unseen(state, session).values():
        heard = model.aligned(take, state)
        by_link.setdefault(strongest(heard), []).append(heard)
    params, against = model.params.alarm, 0.0
    for link, takes in by_link.items():
        for index in model.spots(state).new_visits(link, [heard[link] for heard in takes]):
            explained = _explained(model, state, takes[index])
            against -= np.clip(explained, -params.most_per_visit, params.most_per_visit) + params.slack
    return float(np.clip(state.drift + against / params.limit, 0, 1))


def _explained(model: Model, state: State, heard: Heard) -> float:
    """Nats. On a spot, the fingerprint should be recognised. Elsewhere, separate sources should agree on the place."""
    spots, weights = model.spots(state), model.fusions["default"].weights
    terms = {name: term for name, term in model.weighted_terms(state).items() if weights.get(name)}
    evidence = [gather({link: bursts}, terms, model.area, model.params.fusion) for link, bursts in heard.items()]
    common = reduce(np.intersect1d, [each.cells for each in evidence])
    sources: dict[int | bool, Floats] = {}
    for index, each in enumerate(evidence):
        for name, likelihood in each.terms.items():
            # The sources are the links, or with only one, its RSSI and its CSI.
            source = index if len(heard) > 1 else name == "rssi"
            sources[source] = sources.get(source, 0) + weights[name] * likelihood[0, np.isin(each.cells, common)]
    on_spot = np.mean([spots.familiarity(link, bursts) for link, bursts in heard.items()])
    share = np.mean([spots.links[link].share for link in heard])
    elsewhere = np.exp(agreement(np.array(list(sources.values()))) + model.params.alarm.agreement_slack)
    return float(np.log(share * on_spot + (1 - share) * elsewhere))


def agreement(log_likelihoods: Floats) -> float:
    """The log Bayes factor that sources [sources, cells] describe one cell, against each a cell of its own."""
    if not log_likelihoods.size:
        return 0.0
    joint, apart = np.logaddexp.reduce(log_likelihoods.sum(axis=0)), np.logaddexp.reduce(log_likelihoods, axis=1)
    return float(joint - apart.sum() + (len(apart) - 1) * np.log(log_likelihoods.shape[1]))
