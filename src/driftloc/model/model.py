"""Everything that turns a take into a position. A device, validation and every study ask it in the same way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.captures.stream import Layout, Stream
from driftloc.model.fusion import Evidence, Fusion, SpotEvidence, gather, gather_spots
from driftloc.model.params import ModelParams
from driftloc.model.state import State
from driftloc.schema import stored
from driftloc.stats.posterior import geometric_median
from driftloc.steps.bursts import Bursts, Heard, strongest
from driftloc.steps.coral import Coral
from driftloc.steps.step import Step, run_steps
from driftloc.surveys.area import Area
from driftloc.surveys.links import select_streams
from driftloc.terms.spots import Spots
from driftloc.terms.term import Term

# The method that was validated for the evidence at hand, by (has RSSI, too few packets).
DEFAULTS = {
    (True, False): "default",
    (False, False): "csi_only",
    (True, True): "no_noise",
    (False, True): "csi_no_noise",
}
AS_SURVEYED = State()


@stored("name", "layout", "steps")
@dataclass(frozen=True)
class Link:
    """The channel between the moving device and one fixed radio. steps: fitted, in the order in which they run."""

    name: str
    layout: Layout
    steps: tuple[Step[Any, Any], ...] = ()

    def observe(self, stream: Stream) -> Bursts:
        return run_steps(self.steps, stream)[0]

    @property
    def aligner(self) -> Coral:
        return next(step for step in self.steps if isinstance(step, Coral))


@dataclass(frozen=True)
class Answer:
    """One method's n positions [n, 2] and 90 % radii [n] in metres, and posteriors [n, c] over the candidate `cells`.

    link: the strongest one. brief: whether the take has too few packets to measure the noise floor.
    misfits: by term, how badly even the best cell explains the take [n], in nats per link.
    """

    positions: Floats
    radii: Floats
    cells: Ints
    posteriors: Floats
    fusion: Fusion
    link: str
    brief: bool
    misfits: dict[str, Floats]


@dataclass(frozen=True)
class Fix:
    """A position in the survey's metres, and the radius that holds the truth about nine times in ten.

    ap: the name of the strongest link heard.
    familiar: false when the position is a guess: the take is too brief, or fits no surveyed place.
    posterior: the probability of each of `model.area.cells`. fusion: what gave it.
    """

    x: float
    y: float
    radius_90: float
    ap: str
    familiar: bool
    posterior: Floats = field(repr=False, compare=False)
    fusion: Fusion = field(repr=False, compare=False)


@stored("id", "links", "area", "terms", "fusions", "misfit_limits", "params", "simulated", "validation", "point_errors")
@dataclass(frozen=True)
class Model:
    """links: by address. fusions: by method. `default` gives positions, unless a take lacks the RSSI or packets for it.

    misfit_limits: by term. Beyond any of them, a take is unlike anything in the survey.
    id: what a state file knows the model by. It is set once, when the model is fitted.
    validation: its scores on held-out points. point_errors: the mean of those errors at each point, in metres.
    """

    links: dict[str, Link]
    area: Area
    params: ModelParams
    terms: dict[str, Term] = field(default_factory=dict)
    fusions: dict[str, Fusion] = field(default_factory=dict)
    misfit_limits: dict[str, float] = field(default_factory=dict)
    id: str = ""
    simulated: bool = False
    validation: dict[str, Any] = field(default_factory=dict)
    point_errors: Floats | None = None

    @cached_property
    def layouts(self) -> Mapping[str, Layout]:
        return {address: link.layout for address, link in self.links.items()}

    def observe(self, streams: Iterable[Stream], rssi: float | None = None) -> dict[str, Bursts]:
        """One take's features by link. Empty if it hears none of them."""
        selected = select_streams(streams, self.layouts, self.params.decode, rssi)
        return {link: self.links[link].observe(stream) for link, stream in selected.items()}

    def fix(self, heard: Heard, state: State = AS_SURVEYED) -> Fix:
        return self.fixes(heard, ["default"], state)["default"]

    def fixes(self, heard: Heard, methods: Sequence[str], state: State = AS_SURVEYED) -> dict[str, Fix]:
        """One position from all of a take's bursts, for each of `methods`."""
        fixes = {}
        for method, answer in self.answer(heard, methods, state).items():
            posterior = np.zeros(len(self.area.cells))
            posterior[answer.cells] = answer.posteriors[0]
            misfit = any(value[0] > self.misfit_limits.get(name, np.inf) for name, value in answer.misfits.items())
            (x, y), radius, name = answer.positions[0].tolist(), float(answer.radii[0]), self.links[answer.link].name
            fixes[method] = Fix(x, y, radius, name, not (answer.brief or misfit), posterior, answer.fusion)
        return fixes

    def answer(
        self, heard: Heard, methods: Sequence[str], state: State = AS_SURVEYED, pooled: bool = True
    ) -> dict[str, Answer]:
        """By method: one position from all bursts if `pooled`, else one for each burst."""
        heard, params = self.aligned(heard, state), self.params.fusion
        has_rssi = any(np.isfinite(bursts.blocks["rssi"]).any() for bursts in heard.values())
        brief = bool(max(bursts.packets.sum() for bursts in heard.values()) < params.fewest_packets)
        fusions = {name: self.fusions[DEFAULTS[has_rssi, brief] if name == "default" else name] for name in methods}
        terms = {
            name: term
            for name, term in self.weighted_terms(state).items()
            if term.judges_familiarity or any(fusion.has_say(name) for fusion in fusions.values())
        }
        evidence = self.evidence(heard, terms, pooled)
        misfits = {
            name: -values.max(axis=1) / len(heard)
            for name, values in evidence.terms.items()
            if terms[name].judges_familiarity
        }
        posteriors = []
        on_spots: dict[bool, SpotEvidence] = {}
        for fusion in fusions.values():
            # A fingerprint holds RSSI too, which a method that does without it must not see.
            hidden = has_rssi and not self._rssi_terms & fusion.weights.keys()
            if fusion.spots and hidden not in on_spots:
                on_spots[hidden] = gather_spots(_without_rssi(heard) if hidden else heard, self.spots(state), pooled)
            posteriors.append(fusion.posterior(evidence, on_spots[hidden] if fusion.spots else None, params))
        cells, link, answers = self.area.cells[evidence.cells], strongest(heard), {}
        medians = geometric_median(np.array(posteriors), cells, params.median_steps)
        for (method, fusion), posterior, median in zip(fusions.items(), posteriors, medians, strict=True):
            positions = evidence.own_answers.get(fusion.lone_term or "", median)
            radii = fusion.radius(posterior, cells, positions, self.area.spacing)
            answers[method] = Answer(positions, radii, evidence.cells, posterior, fusion, link, brief, misfits)
        return answers

    def evidence(self, heard: Heard, terms: Mapping[str, Term], pooled: bool = True) -> Evidence:
        for term in terms.values():
            heard = {link: term.derive(link, bursts) for link, bursts in heard.items()}
        return gather(heard, terms, self.area, self.params.fusion, pooled)

    def aligned(self, heard: Heard, state: State) -> Heard:
        learnt = state.alignments
        return {
            link: self.links[link].aligner.correct(bursts, learnt[link].correction) if link in learnt else bursts
            for link, bursts in heard.items()
        }

    def weighted_terms(self, state: State = AS_SURVEYED) -> dict[str, Term]:
        return {name: term for name, term in (self.terms | state.terms).items() if not isinstance(term, Spots)}

    def spots(self, state: State = AS_SURVEYED) -> Spots:
        spots = (self.terms | state.terms)[Spots.name]
        assert isinstance(spots, Spots)
        return spots

    @cached_property
    def _rssi_terms(self) -> set[str]:
        return {name for name, term in self.weighted_terms().items() if "rssi" in term.needs()}


def _without_rssi(heard: Heard) -> Heard:
    return {link: own.with_blocks(rssi=np.full_like(own.blocks["rssi"], np.nan)) for link, own in heard.items()}
