"""Aligns a session's features with the survey's: by their mean, by CORAL (correlation alignment) or by transport."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from driftloc.arrays import Floats
from driftloc.options import option, section
from driftloc.schema import stored
from driftloc.stats.alignment import Affine, Moments, Transport, coral, transport
from driftloc.steps.bursts import Bursts
from driftloc.steps.step import Step, Tables
from driftloc.surveys.survey import Survey
from driftloc.tally import Tally

Aligner = Literal["auto", "none", "mean", "coral", "online_coral", "transport"]


@section("coral")
class CoralParams:
    method: Aligner = option(
        "auto",
        "How drift is corrected. auto learns from its own confident answers and is safe on traffic from part of the "
        "site. mean, coral, online_coral and transport match all traffic to the survey at full strength.",
    )
    shrinkage: float = option(0.1, "How far CORAL moves each covariance towards a sphere.", ge=0, le=1)
    forgetting: float = option(0.3, "The share of its statistics that online_coral forgets per session.", ge=0, lt=1)
    ridge: float = option(0.001, "Added to the diagonal of each covariance.", gt=0)
    widest: int = option(256, "Wider blocks are aligned in parts, so that covariances stay small.", ge=1)
    landmarks: int = option(512, "The most takes that a transport plan joins on either side.", ge=1)
    blur: float = option(0.05, "The plan's entropy weight, as a share of the mean cost.", gt=0)
    iterations: int = option(200, "Sinkhorn iterations that find it.", ge=1)


@stored("moments", "landmarks")
@dataclass(frozen=True)
class Statistics:
    """Of the rows of one part of a block: their moments, and the means of the latest takes [takes, d]."""

    moments: Moments
    landmarks: Floats


Summary = dict[str, Statistics]
Correction = dict[str, Affine | Transport]


@stored("traffic", "correction")
@dataclass(frozen=True)
class Alignment:
    """What an aligner has learnt of one link since the survey: the traffic's statistics, and the map that follows."""

    traffic: Summary = field(default_factory=dict)
    correction: Correction = field(default_factory=dict)


@stored("params", "source", "sessions")
@dataclass(frozen=True)
class Coral(Step[Bursts, Bursts]):
    """source: the reference's statistics. sessions: by a reference session's number, its map onto them."""

    name = "coral"

    params: CoralParams
    source: Summary
    sessions: dict[str, Correction]

    @classmethod
    def fit(cls, survey: Survey[Bursts], link: str, params: CoralParams) -> Self:
        """A session is aligned only if it visits all of the link's points: otherwise it differs by place too."""
        summaries: dict[int, Summary] = {}
        visited = defaultdict(set)
        for take, bursts in survey.links[link].items():
            label = survey.labels[take]
            summaries[label.session] = merge([summaries.get(label.session, {}), summarise(bursts, params)], params)
            visited[label.session].add(label.position)
        source, points = merge(summaries.values(), params), set().union(*visited.values())
        whole = [session for session, seen in visited.items() if seen == points] if len(visited) > 1 else []
        return cls(params, source, {str(session): align(summaries[session], source, params) for session in whole})

    def measure(self, bursts: Bursts, session: int | None = None) -> Tables:
        """The aligned `bursts`, and their `spectra` only if those changed."""
        correction = self.sessions.get(str(session), {})
        tables = self.correct(bursts, correction).tables()
        return tables if correction else {"bursts": tables["bursts"]}

    def apply(self, bursts: Bursts, measured: Tables) -> Bursts:
        return Bursts.from_tables({**bursts.tables(), **measured})

    def tally(self, bursts: Bursts, measured: Tables) -> Tally:
        return Tally(int(bursts.packets.sum()))

    def update(self, before: Alignment, session: Sequence[Bursts]) -> Alignment:
        """The alignment after one more session of unlabelled takes."""
        params = self.params
        traffic = merge((summarise(bursts, params) for bursts in session), params)
        if params.method == "online_coral":
            keep = 1 - params.forgetting
            faded = {part: replace(own, moments=own.moments.faded(keep)) for part, own in before.traffic.items()}
            traffic = merge([faded, traffic], params)
        return Alignment(traffic, align(traffic, self.source, params))

    def correct(self, bursts: Bursts, correction: Correction) -> Bursts:
        if not correction:
            return bursts

        def mapped(name: str, rows: Floats) -> Floats:
            parts = _parts(name, rows, self.params).items()
            pieces = [correction[part](piece) if part in correction else piece for part, piece in parts]
            return np.hstack(pieces).astype(np.float32)

        blocks = {name: mapped(name, rows) for name, rows in bursts.blocks.items()}
        return replace(bursts, spectra=mapped("spectra", bursts.spectra), blocks=blocks)


def summarise(bursts: Bursts, params: CoralParams) -> Summary:
    """The statistics of one take's spectra and of each of its blocks. Unknown RSSI is left out."""
    summary = {}
    for name, rows in {"spectra": bursts.spectra, **bursts.blocks}.items():
        for part, piece in _parts(name, rows[np.isfinite(rows).all(axis=1)], params).items():
            if piece.size:
                moments = Moments.of(piece)
                summary[part] = Statistics(moments, moments.mean[None])
    return summary


def merge(summaries: Iterable[Summary], params: CoralParams) -> Summary:
    total: Summary = {}
    for summary in summaries:
        for part, own in summary.items():
            if before := total.get(part):
                landmarks = np.vstack([before.landmarks, own.landmarks])[-params.landmarks :]
                own = Statistics(before.moments + own.moments, landmarks)
            total[part] = own
    return total


def align(target: Summary, source: Summary, params: CoralParams) -> Correction:
    """The map that carries traffic summarised by `target` onto `source`."""
    pairs = {part: (own, source[part]) for part, own in target.items() if part in source}.items()
    match params.method:
        case "mean":
            return {part: Affine(t.moments.mean, None, s.moments.mean) for part, (t, s) in pairs}
        case "coral" | "online_coral":
            return {part: coral(t.moments, s.moments, params.shrinkage, params.ridge) for part, (t, s) in pairs}
        case "transport":
            return {part: transport(t.landmarks, s.landmarks, params.blur, params.iterations) for part, (t, s) in pairs}
    return {}


def _parts(name: str, rows: Floats, params: CoralParams) -> dict[str, Floats]:
    pieces = np.array_split(rows, max(1, -(-rows.shape[1] // params.widest)), axis=1)
    return {f"{name}.{index}": piece for index, piece in enumerate(pieces)}
