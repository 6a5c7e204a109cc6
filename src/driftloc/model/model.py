"""Everything that turns a take into a position. A device, validation and every study ask it in the same way."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from driftloc.arrays import Bools, Floats, Ints, plain
from driftloc.captures.rotation import tone_rotation
from driftloc.captures.stream import SCANS, STRANGERS, Layout, Stream
from driftloc.model.estimate import estimate
from driftloc.model.fusion import Evidence, Fusion, SpotEvidence, gather, gather_spots
from driftloc.model.params import ModelParams
from driftloc.model.routes import Routes
from driftloc.model.state import State
from driftloc.physics.multipath import shows_motion
from driftloc.schema import stored
from driftloc.steps.bursts import Bursts, Heard, loudest_scanned, strongest, with_csi
from driftloc.steps.coral import Coral
from driftloc.steps.step import Step
from driftloc.surveys.area import Area
from driftloc.surveys.links import select_streams, strangers
from driftloc.surveys.plans import Plan
from driftloc.terms.scans import Scans
from driftloc.terms.spots import Spots
from driftloc.terms.term import Term

# The method that was validated for the evidence at hand, by (has RSSI, cannot use the noise floor).
DEFAULTS = {
    (True, False): "default",
    (False, False): "csi_only",
    (True, True): "no_noise",
    (False, True): "csi_no_noise",
}
AS_SURVEYED = State()
NO_POSITION = dict.fromkeys(("x", "y", "radius_90", "room_probability", "floor", "room", "ap")) | {"on_route": False}
"""What stands for `Fix.figures` where there is no fix."""


@stored("name", "layout", "steps", "rotation")
@dataclass(frozen=True)
class Link:
    """The channel between the moving device and one fixed radio. steps: fitted, in the order in which they run.

    rotation: 1 if they were fitted with the tone rotation left in, as those of format 1 were, or -1 if it was reversed.
    """

    name: str
    layout: Layout
    steps: tuple[Step[Any, Any], ...] = ()
    rotation: int = 0

    def observe(self, stream: Stream) -> Bursts:
        if stream.aps:
            return Bursts.of_scans(stream)
        data: Any = stream
        if self.rotation and (factor := tone_rotation(self.layout)) is not None:
            data = replace(stream, csi=stream.csi * (factor if self.rotation > 0 else factor.conj()))
        for step in self.steps:
            data = step(data)
        return replace(data, stream=stream)

    def adopting(self, bursts: Bursts) -> Bursts:
        """The features of another link's packets, had they been this one's. The two have one layout.

        Features that have been parted from their packets stay as they are.
        """
        return bursts if bursts.stream is None else self.observe(bursts.stream)

    @property
    def aligner(self) -> Coral:
        return next(step for step in self.steps if isinstance(step, Coral))


@dataclass(frozen=True)
class Answer:
    """One method's n positions [n, 2] and 90 % radii [n] in metres, and posteriors [n, c] over the candidate `cells`.

    floors, rooms: indices into the area's [n], with -1 for no room. room_chances: the probability of that room [n].
    doubted: whether each lies by a point whose coordinates may be wrong [n].
    """

    positions: Floats
    floors: Ints
    rooms: Ints
    room_chances: Floats
    radii: Floats
    doubted: Bools
    cells: Ints
    posteriors: Floats
    fusion: Fusion


@dataclass(frozen=True)
class Answers:
    """by_method: for one take. link: its strongest. misfits: as in `Evidence`.

    usable: whether it is like the survey's takes. brief: whether it has too few packets to measure the noise floor.
    still: whether its noise floor can be used.
    """

    by_method: dict[str, Answer]
    link: str
    misfits: dict[str, Floats]
    usable: bool
    brief: bool
    still: bool


@dataclass(frozen=True)
class Fix:
    """A position in the survey's metres, and the radius that holds the truth about nine times in ten.

    Those are NaN if the survey named rooms alone.
    floor, room: their names, or None. room_probability: that it is in that room. ap: the strongest link's name.
    on_route: whether it is retracing a surveyed walk.
    familiar: false for a guess: the take is too brief, fits no surveyed place, or fits one that may be mistyped.
    posterior: the probability of each of `model.area.cells`. fusion: what gave it.
    """

    x: float
    y: float
    floor: str | None
    radius_90: float
    ap: str
    familiar: bool
    posterior: Floats = field(repr=False, compare=False)
    fusion: Fusion = field(repr=False, compare=False)
    room: str | None = None
    room_probability: float | None = None
    on_route: bool = False

    def figures(self) -> dict[str, Any]:
        """As a line of JSON has them."""
        numbers = {name: getattr(self, name) for name in ("x", "y", "radius_90", "room_probability")}
        return plain(numbers) | {name: getattr(self, name) for name in ("floor", "room", "ap", "on_route")}


@stored(
    *("id", "links", "area", "terms", "fusions", "misfit_limits", "params"),
    *("simulated", "validation", "point_errors", "doubts", "routes", "receivers", "devices", "plans"),
)
@dataclass(frozen=True)
class Model:
    """links: by address. fusions: by method. `default` gives positions, unless a take lacks the RSSI or packets for it.

    misfit_limits: by term. Beyond any of them, a take is unlike anything in the survey.
    id: what a state file knows the model by. It is set once, when the model is fitted.
    validation: its scores on held-out points. point_errors: the mean of those errors at each point, in metres.
    doubts: (cell, metres) for each point whose signal fits a place that far from its coordinates.
    receivers: the names of the fixed ones. devices: the addresses of the moving transmitters that they heard.
    plans: by floor.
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
    doubts: tuple[tuple[int, float], ...] = ()
    routes: Routes | None = None
    receivers: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()
    plans: dict[str, Plan] = field(default_factory=dict)

    @cached_property
    def layouts(self) -> Mapping[str, Layout]:
        return {address: link.layout for address, link in self.links.items()}

    @cached_property
    def csi_links(self) -> Mapping[str, Link]:
        return {address: link for address, link in self.links.items() if address != SCANS}

    def observe(self, streams: Iterable[Stream], rssi: float | None = None) -> dict[str, Bursts]:
        """One take's features by link. Empty if it hears none of them."""
        streams, params = list(streams), self.params.decode
        selected = select_streams(streams, self.layouts, params, rssi)
        heard = {link: self.links[link].observe(stream) for link, stream in selected.items()}
        others = strangers(streams, self.layouts, params) if heard else None
        return heard if others is None else heard | {STRANGERS: Bursts.of_scans(others)}

    def fix(self, heard: Heard, state: State = AS_SURVEYED) -> Fix:
        return self.fixes(heard, ["default"], state)["default"]

    def fixes(self, heard: Heard, methods: Sequence[str], state: State = AS_SURVEYED) -> dict[str, Fix]:
        """One position from all of a take's bursts, for each of `methods`."""
        answers = self.answer(heard, methods, state)
        name = loudest_scanned(heard[SCANS]) if answers.link == SCANS else self.links[answers.link].name
        familiar = answers.usable and not answers.brief
        return {method: self.fix_of(own, name, familiar) for method, own in answers.by_method.items()}

    def fix_of(self, answer: Answer, ap: str, familiar: bool) -> Fix:
        """From an answer with one position."""
        area, posterior = self.area, np.zeros(len(self.area.cells))
        posterior[answer.cells] = answer.posteriors[0]
        x, y, radius_90 = np.where(area.placed, [*answer.positions[0], answer.radii[0]], np.nan).tolist()
        floor, room = area.floor_names[answer.floors[0]] or None, area.room_name(answer.rooms[0])
        familiar, chance = familiar and not answer.doubted[0], float(answer.room_chances[0]) if room else None
        return Fix(x, y, floor, radius_90, ap, familiar, posterior, answer.fusion, room, chance)

    def answer(self, heard: Heard, methods: Sequence[str], state: State = AS_SURVEYED, pooled: bool = True) -> Answers:
        """One position from all bursts if `pooled`, else one for each burst."""
        return self.answer_corrected(self.corrected(heard, state), methods, state, pooled)

    def answer_corrected(self, heard: Heard, methods: Sequence[str], state: State, pooled: bool = True) -> Answers:
        """A suspect link has no say. If there is no other, the answer is a guess, and its radius covers the link."""
        suspects = {link for link in with_csi(heard) if state.health_of(link).suspect}
        guess = suspects >= heard.keys() - {STRANGERS}
        heard, params = {link: heard[link] for link in heard if guess or link not in suspects}, self.params.fusion
        csi = with_csi(heard)
        has_rssi = not csi or any(np.isfinite(bursts.blocks["rssi"]).any() for bursts in csi.values())
        brief = bool(csi and max(bursts.packets.sum() for bursts in csi.values()) < params.fewest_packets)
        choices = [DEFAULTS[has_rssi, False], DEFAULTS[has_rssi, True]] if csi else ["default"]
        possible = [self.fusions[own] for name in methods for own in (choices if name == "default" else [name])]
        terms = {
            name: term
            for name, term in self.weighted_terms(state).items()
            if term.judges_familiarity or any(fusion.has_say(name) for fusion in possible)
        }
        gone = self.params.alarm.gone_after
        ignored = {link for link, own in state.health.items() if own.changed or own.missed > gone}
        ignored -= heard.keys() if guess else set()
        evidence = self.evidence(heard, terms, pooled, ignored)
        misfits = {name: values for name, values in evidence.misfits.items() if terms[name].judges_familiarity}
        default, usable = self._default(csi, misfits, has_rssi, brief)
        usable &= not guess and bool(csi or Scans.name in misfits)
        fusions = {name: self.fusions[default if name == "default" else name] for name in methods}
        found = []
        on_spots: dict[bool, SpotEvidence] = {}
        # The fingerprints of a link that has changed would speak against every spot that has not been retaken.
        marked = {link: bursts for link, bursts in csi.items() if not state.health_of(link).remapped} or csi
        for fusion in fusions.values():
            # A fingerprint holds RSSI too, which a method that does without it must not see.
            hidden = has_rssi and not self._rssi_terms & fusion.weights.keys()
            if fusion.spots and csi and hidden not in on_spots:
                on_spots[hidden] = gather_spots(_without_rssi(marked) if hidden else marked, self.spots(state), pooled)
            posteriors = fusion.posterior(evidence, on_spots.get(hidden) if fusion.spots else None, params)
            given = evidence.own_answers.get(fusion.lone_term or "")
            found.append(self.summarise(posteriors, evidence.cells, fusion, given))
        found = [self._as_guess(answer) for answer in found] if guess or not (csi or usable) else found
        still = default == DEFAULTS[has_rssi, False]
        return Answers(dict(zip(fusions, found, strict=True)), strongest(heard), misfits, usable, brief, still)

    def _as_guess(self, answer: Answer) -> Answer:
        """With the radius that would hold the truth if nothing were known."""
        anywhere, area, params = np.full(len(answer.cells), 1 / len(answer.cells)), self.area, self.params.fusion
        wide = [estimate(anywhere, answer.cells, area, params, given=own).radius for own in answer.positions]
        return replace(answer, radii=np.maximum(answer.radii, wide))

    def summarise(self, posteriors: Floats, cells: Ints, fusion: Fusion, given: Floats | None = None) -> Answer:
        """From the posteriors [n, c] that `fusion` gave over the candidate `cells`, and any positions of its own."""
        area, params, scale = self.area, self.params.fusion, fusion.radius_scale
        found = [
            estimate(own, cells, area, params, scale, None if given is None else given[row])
            for row, own in enumerate(posteriors)
        ]
        floors, positions, radii, nearest = map(np.array, zip(*found, strict=True))
        doubt, rooms = self._doubt[nearest], area.likeliest_rooms(posteriors, cells, floors)
        return Answer(positions, floors, *rooms, radii + doubt, doubt > 0, cells, posteriors, fusion)

    def _default(self, heard: Heard, misfits: Mapping[str, Floats], has_rssi: bool, brief: bool) -> tuple[str, bool]:
        """The method that suits a take, and whether the take is like the survey's in what that method reads.

        Motion spoils the noise floor, and blurs the rest of the multipath a little.
        """
        params, limits = self.params.fusion, self.misfit_limits
        excess = {name: values.mean() - limits[name] for name, values in misfits.items() if name in limits}
        stand_ins = {self.terms[name].stand_in for name in limits if name in self.terms}
        unlike = [name for name, nats in excess.items() if nats > 0 and name not in stand_ins]
        moving = any(shows_motion(bursts.blocks["variation"], params.motion_db) for bursts in heard.values())
        excused = [excess.get(self.terms[name].stand_in, np.inf) <= moving * params.motion_margin for name in unlike]
        return DEFAULTS[has_rssi, brief or any(excused)], all(excused)

    @cached_property
    def _doubt(self) -> Floats:
        """Metres [C] that widen the radius of an answer in each cell: its nearest point's, if that is doubted."""
        at_points = np.zeros(self.area.points)
        for cell, metres in self.doubts:
            at_points[cell] = max(at_points[cell], metres)
        return at_points[self.area.nearest_points()] if self.doubts else np.zeros(len(self.area.cells))

    def evidence(
        self, heard: Heard, terms: Mapping[str, Term], pooled: bool = True, ignored: Collection[str] = ()
    ) -> Evidence:
        for term in terms.values():
            heard = {link: term.derive(link, bursts) if term.reads(link) else bursts for link, bursts in heard.items()}
        return gather(heard, terms, self.area, self.params.fusion, pooled, ignored)

    def aligned(self, heard: Heard, state: State) -> Heard:
        """Under the link whose place each fixed radio now has, and after any aligner's correction."""
        learnt, read_as = state.alignments, state.read_as
        heard = {
            read_as.get(link, link): self.links[read_as[link]].adopting(bursts) if link in read_as else bursts
            for link, bursts in heard.items()
        }
        return {
            link: self.links[link].aligner.correct(bursts, learnt[link].correction) if link in learnt else bursts
            for link, bursts in heard.items()
        }

    def corrected(self, heard: Heard, state: State) -> Heard:
        """Aligned, and with each link's offset taken out."""
        return {link: state.health_of(link).applied(bursts) for link, bursts in self.aligned(heard, state).items()}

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
