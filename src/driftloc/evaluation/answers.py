"""Tables of answers: a row per take or piece of one, and per method.

Columns: take (its id), method, ap (the strongest link's name), x, y and radius_90 in metres, and floor (a name or "").
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftloc.arrays import Floats
from driftloc.captures.stream import Stream
from driftloc.evaluation.baselines import Baselines
from driftloc.model.model import Fix, Model
from driftloc.model.state import State
from driftloc.parallel import map_batched
from driftloc.steps.bursts import Heard
from driftloc.steps.step import run_steps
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
    model: Model, test: Survey[Stream], states: Mapping[int, State], baselines: Baselines, window: int
) -> Predicted:
    """Answers each take as a device would, with the state of its session."""

    def one_take(take: str) -> tuple[list[Row], list[Row], Floats, Tally]:
        streams, state = test[take], states[test.labels[take].session]
        observed = {link: run_steps(model.links[link].steps, stream) for link, stream in streams.items()}
        whole, fix = answer_rows(take, {link: own for link, (own, _) in observed.items()}, model, state, baselines)
        pieces = map(model.observe, single_windows(list(streams.values()), window))
        windows = [row for heard in pieces for row in answer_rows(take, heard, model, state, baselines)[0]]
        return whole, windows, fix.posterior, sum((tally for _, tally in observed.values()), Tally())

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
    ap = fixes["default"].ap
    rows = [(take, method, ap, fix.x, fix.y, fix.radius_90, fix.floor or "") for method, fix in fixes.items()]
    plain = [
        (take, method, ap, x, y, np.nan, floor) for method, (((x, y),), (floor,)) in baselines.answer(heard).items()
    ]
    return rows + plain, fixes["default"]


def answer_table(rows: Iterable[Row]) -> pd.DataFrame:
    # With no rows, the numbers would have no type.
    return pd.DataFrame(list(rows), columns=COLUMNS).astype(dict.fromkeys(("x", "y", "radius_90"), float))


def single_windows(streams: Sequence[Stream], length: int) -> Iterator[list[Stream]]:
    """The take in pieces of `length` packets per link, each to be located alone."""
    count = max(1, max(map(len, streams)) // length)
    for index in np.unique(np.linspace(0, count - 1, MOST_WINDOWS).astype(int)).tolist():
        yield [stream[index * length : (index + 1) * length] for stream in streams if len(stream) > index * length]
