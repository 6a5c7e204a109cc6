"""Tables of answers: a row per take or piece of one, and per method.

Columns: take (its id), method, ap (the strongest link's name), x, y and radius_90 in metres, floor and room (names or
""), and time_s: along a walk, from its start. With rooms alone, floors are the model's own, one to a room.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from driftloc.captures.stream import SCANS, STRANGERS, Stream
from driftloc.evaluation.baselines import Baselines
from driftloc.live.following import located
from driftloc.live.replay import followed
from driftloc.model.model import Fix, Model
from driftloc.model.state import State
from driftloc.parallel import map_batched
from driftloc.steps.bursts import Bursts, Heard, run_steps, strongest
from driftloc.surveys.survey import IN_ROOM, Survey
from driftloc.tally import Tally

PROTOCOLS = ("afterwards", "frozen")
TRACKED = ("default", *PROTOCOLS, "no_routes")
MOST_WINDOWS = 10  # Of one take. Neighbouring windows err alike, so more would add time and little else.


class Row(NamedTuple):
    take: str
    method: str
    ap: str
    x: float = np.nan
    y: float = np.nan
    radius_90: float = np.nan
    floor: str = ""
    room: str = ""
    time_s: float = np.nan


@dataclass(frozen=True)
class Predicted:
    """Answers for whole takes or along walks, those for single windows, and the packets' tally."""

    takes: pd.DataFrame
    windows: pd.DataFrame
    tally: Tally


def predict(
    model: Model,
    test: Survey[Stream],
    strangers: Mapping[str, Stream],
    learnt: Sequence[State],
    baselines: Baselines,
    window: int | None,
    protocols: Collection[str] = PROTOCOLS,
) -> Predicted:
    """Answers each take live, as a device would: with what the sessions before its own taught.

    learnt: the state after each session. window: the packets of a single window, or None to answer whole takes alone.
    protocols: in which the default answers too: `afterwards`, with its own session's state, and `frozen`, with none.
    """
    states = [State(), *learnt]

    def one_take(take: str) -> tuple[list[Row], list[Row], Tally]:
        streams, session = test[take], test.labels[take].session
        observed = {link: run_steps(model.links[link].steps, stream) for link, stream in streams.items()}
        heard, state = {link: own for link, (own, _) in observed.items()}, states[session]
        heard |= {STRANGERS: Bursts.of_scans(strangers[take])} if take in strangers else {}
        others = {name: states[session + 1 if name == "afterwards" else 0] for name in protocols}
        tally = sum((own for _, own in observed.values()), Tally())
        if test.labels[take].walk and model.area.placed:
            rows = walk_rows(take, list(streams.values()), model, {"default": state, **others}, baselines)
            rows = [row._replace(ap=model.links[SCANS if SCANS in heard else strongest(heard)].name) for row in rows]
            alone = [row._replace(method="default") for row in rows if row.method == "untracked"]
            return rows, alone + [row for row in rows if row.method not in (*TRACKED, "untracked")], tally
        whole = answer_rows(take, heard, model, state, baselines)
        windows, length = list(whole), 1 if SCANS in streams else window
        if window and length and max(map(len, streams.values())) > length:
            pieces = map(model.observe, single_windows(list(streams.values()), length))
            windows = [row for piece in pieces for row in answer_rows(take, piece, model, state, baselines)]
        for method, other in others.items():
            again = (
                whole[0]
                if other is state
                else row_of(take, method, whole[0].ap, located(model, heard, other, _device(model)))
            )
            whole.append(again._replace(method=method))
        return whole, windows, tally

    results = map_batched(one_take, list(test), "predict")
    return Predicted(
        answer_table(row for whole, _, _ in results for row in whole),
        answer_table(row for _, windows, _ in results for row in windows),
        sum((tally for *_, tally in results), Tally()),
    )


def walk_rows(
    take: str, streams: list[Stream], model: Model, states: Mapping[str, State], baselines: Baselines
) -> list[Row]:
    """For each window: the tracked answer under each of `states`, and under the first every other method's."""
    rows, done = [], dict[int, list[Row]]()
    for method, state in states.items():
        if id(state) not in done:
            done[id(state)] = []
            for time_s, found in followed(model, streams, state):
                done[id(state)].append(row_of(take, method, "", found.tracked)._replace(time_s=time_s))
                if method == "default":
                    own = answer_rows(take, found.heard, model, state, baselines, found.single)
                    own[0] = own[0]._replace(method="untracked")
                    own += [row_of(take, "no_routes", "", found.on_map)] * bool(model.routes)
                    rows += [row._replace(time_s=time_s) for row in own]
        rows += [row._replace(method=method) for row in done[id(state)]]
    return rows


def answer_rows(
    take: str, heard: Heard, model: Model, state: State, baselines: Baselines, default: Fix | None = None
) -> list[Row]:
    """Every method's answer, the default's first."""
    fixes = model.fixes(heard, list(model.fusions), state)
    if default or model.routes or model.devices:
        fixes["default"] = default or located(model, heard, state, _device(model))
    ap = SCANS if SCANS in heard else fixes["default"].ap
    plain = [
        Row(take, method, ap, x, y, np.nan, floor, model.area.room_at((floor, x, y)) or "")
        for method, (((x, y),), (floor,)) in baselines.answer(heard).items()
    ]
    return [row_of(take, method, ap, fix) for method, fix in fixes.items()] + plain


def _device(model: Model) -> str | None:
    return next(iter(model.devices), None)


def row_of(take: str, method: str, ap: str, fix: Fix | None) -> Row:
    if fix is None:
        return Row(take, method, ap)
    floor, room = fix.floor or "", fix.room or ""
    if np.isnan(fix.x):
        return Row(take, method, ap, 0.0, 0.0, np.nan, floor + IN_ROOM + room, room)
    return Row(take, method, ap, fix.x, fix.y, fix.radius_90, floor, room)


def answer_table(rows: Iterable[Row]) -> pd.DataFrame:
    # With no rows, the numbers would have no type.
    return pd.DataFrame(list(rows), columns=Row._fields).astype(dict.fromkeys(("x", "y", "radius_90", "time_s"), float))


def single_windows(streams: Sequence[Stream], length: int) -> Iterator[list[Stream]]:
    """The take in pieces of `length` packets per link, each to be located alone."""
    count = max(1, max(map(len, streams)) // length)
    for index in np.unique(np.linspace(0, count - 1, MOST_WINDOWS).astype(int)).tolist():
        yield [stream[index * length : (index + 1) * length] for stream in streams if len(stream) > index * length]
