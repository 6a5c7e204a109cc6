"""What an outside model is given: the splits of a survey, as takes that hold nothing that could leak."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from driftloc.arrays import Floats
from driftloc.captures.stream import Stream
from driftloc.fitting import Fitted
from driftloc.live.replay import windows_of
from driftloc.surveys.survey import Survey

Take = dict[str, Stream]
"""By the name of each link."""
UNSCORED = -1


@dataclass(frozen=True)
class Session:
    """rows: for each take, the place of our own answer to it in the table of those, or UNSCORED."""

    takes: list[Take]
    rows: list[int]


@dataclass(frozen=True)
class Trial:
    """A survey with its positions in metres [takes, 2], and the sessions that follow it, oldest first."""

    takes: list[Take]
    positions: Floats
    sessions: list[Session]


def blinded(streams: Mapping[str, Stream], names: Mapping[str, str]) -> Take:
    """With zeros in the null bins, and timed from its own start."""
    heard = {link: own for link, own in streams.items() if len(own)}
    start_ns = min(own.times[0] for own in heard.values())
    return {
        names[link]: replace(
            own,
            transmitter=names[link],
            csi=own.csi * np.isin(own.layout.subcarriers, own.layout.occupied),
            time_ns=own.times - start_ns,
        )
        for link, own in heard.items()
    }


def parts_of(take: Mapping[str, Stream], count: int) -> Iterator[Take]:
    """`count` consecutive parts. A link with fewer frames than that repeats some."""
    for part in range(count):
        firsts = {link: len(own) * part // count for link, own in take.items()}
        yield {
            link: own[firsts[link] : max(firsts[link] + 1, len(own) * (part + 1) // count)]
            for link, own in take.items()
        }


def on_test(fitted: Fitted, ours: pd.DataFrame) -> list[Trial]:
    """The test sessions in turn. A walk is asked window by window, as it is of the tracker."""
    names, moments = fitted.decoded.links.names, ours["time_s"].fillna(-1)
    row_of = {key: row for row, key in enumerate(zip(ours["take"], moments, strict=True))}

    def asked(test: Survey[Stream]) -> Iterator[tuple[Take, int]]:
        for take, streams in test.items():
            if not test.labels[take].walk:
                yield blinded(streams, names), row_of.get((take, -1), UNSCORED)
                continue
            for window in windows_of(fitted.model, list(streams.values())):
                row = row_of.get((take, (window.time_ns or 0) / 1e9), UNSCORED)
                yield blinded({own.transmitter: own for own in window.streams}, names), row

    sessions = [_shuffled(list(asked(own))) for own in fitted.decoded.test.sessions().values()]
    return [_trial(fitted.decoded.reference, names, sessions)]


def on_folds(fitted: Fitted, ours: pd.DataFrame) -> list[Trial]:
    """The blocks of space that validation held out, with each take in as many parts as it was answered in."""
    reference, names = fitted.decoded.reference.loaded(), fitted.decoded.links.names
    rows, trials = ours.groupby("take").indices, []
    for fold in fitted.folds:
        asked = [
            (blinded(part, names), int(row))
            for take in sorted(fold & rows.keys())
            for part, row in zip(parts_of(reference[take], len(rows[take])), rows[take], strict=True)
        ]
        trials += [_trial(reference.without(fold), names, [_shuffled(asked)])] if asked else []
    return trials


def _trial(reference: Survey[Stream], names: Mapping[str, str], sessions: list[Session]) -> Trial:
    takes = [blinded(own, names) for own in reference.values()]
    return Trial(takes, np.array(list(map(reference.position, reference))), sessions)


def _shuffled(asked: list[tuple[Take, int]]) -> Session:
    """Neighbours in the list would otherwise be neighbours along a walk."""
    order = np.random.default_rng(0).permutation(len(asked))
    return Session([asked[at][0] for at in order], [asked[at][1] for at in order])
