"""Follows a survey's test sessions in turn, as a device would."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from driftloc.captures.stream import Stream
from driftloc.live.replay import windows_of
from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.parallel import map_batched
from driftloc.steps.bursts import Heard
from driftloc.surveys.survey import Survey
from driftloc.upkeep.adaptation import adapt
from driftloc.upkeep.status import status


def follow_sessions(model: Model, traffic: Survey[Stream], strangers: Mapping[str, Stream], count: int) -> list[State]:
    """The state after each of the sessions numbered below `count`. One in which no link was heard changes nothing."""

    def visits(take: str) -> list[Heard]:
        streams = [*traffic[take].values(), *([strangers[take]] if take in strangers else [])]
        if traffic.labels[take].walk:
            return [model.observe(window.streams) for window in windows_of(model, streams)]
        return [model.observe(streams)]

    takes, states = [take for take, label in traffic.labels.items() if label.session < count], [State()]
    heard = [
        (take, own) for take, each in zip(takes, map_batched(visits, takes, "features"), strict=True) for own in each
    ]
    for number in range(count):
        session = [own for take, own in heard if traffic.labels[take].session == number]
        states.append(adapt(model, states[-1], session))
    return states[1:]


def session_figures(model: Model, sessions: Mapping[str, list[str]], states: Sequence[State]) -> dict[str, Any]:
    """From each session's takes, by its name, and the state after it."""
    figures = {}
    for (name, takes), state in zip(sessions.items(), states, strict=True):
        links = Counter(own["status"] for own in status(model, state)["links"].values())
        figures[name or "test"] = {"captures": len(takes), "drift": state.drift, "alarm": state.alarm, "links": links}
    return figures
