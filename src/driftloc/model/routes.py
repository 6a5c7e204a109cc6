"""Routes: the fading pattern every few millimetres along each surveyed walk, which repeats when one is retraced."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.captures.stream import Layout, Stream
from driftloc.options import option, section
from driftloc.physics.spectra import evenly_sampled, usual_step
from driftloc.schema import stored
from driftloc.stats.posterior import softmax
from driftloc.surveys.survey import Survey

MOST_BINS = 64
PHASE_LAG = 0.1  # Of the band.
LEVEL_M = 0.3  # Over which RSSI loses its fading.
FEWEST_STEPS = 40


@section("routes")
class RoutesParams:
    step: float = option(0.005, "Metres between the steps of a route.", gt=0)
    coarsest: float = option(0.02, "A walk whose frames lie more metres apart is no route. With 0, none is.", ge=0)
    most_steps: int = option(20_000, "Longer routes get longer steps, up to `coarsest`. Then walks are left out.", ge=1)
    tolerance: float = option(0.01, "Metres by which a device that retraces a route is usually beside it.", gt=0)
    directions: int = option(10, "Linear combinations of a link's amplitudes and phases that are compared.", ge=1)
    ridge: float = option(0.1, "Added to their variance over that distance, as a share of its mean.", gt=0)
    degrees: float = option(3.0, "Of freedom of the Student t about a step's pattern.", gt=0)
    spoilt: float = option(0.5, "The chance that one link's pattern says nothing, as when someone passes.", gt=0, lt=1)
    level_db: float = option(5.0, "The scatter of RSSI about a route's level.", gt=0)
    tick: float = option(0.025, "Seconds over which frames are averaged before they are followed.", gt=0)
    stride: float = option(0.5, "The filter steps once the pattern has changed as over this many tolerances.", gt=0)
    novelty: float = option(
        0.15, "A pattern is more evidence once it differs by this share of what unrelated ones do.", gt=0
    )
    share: float = option(0.2, "The prior that a device is on a route when it is first heard.", gt=0, lt=1)
    switch: float = option(0.002, "The chance of joining or leaving a route, at each of those steps.", gt=0, lt=0.5)
    turn: float = option(0.02, "That of turning round.", ge=0, lt=1)
    persistence: float = option(0.1, "How much one pattern foretells the next, off the routes.", ge=0, lt=1)
    say: float = option(0.5, "How much a new pattern counts for being on a route. Neighbours err alike.", gt=0)


@stored("projection", "patterns", "level")
@dataclass(frozen=True)
class LinkRoutes:
    """projection [width, D]: from `fading_patterns`, to directions that each change by 1 over the tolerance.

    patterns [S, D] and level, in dBm [S]: at each step, or NaN where the link was not heard.
    """

    projection: Floats
    patterns: Floats
    level: Floats

    def odds(self, pattern: Floats, nearby: Floats, params: RoutesParams) -> Floats:
        """How much likelier a pattern [D] is at each step [S] than anywhere among those that `nearby` [S] weighs."""
        known, patterns, squares = self._known
        distance = np.maximum(squares - 2 * patterns @ pattern + pattern @ pattern, 0)
        fit = (params.degrees + distance) ** (-(params.degrees + len(pattern)) / 2) * known
        usual = nearby @ fit / (nearby @ known + 1e-300)
        return np.where(known, params.spoilt + (1 - params.spoilt) * fit / (usual + 1e-300), 1)

    @cached_property
    def _known(self) -> tuple[Floats, Floats, Floats]:
        patterns = np.nan_to_num(self.patterns.astype(float))
        return np.isfinite(self.patterns[:, 0]).astype(float), patterns, (patterns**2).sum(axis=1)


@stored("spacing", "positions", "floors", "floor_of", "doubts", "links", "params")
@dataclass(frozen=True)
class Routes:
    """The S steps of all walks, end to end and `spacing` metres apart.

    positions: metres [S, 2]. floor_of: indices into the names `floors` [S]. doubts: of the positions, in metres [S].
    """

    spacing: float
    positions: Floats
    floors: tuple[str, ...]
    floor_of: Ints
    doubts: Floats
    links: dict[str, LinkRoutes]
    params: RoutesParams

    def nearby(self, rssi: dict[str, float]) -> Floats:
        """A distribution over the steps [S], from each link's dBm or NaN."""
        nats = np.zeros(len(self.positions))
        for link, dbm in rssi.items():
            misfit = (self.links[link].level - dbm) / self.params.level_db
            nats -= np.nan_to_num((self.params.degrees + 1) / 2 * np.log1p(misfit**2 / self.params.degrees), nan=2.0)
        return softmax(nats)


