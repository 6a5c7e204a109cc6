"""How the error moves from one test session to the next."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from driftloc.evaluation.scores import BY_SESSION, METHODS
from driftloc.report.canvas import canvas

MOST_TICKS = 13


def draw_sessions(path: Path, label: str, sessions: Mapping[str, Mapping[str, Any]]) -> None:
    """From `per_session` of metrics.json."""
    names = list(sessions)
    with canvas(path, f"{label}: error by test session", size=(7.0, 4.0)) as (axes,):
        for method in BY_SESSION:
            if points := [(at, own[method]["mde_m"]) for at, own in enumerate(sessions.values()) if method in own]:
                style = {"color": "black", "linewidth": 2.2, "zorder": 3} if method == "default" else {"linewidth": 1.1}
                title = "Default, live" if method == "default" else METHODS[method]
                axes.plot(*zip(*points, strict=True), ".-", label=title, **style)
        ticks = range(0, len(names), -(-len(names) // MOST_TICKS))
        axes.set_xticks(ticks, [names[at] for at in ticks])
        axes.set(xlabel="session, oldest first", ylabel="mean error, m", ylim=(0, None))
        axes.figure.legend(loc="outside lower center", ncols=2)
