"""The drift study's trials: fit the product on some sessions, then let it follow the others without their labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from driftloc.arrays import Floats
from driftloc.captures.stream import Stream
from driftloc.comparison.baselines import BASELINES
from driftloc.comparison.trials import blinded
from driftloc.evaluation.baselines import Baselines
from driftloc.model.model import Model
from driftloc.model.params import NetworkParams, TrainParams
from driftloc.model.state import State
from driftloc.network.training import stack_examples
from driftloc.options import option, section
from driftloc.params import Params
from driftloc.steps.bursts import Bursts, Heard, strongest
from driftloc.steps.coral import Aligner, CoralParams
from driftloc.steps.windows import AugmentParams
from driftloc.surveys.survey import Label, Position, Survey
from driftloc.upkeep.adaptation import adapt
from studies.dann import adversarial_answers
from studies.observed import Observed, full_windows, held_out_takes

ALIGNERS: tuple[Aligner, ...] = ("auto", "none", "mean", "coral", "online_coral", "transport")
DEFAULT_AND_NONE: tuple[Aligner, ...] = ("auto", "none")
SESSION_FOLDS = 4
RECORDED, AFTERWARDS = "as recorded", "afterwards"
# Into how many takes each place's bursts are cut, nearest to a drawn point first. Other places are not visited.
PARTIAL = {"1 place": (1,), "2 places": (1, 1), "4 places": (1, 1, 1, 1), "uneven dwelling": (8, 3, 1, 1, 1, 1)}

Row = dict[str, Any]
Places = Mapping[str, Position]
Session = list[tuple[str, Heard]]
"""Takes with their ids. The pieces of one take share its id."""


@section("drift")
class DriftParams:
    packets: int = option(1200, "Longer reference captures are thinned to this.", ge=100)
    draws: int = option(16, "Parts of the site that the guard is tried on, for each kind of survey.", ge=1)
    gap_days: int = option(42, "A pause this long between sessions is also tried with nothing learnt before it.", ge=1)
    epochs: int = option(8, "Passes for the adversarial network and its control.", ge=1)


@dataclass(frozen=True)
class Trial:
    """survey: what is fitted. traffic: the take ids of each session that follows, by its number, oldest first.

    centres: the points around which the `guarded` aligners are tried on partial traffic.
    """

    protocol: str
    survey: dict[str, Label]
    traffic: dict[int, list[str]]
    aligners: tuple[Aligner, ...] = ALIGNERS
    centres: Sequence[Floats] = ()
    guarded: tuple[Aligner, ...] = DEFAULT_AND_NONE


def plan(
    reference: Survey[Any], tests: Sequence[Sequence[str]], places: Places, draws: int, gap: int | None = None
) -> list[Trial]:
    """`tests` are the test sessions, which are numbered after the reference's. `places` are all known coordinates.

    gap: the first session after a long pause, if there is one.
    """
    sessions = {number: own.by_point() for number, own in reference.sessions().items()}
    surveyed, tested = len(sessions), dict(enumerate(map(list, tests), max(sessions) + 1))
    points = set(map(reference.position, reference))
    centres = list(np.random.default_rng(0).permutation(reference.points))
    guarded: tuple[Aligner, ...] = (*DEFAULT_AND_NONE, "coral")
    trials = [Trial("whole_survey", reference.labels, tested, ALIGNERS, centres[:draws], guarded)]
    for fold in range(min(SESSION_FOLDS, surveyed)) if reference.revisits_points else ():
        out = held_out_takes(reference, fold, SESSION_FOLDS)
        traffic = {number: takes for number, takes in sessions.items() if takes[0] in out}
        trials.append(Trial("held_out_sessions", reference.without(out).labels, traffic, DEFAULT_AND_NONE))
    sessions |= tested
    for index, (number, takes) in enumerate(sessions.items() if surveyed > 1 else ()):
        labels = {take: Label(places[take], number) for take in takes if places.get(take) in points}
        later = {other: own for other, own in sessions.items() if other > number}
        if later and len(set(labels.values())) == len(points):
            own = [centres[index % len(centres)]] if index < draws else []
            trials.append(Trial("one_day", labels, later, centres=own))
            if gap is not None and number < gap:
                trials.append(Trial("one_day_then_gap", labels, _since(sessions, gap), DEFAULT_AND_NONE))
    if gap is not None and reference.revisits_points:
        before = ((take, number) for number, takes in sessions.items() if number < gap for take in takes)
        labels = {take: Label(places[take], number) for take, number in before if take in places}
        trials.append(Trial("all_days_then_gap", labels, _since(sessions, gap), DEFAULT_AND_NONE))
    return trials


def _since(sessions: Mapping[int, list[str]], first: int) -> dict[int, list[str]]:
    return {number: takes for number, takes in sessions.items() if number >= first}


def run_trial(
    trial: Trial, streams: Mapping[str, Mapping[str, Stream]], places: Places, params: Params, epochs: int
) -> pd.DataFrame:
    """A row per answer. `streams` is by take. `places` only picks the takes of partial traffic: no method sees it."""
    unlabelled = {take: Label(None, number) for number, takes in trial.traffic.items() for take in takes}
    reference, traffic = Survey.of_takes(trial.survey, streams), Survey.of_takes(unlabelled, streams)
    observed = Observed.of(reference, traffic, params)
    models = _models(observed, trial.aligners)
    whole: dict[int, Session] = {
        number: list(session.items()) for number, session in observed.traffic.sessions().items()
    }
    rows = [*_baselines(observed), *_strong_baselines(reference, traffic, observed.traffic)]
    if trial.protocol == "whole_survey":
        rows += _networks(observed, epochs)
    for method in trial.aligners:
        rows += _followed(models[method], whole, afterwards=True)
    for draw, centre in enumerate(trial.centres):
        for case, pieces in PARTIAL.items():
            partial = {number: _partial(session, places, centre, pieces) for number, session in whole.items()}
            for method in trial.guarded:
                rows += [row | {"case": case, "draw": draw} for row in _followed(models[method], partial)]
    table = pd.DataFrame([{"case": RECORDED, "draw": 0} | row for row in rows])
    return table.assign(protocol=trial.protocol, survey=max(label.session for label in trial.survey.values()))


def _models(observed: Observed, methods: Iterable[Aligner]) -> dict[Aligner, Model]:
    """Fitting differs between aligners only where there are several reference sessions to align with each other."""
    several = len(observed.reference.sessions()) > 1
    models: dict[Aligner, Model] = {}
    for method in methods:
        params = observed.params.changing(CoralParams, method=method)
        if method == "auto" or (several and method in ("mean", "coral", "transport")):
            models[method] = observed.fit(params).model
        else:
            like = models["coral" if method == "online_coral" else "auto"]
            links = {
                address: replace(link, steps=(*link.steps[:-1], replace(link.aligner, params=params[CoralParams])))
                for address, link in like.links.items()
            }
            models[method] = replace(like, links=links)
    return models


def _answers(model: Model, state: State, number: int, session: Session) -> list[Row]:
    method = next(iter(model.links.values())).aligner.params.method
    fixed = {"session": number, "method": "default" if method == "auto" else method}
    # The strongest link is judged before any correction, so that every method scores a take under the same one.
    fixes = [(take, strongest(heard), model.fix(heard, state)) for take, heard in session]
    return [fixed | {"take": take, "ap": link, "x": fix.x, "y": fix.y} for take, link, fix in fixes]


def _followed(model: Model, sessions: Mapping[int, Session], afterwards: bool = False) -> Iterator[Row]:
    """Each session is answered live, and if asked, again once it has been learnt from."""
    state = State()
    for number, session in sessions.items():
        yield from _answers(model, state, number, session)
        state = adapt(model, state, [heard for _, heard in session])
        if afterwards:
            yield from (row | {"case": AFTERWARDS} for row in _answers(model, state, number, session))


def _partial(session: Session, places: Places, centre: Floats, pieces: Sequence[int]) -> Session:
    at = {places[take]: (take, heard) for take, heard in session if take in places}
    nearest = [at[place] for place in sorted(sorted(at), key=lambda place: np.hypot(*(centre - place)))]
    cut: Session = []
    for (take, heard), most in zip(nearest, pieces, strict=False):
        count = min(most, *map(len, heard.values()))
        cut += [
            (take, {link: own[np.array_split(np.arange(len(own)), count)[piece]] for link, own in heard.items()})
            for piece in range(count)
        ]
    return cut


def _baselines(observed: Observed) -> Iterator[Row]:
    joined = {link: _joiner(list(takes.values())) for link, takes in observed.reference.links.items()}

    def with_rssi(link: str, take: str, bursts: Bursts) -> Bursts:
        return bursts.with_blocks(amplitude=joined[link](bursts))

    plain, fuller = Baselines(observed.reference), Baselines(observed.reference.map(with_rssi))
    traffic, joined_traffic = observed.traffic, observed.traffic.map(with_rssi)
    for take, heard in traffic.items():
        found = plain.answer(heard) | {"amplitude_rssi_nn": fuller.answer(joined_traffic[take])["amplitude_nn"]}
        for method, (((x, y),), _) in found.items():
            yield _row(traffic, take, method, x, y)


def _strong_baselines(reference: Survey[Stream], traffic: Survey[Stream], heard: Survey[Bursts]) -> Iterator[Row]:
    names = {link: link for link in (*reference.links, *traffic.links)}
    takes, asked = [blinded(own, names) for own in reference.values()], [blinded(traffic[own], names) for own in heard]
    for method, (_, make) in BASELINES.items():
        (model := make()).fit(takes, np.array(list(map(reference.position, reference))))
        yield from (_row(heard, take, method, *own) for take, own in zip(heard, model.predict(asked), strict=True))


def _joiner(reference: Sequence[Bursts]) -> Callable[[Bursts], Floats]:
    """Amplitude beside RSSI, each scaled to unit total variance over the reference. Unknown RSSI counts as average."""
    means = {name: pd.DataFrame([own.blocks[name].mean(axis=0) for own in reference]) for name in ("amplitude", "rssi")}
    levels = {name: (own.mean().to_numpy(), own.var().sum() ** 0.5 + 1e-9) for name, own in means.items()}
    return lambda own: np.nan_to_num(np.hstack([(own.blocks[name] - mean) / sd for name, (mean, sd) in levels.items()]))


def _networks(observed: Observed, epochs: int) -> Iterator[Row]:
    """DANN, and the same network without its adversary. A take gets the mean of its links' answers."""
    params = observed.params
    shape, train = params[NetworkParams], replace(params[TrainParams], epochs=epochs)
    survey, traffic = (
        each.map(lambda link, take, bursts: full_windows(bursts, params[AugmentParams]))
        for each in (observed.reference, observed.traffic)
    )
    found: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    for link, takes in traffic.links.items():
        examples, _ = stack_examples(survey, link)
        for method, strength in {"network": 0.0, "dann": 1.0}.items():
            for take, position in adversarial_answers(examples, dict(takes), shape, train, strength).items():
                found[method, take].append(position)
    for (method, take), positions in found.items():
        yield _row(observed.traffic, take, method, *np.mean(positions, axis=0))


def _row(traffic: Survey[Bursts], take: str, method: str, x: float, y: float) -> Row:
    number = traffic.labels[take].session
    return {"session": number, "method": method, "take": take, "ap": strongest(traffic[take]), "x": x, "y": y}
