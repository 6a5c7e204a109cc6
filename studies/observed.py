"""A site as features in memory, for the studies that refit it many times. It holds no test label."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from driftloc.captures.stream import Stream
from driftloc.evaluation.answers import answer_rows, answer_table
from driftloc.evaluation.baselines import Baselines
from driftloc.model.fit import Prepared, fit_model, seal
from driftloc.model.model import Link, Model
from driftloc.model.state import State
from driftloc.model.validation import Validated
from driftloc.params import Params
from driftloc.steps.bursts import Bursts
from driftloc.steps.coral import Coral
from driftloc.steps.step import STEPS
from driftloc.steps.windows import AugmentParams, Windows, cut_windows
from driftloc.surveys.links import DecodeParams, select_streams
from driftloc.surveys.survey import Label, Survey, Unit
from driftloc.upkeep.adaptation import adapt

ALIGNING = STEPS.index(Coral.name)


@dataclass(frozen=True)
class Observed:
    """The reference and the unlabelled traffic, after the `links`' steps up to alignment, fitted under `params`."""

    links: dict[str, Link]
    reference: Survey[Bursts]
    traffic: Survey[Bursts]
    params: Params

    @classmethod
    def of(cls, reference: Survey[Stream], traffic: Survey[Stream], params: Params) -> Observed:
        prepared = Prepared.of(reference).through(params, STEPS[:ALIGNING])
        links, layouts = prepared.links, {address: link.layout for address, link in prepared.links.items()}
        takes = {take: select_streams(own.values(), layouts, params[DecodeParams]) for take, own in traffic.items()}
        heard = Survey.of_takes(traffic.labels, takes).map(lambda link, take, stream: links[link].observe(stream))
        return cls(links, prepared.survey, heard.loaded(), params)

    def fit(self, params: Params) -> Validated:
        """From alignment on, without a network."""
        aligned = Prepared(self.links, self.reference).through(params, STEPS[ALIGNING:])
        validated = fit_model(aligned.survey, aligned.links, params)
        return replace(validated, model=seal(validated.model, params, {}))

    def holding_out(self, takes: Collection[str]) -> Observed:
        """The rest of the reference, with `takes` as its unlabelled traffic."""
        rest = self.reference.without(takes)
        labels = {take: Label(None, self.reference.labels[take].session) for take in takes}
        return replace(self, reference=rest, traffic=Survey(labels, self.reference.select(links=rest.links).links))

    def locate(self, model: Model, adapting: bool = True) -> pd.DataFrame:
        """Adapts to each session as a device would. Answers by each of the model's methods and the plain baselines."""
        state, baselines, rows = State(), Baselines(self.reference), []
        for session in self.traffic.sessions().values():
            state = adapt(model, state, session.values()) if adapting else state
            for take, heard in session.items():
                rows += answer_rows(take, heard, model, state, baselines)
        return answer_table(rows)


def full_windows(bursts: Bursts, params: AugmentParams) -> Windows:
    """For networks that take one shape only. A take shorter than W repeats to fill it."""
    windows = cut_windows(bursts, params)
    return replace(windows, spectra=windows.spectra[:, np.arange(params.window) % windows.spectra.shape[1]])


def unit_held_out(survey: Survey[Any]) -> Unit:
    """Whole sessions where they return to the same points, since that is then the task. Otherwise whole points."""
    return "session" if survey.revisits_points else "place"


def held_out_words(survey: Survey[Any]) -> str:
    return "sessions" if survey.revisits_points else "points"


def held_out_takes(survey: Survey[Any], fold: int, folds: int, groups: Mapping[str, str] | None = None) -> set[str]:
    """One of `folds` fixed parts of the reference. Where points are held out, each of `groups` gives its share."""
    unit = unit_held_out(survey)
    parts = survey.folds(unit, folds, 0, groups if unit == "place" else None)
    return parts[fold % len(parts)]
