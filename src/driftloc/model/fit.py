"""From a survey's streams to a model: the steps link by link, then the terms, then the seal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from driftloc import archive
from driftloc.arrays import Floats
from driftloc.captures.stream import SCANS, Stream
from driftloc.model.model import Link, Model
from driftloc.model.params import AlarmParams, FusionParams, ModelParams, NetworkParams, TrackerParams, TrainParams
from driftloc.model.routes import Routes
from driftloc.model.validation import Validated, validate
from driftloc.parallel import parallel_map
from driftloc.params import Params
from driftloc.steps.bursts import Bursts, run_steps
from driftloc.steps.step import STEPS, Step
from driftloc.steps.windows import AugmentParams
from driftloc.surveys.area import AreaParams
from driftloc.surveys.cells import floor_key
from driftloc.surveys.links import DecodeParams, Links
from driftloc.surveys.outline import outline
from driftloc.surveys.rooms import NO_WALLS, Walls
from driftloc.surveys.survey import Survey
from driftloc.tally import Tally
from driftloc.terms.network import Network


@dataclass(frozen=True)
class Prepared:
    """The links with the steps fitted so far, what those make of the reference, and each step's tally by link."""

    links: dict[str, Link]
    survey: Survey[Any]
    tallies: dict[str, dict[str, Tally]] = field(default_factory=dict)

    @classmethod
    def of(cls, reference: Survey[Stream], names: Mapping[str, str] | None = None) -> Prepared:
        """Before any step. A link without one of `names` is called by its address."""
        layouts = {link: next(iter(takes.values())).layout for link, takes in reference.links.items()}
        return cls({link: Link((names or {}).get(link, link), own) for link, own in layouts.items()}, reference)

    def through(self, params: Params, steps: Sequence[str] = STEPS, spectra: bool = True) -> Prepared:
        """After fitting and applying `steps`. Without `spectra`, memory holds those of one link at a time."""
        classes = [Step.named(name) for name in steps]
        options = [params.of(cls) for cls in classes]

        def one_link(link: str) -> tuple[Link, dict[str, Any], list[Tally]]:
            takes, fitted, tallies = dict(self.survey.links[link]), list(self.links[link].steps), []
            if link == SCANS:  # They need no step.
                scans = {take: run_steps((), own)[0] for take, own in takes.items()}
                return self.links[link], scans, [Tally(sum(map(len, scans.values())))] * len(classes)
            for cls, own in zip(classes, options, strict=True):
                step, measurements = cls.fit_measure(Survey(self.survey.labels, {link: takes}), link, own)
                fitted.append(step)
                tallies.append(Tally())
                for take, data, measured in measurements:
                    takes[take] = step.apply(data, measured)
                    tallies[-1] += step.tally(data, measured)
            kept = takes if spectra else {take: bursts.without_spectra() for take, bursts in takes.items()}
            return replace(self.links[link], steps=tuple(fitted)), kept, tallies

        queue = self.survey.largest_first()
        done = dict(sorted(zip(queue, parallel_map(one_link, queue, "steps"), strict=True)))
        return Prepared(
            {link: fitted for link, (fitted, _, _) in done.items()},
            Survey(self.survey.labels, {link: takes for link, (_, takes, _) in done.items()}),
            self.tallies | {name: {link: done[link][2][index] for link in done} for index, name in enumerate(steps)},
        )


def fit_model(
    survey: Survey[Bursts],
    links: dict[str, Link],
    params: Params,
    network_answers: Mapping[str, Mapping[str, Floats]] | None = None,
    walls: Walls = NO_WALLS,
) -> Validated:
    """`network_answers` are held-out ones in metres [bursts, 2], by link and take, if networks were trained."""

    def for_terms(link: str, take: str, bursts: Bursts) -> Bursts:
        bursts, answers = bursts.without_spectra(), (network_answers or {}).get(link, {})
        bursts = bursts.without_noise_floor() if survey.labels[take].moving else bursts
        return bursts.with_blocks(network=answers[take]) if take in answers else bursts

    fitting = params[AreaParams], params[TrainParams], params[NetworkParams], params[FusionParams]
    # What only a device reads is set by `seal`, so that changing it retrains nothing.
    options = ModelParams(DecodeParams(), *fitting, AlarmParams(), TrackerParams())
    return validate(survey.map(for_terms).loaded(), Model(links, outline(survey, options.area, walls), options), params)


def with_survey(model: Model, links: Links, walls: Walls, routes: Routes | None) -> Model:
    """With what comes straight from the decoded survey."""
    floors = {floor_key(name): name for name in model.area.floor_names}
    plans = {floors[floor_key(name)]: own for name, own in walls.plans.items() if floor_key(name) in floors}
    return replace(model, receivers=links.receivers, devices=links.devices, routes=routes, plans=plans)


def seal(model: Model, params: Params, graphs: dict[str, bytes], simulated: bool = False) -> Model:
    """The model as a device runs it: with each link's network as ONNX, the options of a live run, and its id."""
    terms = dict(model.terms)
    if isinstance(network := terms.get(Network.name), Network):
        terms[Network.name] = replace(network, inputs=params[AugmentParams], graphs=graphs)
    decode = replace(
        params[DecodeParams], names={}, ignore=(), devices=()
    )  # An ignored address may be somebody's phone.
    options = replace(model.params, decode=decode, alarm=params[AlarmParams], tracker=params[TrackerParams])
    model = replace(model, terms=terms, params=options, simulated=simulated)
    return replace(model, id=archive.digest(model))