def fading_patterns(stream: Stream) -> Floats:
    """[frames, width]: amplitudes, and the bend of the phase across the band. Gain, phase and timing drop out."""
    columns, lower, upper = _bins(stream.layout)
    csi = stream.csi[..., columns]
    csi = csi / (np.linalg.norm(csi.reshape(len(csi), -1), axis=1)[:, None, None] + 1e-12)
    turns = (csi[..., upper] * csi[..., lower].conj()).reshape(len(csi), -1)
    turns *= np.exp(-1j * np.angle(turns.sum(axis=1, keepdims=True)))
    return np.hstack([np.abs(csi).reshape(len(csi), -1), turns.imag / np.sqrt(np.abs(turns) + 1e-12)])


def frame_rssi(stream: Stream) -> Floats:
    """dBm [frames] at the strongest antenna, or NaN."""
    return np.fmax.reduce(stream.rssi, axis=1)


def fit_routes(reference: Survey[Stream], params: RoutesParams) -> Routes | None:
    """From the pieces of the walks whose frames lie close enough. None if there are none."""
    reference, walks = reference.with_csi(), defaultdict(list)
    for take, label in sorted(reference.labels.items()):
        if label.track is not None:
            walks[label.walk].append((take, label.track))
    lengths = {walk: pieces[-1][1][-1, 3] - pieces[0][1][0, 3] for walk, pieces in walks.items()}
    dense = [walk for walk in walks if _is_dense(reference, walks[walk], params)]
    spacing = float(np.clip(sum(lengths[walk] for walk in dense) / params.most_steps, params.step, params.coarsest))
    counts = [int(lengths[walk] / max(spacing, params.step)) + 1 for walk in dense]
    dense = [
        walk for walk, total in zip(dense, np.cumsum(counts), strict=True) if total <= params.most_steps + len(dense)
    ]
    if sum(counts[: len(dense)]) < FEWEST_STEPS:
        return None
    along = [walks[walk][0][1][0, 3] + spacing * np.arange(count) for walk, count in zip(dense, counts, strict=False)]
    tracks = [np.vstack([track for _, track in walks[walk]]) for walk in dense]
    x, y, doubts = (
        np.concatenate(
            [np.interp(steps, track[:, 3], track[:, column]) for steps, track in zip(along, tracks, strict=True)]
        )
        for column in (1, 2, 4)
    )
    floors, floor = np.unique([reference.labels[walks[walk][0][0]].floor for walk in dense], return_inverse=True)
    links = {}
    for link in reference.links:
        means = [
            _at_steps(reference, link, walks[walk], steps, spacing, params)
            for walk, steps in zip(dense, along, strict=True)
        ]
        if fitted := _fit_link(means, spacing, params):
            links[link] = fitted
    on_floor, positions = np.repeat(floor, counts[: len(dense)]), np.column_stack([x, y])
    return Routes(spacing, positions, tuple(floors.tolist()), on_floor, doubts, links, params) if links else None


