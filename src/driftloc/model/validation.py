"""Fits the terms and their fusion, and scores them on reference takes that they have not seen.

Blocks of space are held out, so the score is that of a device somewhere new. The weights and the radius that answer
for a take were themselves fitted without it.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.captures.stream import SCANS
from driftloc.errors import DriftlocError
from driftloc.model.doubts import mistyped
from driftloc.model.fusion import Fusion
from driftloc.model.model import Model
from driftloc.model.params import TrainParams
from driftloc.model.weighting import Trial, fit_weights
from driftloc.parallel import parallel_map
from driftloc.params import Params, require_known
from driftloc.physics.multipath import NOISE_FLOOR_BLOCKS
from driftloc.steps.bursts import Bursts, Heard, strongest
from driftloc.surveys.survey import Survey
from driftloc.terms.term import Term, known_terms

COVERAGE = 0.9
RADIO_MAPS = ("map", "quiet_map", "rssi")


@dataclass(frozen=True)
class HeldOut:
    """One take's answers, burst by burst and by method: positions [bursts, 2], errors and radii [bursts] in metres.

    floors, rooms: indices into the area's. link: its strongest. with_it: the takes of its fold.
    """

    take: str
    link: str
    fold: int
    block: Hashable
    with_it: Collection[str]
    positions: dict[str, Floats]
    floors: dict[str, Ints]
    rooms: dict[str, Ints]
    errors: dict[str, Floats]
    radii: dict[str, Floats]
    misfits: dict[str, Floats]


@dataclass(frozen=True)
class Validated:
    """held_out: with whole points held out. revisits: with whole sessions held out, where sessions share points.

    doubted: by take, how many metres from its coordinates lies the place that its signal fits.
    folds: the takes that were held out together.
    """

    model: Model
    held_out: list[HeldOut]
    revisits: list[HeldOut]
    doubted: dict[str, float]
    folds: list[set[str]]


@dataclass(frozen=True)
class _Fold:
    """The model fitted without the takes `held`, and those of them that it answers, with the links that it knows."""

    number: int
    held: Collection[str]
    model: Model
    takes: Survey[Bursts]

    def trials(self) -> Iterator[Trial]:
        model, cell = self.model, self.model.area.point_numbers()
        for take, heard in self.takes.items():
            rows = np.unique(self._sample(heard))
            sample = {link: bursts[rows % len(bursts)] for link, bursts in heard.items()}
            evidence = model.evidence(sample, model.weighted_terms(), pooled=False)
            truth = int(np.searchsorted(evidence.cells, cell[self.takes.place(take)]))
            yield Trial(evidence, truth, strongest(heard), self.number, self.takes.block(take))

    def answers(self, fusions: dict[str, Fusion]) -> list[HeldOut]:
        model, held_out = replace(self.model, fusions=fusions), []
        for take, heard in self.takes.items():
            found = model.answer(heard, list(fusions), pooled=False)
            answers, truth = found.by_method, self.takes.position(take)
            held_out.append(
                HeldOut(
                    take,
                    found.link,
                    self.number,
                    self.takes.block(take),
                    self.held,
                    {method: own.positions for method, own in answers.items()},
                    {method: own.floors for method, own in answers.items()},
                    {method: own.rooms for method, own in answers.items()},
                    {method: np.linalg.norm(own.positions - truth, axis=1) for method, own in answers.items()},
                    {method: own.radii for method, own in answers.items()},
                    found.misfits,
                )
            )
        return held_out

    def _sample(self, heard: Heard) -> Ints:
        count = self.model.params.fusion.sampled_bursts
        return (np.arange(count) * 2 + 1) * max(map(len, heard.values())) // (2 * count)


def fit_terms(survey: Survey[Bursts], model: Model, params: Params) -> dict[str, Term]:
    """The terms of `train.sources`. The maps, the spots and a trained network are fitted anyway, to compare with."""
    known, sources = known_terms(), params[TrainParams].sources
    require_known(sources, sorted({term.source for term in known.values()}), f"{params.source}: in train.sources, term")
    require_known(params.values("terms"), sorted(known), f"{params.source}: in terms, section")
    trained = any("network" in bursts.blocks for takes in survey.links.values() for bursts in takes.values())
    chosen = [name for name in sorted(known) if known[name].source in sources and name not in ("network", "scans")]
    names = dict.fromkeys([*RADIO_MAPS, *["network"] * trained, *["scans"] * (SCANS in model.links), "spots", *chosen])

    def fitted(term: type[Term]) -> Term:
        own = survey.select(links=filter(term.reads, survey.links)) if SCANS in survey.links else survey
        return term.fit(own, model.area, params.of(term))

    return {name: fitted(known[name]) for name in names}


def method_terms(model: Model, has_spots: bool = True) -> dict[str, tuple[tuple[str, ...], bool]]:
    """The terms of each method, and whether it uses spots. All but the default are there to be compared with it."""
    terms, sources = model.weighted_terms(), model.params.train.sources

    def not_needing(names: Sequence[str], *blocks: str) -> tuple[str, ...]:
        return tuple(name for name in names if set(terms[name].needs()).isdisjoint(blocks))

    chosen, spots = tuple(name for name, term in terms.items() if term.source in sources), "spots" in sources
    if not chosen and not spots:
        raise DriftlocError("train.sources names only the network, and none was trained. Add --network.")
    spots &= has_spots
    scans = ("scans",) * ("scans" in terms)
    if not model.csi_links:
        return {"default": (tuple(name for name in chosen if terms[name].reads(SCANS)) or scans, False)}
    without_rssi = not_needing(chosen, "rssi", "scan")
    return {
        "default": (chosen, spots),
        "csi_only": (without_rssi, spots),
        "no_noise": (not_needing(chosen, *NOISE_FLOOR_BLOCKS) or chosen, spots),
        "csi_no_noise": (not_needing(without_rssi, *NOISE_FLOOR_BLOCKS) or without_rssi, spots),
        "radio_map": (RADIO_MAPS + scans, False),
        "rssi_only": (("rssi", *scans), False),
        **{name: ((name,), False) for name in terms if name not in (*RADIO_MAPS, *scans, "neighbours")},
    }


def validate(survey: Survey[Bursts], bare: Model, params: Params) -> Validated:
    """Gives the `bare` model, which has its links and area, the terms and fusions of the reference `survey`."""
    train, fusion = bare.params.train, bare.params.fusion
    by_place = survey.folds(
        "place", train.folds, train.seed, {take: strongest(heard) for take, heard in survey.items()}
    )
    by_session = survey.folds("session", train.folds) if survey.revisits_points else []
    if len(survey) > train.most_held_out:
        by_place = by_place[: max(fusion.weight_folds, train.folds * train.most_held_out // len(survey))]
    parts = [set(), *by_place, *by_session]
    most = max(1, train.most_held_out // len(by_place)) if len(survey) > train.most_held_out else len(survey)
    fitted = parallel_map(lambda held: fit_terms(survey.without(held), bare, params), parts, "terms")
    whole, *folds = (
        _Fold(
            number,
            held,
            replace(bare, terms=terms),
            survey.select(sorted(held)[:: -(-len(held) // most) or 1], survey.without(held).links),
        )
        for number, (held, terms) in enumerate(zip(parts, fitted, strict=True), -1)
    )
    places, sessions = folds[: len(by_place)], folds[len(by_place) :]

    trials, methods = (
        [trial for fold in places for trial in fold.trials()],
        method_terms(whole.model, bool(survey.at_rest())),
    )
    shares = {link: 1 / count for link, count in Counter(trial.link for trial in trials).items()}

    def fusions_without(part: int | None) -> dict[str, Fusion]:
        others = [trial for trial in trials if trial.fold % fusion.weight_folds != part]
        usual = [{name: whole.model.terms[name].usual_weight for name in terms} for terms, _ in methods.values()]
        weights = fit_weights(others, shares, usual, fusion)
        weights = [{name: whole.model.terms[name].weight(value) for name, value in own.items()} for own in weights]
        return {name: Fusion(own, spots) for (name, (_, spots)), own in zip(methods.items(), weights, strict=True)}

    left_out = [None, *sorted({trial.fold % fusion.weight_folds for trial in trials})]
    fusions = dict(zip(left_out, parallel_map(fusions_without, left_out, "weights"), strict=True))
    asked = [fold for fold in places if fold.takes]
    answered = parallel_map(lambda fold: fold.answers(fusions[fold.number % fusion.weight_folds]), asked, "validation")
    answers = [answer for each in answered for answer in each]
    final = {name: replace(own, radius_scale=_radius_scale(answers, name)) for name, own in fusions[None].items()}
    model = replace(whole.model, fusions=final, misfit_limits=_misfit_limits(answers, bare))
    revisits = parallel_map(lambda fold: fold.answers(final), sessions, "revisits")
    held_out = _calibrated(answers)
    typed = [own for own in held_out if bare.area.placed and not survey.labels[own.take].walk]
    missed = {own.take: (float(own.errors["default"].min()), float(np.median(own.radii["default"]))) for own in typed}
    doubted = {take: missed[take] for take in mistyped(missed, survey, bare.area, fusion.doubt)}
    cell = bare.area.point_numbers()
    doubts = tuple((cell[survey.place(take)], error + radius) for take, (error, radius) in doubted.items())
    misses = {take: error for take, (error, _) in doubted.items()}
    revisited = [each for own in revisits for each in own]
    return Validated(replace(model, doubts=doubts), held_out, revisited, misses, by_place)


def _radius_scale(answers: Sequence[HeldOut], method: str) -> float:
    """The factor at which radii hold the truth for 90 % of takes, with the conformal allowance for few blocks.

    It never narrows the posterior's own radius: a lucky survey would.
    """
    ratios = [answer.errors[method] / answer.radii[method] for answer in answers]
    sizes = np.array(list(map(len, ratios)))
    level = min(1.0, COVERAGE * (1 + 1 / len({answer.block for answer in answers})))
    scale = np.quantile(np.concatenate(ratios), level, weights=np.repeat(1 / sizes, sizes), method="inverted_cdf")
    return max(1.0, float(scale))


def _calibrated(answers: Sequence[HeldOut]) -> list[HeldOut]:
    """Radii scaled by the other folds, so that their coverage is a measurement and not a tautology."""
    calibrated = []
    for fold in sorted({answer.fold for answer in answers}):
        others = [answer for answer in answers if answer.fold != fold]
        scales = {method: _radius_scale(others, method) for method in answers[0].radii}
        calibrated += [
            replace(answer, radii={method: radii * scales[method] for method, radii in answer.radii.items()})
            for answer in answers
            if answer.fold == fold
        ]
    return calibrated


def _misfit_limits(answers: Sequence[HeldOut], model: Model) -> dict[str, float]:
    """By term: beyond nearly every held-out burst, with room for shorter windows and some drift."""
    params = model.params.fusion
    misfits: Mapping[str, list[Floats]] = {
        name: [answer.misfits[name] for answer in answers if name in answer.misfits]
        for name in sorted({name for answer in answers for name in answer.misfits})
    }
    return {
        name: float(np.quantile(np.concatenate(own), params.misfit_quantile)) + params.misfit_margin
        for name, own in misfits.items()
    }
