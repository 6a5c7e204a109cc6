"""Tables of answers: a row per take or piece of one, and per method.

Columns: take (its id), method, ap (the strongest link's name), x, y and radius_90 in metres, and floor (a name or "").
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftloc.arrays import Floats
from driftloc.captures.stream import SCANS, Stream
from driftloc.evaluation.baselines import Baselines
from driftloc.model.model import Fix, Model
from driftloc.model.state import State
from driftloc.parallel import map_batched
from driftloc.steps.bursts import Heard, run_steps
from driftloc.surveys.survey import Survey
from driftloc.tally import Tally

COLUMNS = ["take", "method", "ap", "x", "y", "radius_90", "floor"]
MOST_WINDOWS = 10  # Of one take. Neighbouring windows err alike, so more would add time and little else.
Row = tuple[str, str, str, float, float, float, str]


@dataclass(frozen=True)
class Predicted:
    """Answers for whole takes and for single windows, each take's posterior [cells], and the packets' tally."""

    takes: pd.DataFrame
    windows: pd.DataFrame
    posteriors: dict[str, Floats]
    tally: Tally


def predict(
    model: Model, test: Survey[Stream], learnt: Sequence[State], baselines: Baselines, window: int
) -> Predicted:
    """Answers each take live, as a device would: with what the sessions before its own taught.

    learnt: the state after each session. The default also answers `afterwards`, with that, and `frozen`, with none.
    """
    states = [State(), *learnt]

    def one_take(take: str) -> tuple[list[Row], list[Row], Floats, Tally]:
        streams, session = test[take], test.labels[take].session
        observed = {link: run_steps(model.links[link].steps, stream) for link, stream in streams.items()}
        heard, state = {link: own for link, (own, _) in observed.items()}, states[session]
        whole, fix = answer_rows(take, heard, model, state, baselines)
        windows, length = list(whole), 1 if SCANS in streams else window
        if max(map(len, streams.values())) > length:
            pieces = map(model.observe, single_windows(list(streams.values()), length))
            windows = [row for piece in pieces for row in answer_rows(take, piece, model, state, baselines)[0]]
        for method, other in {"afterwards": states[session + 1], "frozen": states[0]}.items():
            whole.append(_row(take, method, whole[0][2], fix if other is state else model.fix(heard, other)))
        return whole, windows, fix.posterior.astype(np.float32), sum((own for _, own in observed.values()), Tally())

    results = map_batched(one_take, list(test), "predict")
    return Predicted(
        answer_table(row for whole, _, _, _ in results for row in whole),
        answer_table(row for _, windows, _, _ in results for row in windows),
        {take: posterior for take, (_, _, posterior, _) in zip(test, results, strict=True)},
        sum((tally for *_, tally in results), Tally()),
    )


def answer_rows(take: str, heard: Heard, model: Model, state: State, baselines: Baselines) -> tuple[list[Row], Fix]:
    """Every method's answer, and the default's fix."""
    fixes = model.fixes(heard, list(model.fusions), state)
    ap = SCANS if SCANS in heard else fixes["default"].ap
    rows = [_row(take, method, ap, fix) for method, fix in fixes.items()]
    plain = [
        (take, method, ap, x, y, np.nan, floor) for method, (((x, y),), (floor,)) in baselines.answer(heard).items()
    ]
    return rows + plain, fixes["default"]


def _row(take: str, method: str, ap: str, fix: Fix) -> Row:
    return take, method, ap, fix.x, fix.y, fix.radius_90, fix.floor or ""


def answer_table(rows: Iterable[Row]) -> pd.DataFrame:
    # With no rows, the numbers would have no type.
    return pd.DataFrame(list(rows), columns=COLUMNS).astype(dict.fromkeys(("x", "y", "radius_90"), float))


def single_windows(streams: Sequence[Stream], length: int) -> Iterator[list[Stream]]:
    """The take in pieces of `length` packets per link, each to be located alone."""
    count = max(1, max(map(len, streams)) // length)
    for index in np.unique(np.linspace(0, count - 1, MOST_WINDOWS).astype(int)).tolist():
        yield [stream[index * length : (index + 1) * length] for stream in streams if len(stream) > index * length]