def _is_dense(reference: Survey[Stream], pieces: Sequence[tuple[str, Floats]], params: RoutesParams) -> bool:
    moving = [own for own in pieces if reference.labels[own[0]].moving]
    sample = [moving[index] for index in evenly_sampled(np.arange(len(moving)), 9)]
    gaps = [np.ptp(track[:, 3]) / max(map(len, reference[take].values())) for take, track in sample]
    return bool(gaps and np.median(gaps) <= params.coarsest)


def _at_steps(
    reference: Survey[Stream],
    link: str,
    pieces: Sequence[tuple[str, Floats]],
    steps: Floats,
    spacing: float,
    params: RoutesParams,
) -> Floats:
    """One walk's mean pattern and, last, its dBm [steps, width + 1]. NaN where no frame lies near."""
    sums, counts = None, np.zeros(len(steps))
    for take, track in (own for own in pieces if own[0] in reference.links[link]):
        stream = reference.links[link][take]
        values = np.column_stack([fading_patterns(stream), frame_rssi(stream)])
        step = np.rint((np.interp(stream.times / 1e9, track[:, 0], track[:, 3]) - steps[0]) / spacing).astype(int)
        sums = np.zeros((len(steps), values.shape[1]), np.float32) if sums is None else sums
        np.add.at(sums, step.clip(0, len(steps) - 1), values)
        np.add.at(counts, step.clip(0, len(steps) - 1), 1)
    if sums is None:
        return np.full((len(steps), 1), np.nan)
    heard = np.flatnonzero(counts)
    means = np.column_stack([np.interp(steps, steps[heard], own[heard] / counts[heard]) for own in sums.T])
    near = np.convolve(counts, np.ones(2 * round(params.coarsest / spacing / 2) + 1))
    return np.where(near[(len(near) - len(steps)) // 2 :][: len(steps), None] > 0, means, np.nan).astype(np.float32)


def _fit_link(walks: list[Floats], spacing: float, params: RoutesParams) -> LinkRoutes | None:
    """The directions that differ most along the routes, for how much they differ over the tolerance."""
    from scipy.linalg import eigh  # A device lacks SciPy, and fits nothing.

    width, lag = max(own.shape[1] for own in walks), max(1, round(params.tolerance / spacing))
    walks = [np.broadcast_to(own, (len(own), width)) for own in walks]
    patterns = np.vstack(walks)[:, :-1].astype(float)
    changes = np.vstack([own[lag:, :-1] - own[:-lag, :-1] for own in walks]).astype(float)
    known, changes = (own[np.isfinite(own).all(axis=1)] for own in (patterns, changes))
    if len(changes) < FEWEST_STEPS or not changes.any():
        return None
    near = changes.T @ changes / len(changes)
    _, directions = eigh(np.cov(known.T), near + params.ridge * np.trace(near) / len(near) * np.eye(len(near)))
    projection = directions[:, ::-1][:, : params.directions]
    projection = projection / np.sqrt(np.mean((changes @ projection) ** 2) + 1e-12)
    level = np.concatenate([_running_mean(own[:, -1], round(LEVEL_M / spacing / 2)) for own in walks])
    return LinkRoutes(*(own.astype(np.float32) for own in (projection, patterns @ projection, level)))


def _running_mean(values: Floats, reach: int) -> Floats:
    """Of those within `reach` that are not NaN."""
    sums = (
        np.convolve(own, np.ones(2 * reach + 1))[reach:][: len(values)]
        for own in (np.nan_to_num(values), ~np.isnan(values))
    )
    total, count = sums
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)


@lru_cache(maxsize=16)
def _bins(layout: Layout) -> tuple[Ints, Ints, Ints]:
    """The stored columns that are used, and the pairs among them that lie one lag apart."""
    bins = np.array(layout.occupied)
    bins = bins[:: -(-len(bins) // MOST_BINS)]
    lag = usual_step(bins) * max(1, round(PHASE_LAG * len(bins)))
    lower, upper = np.nonzero(bins - bins[:, None] == lag)
    return layout.columns(bins.tolist()), lower, upper
