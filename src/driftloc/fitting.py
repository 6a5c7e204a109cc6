"""A model from a survey table without DVC. It calls what the stages call, and gives the same model."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from driftloc.evaluation.answers import predict
from driftloc.evaluation.baselines import Baselines
from driftloc.evaluation.held_out import doubt_words, score_validation
from driftloc.evaluation.probes import probe
from driftloc.evaluation.scores import Scores, score_test
from driftloc.evaluation.sessions import follow_sessions, session_figures
from driftloc.locator import Locator
from driftloc.model.fit import Prepared, fit_model, seal, with_survey
from driftloc.model.model import Model
from driftloc.model.routes import RoutesParams, fit_routes
from driftloc.parallel import one_thread
from driftloc.params import Params, require_known
from driftloc.steps.step import STEPS
from driftloc.steps.windows import AugmentParams, training_windows
from driftloc.surveys.content import with_takes
from driftloc.surveys.decoding import Decoded, decode
from driftloc.surveys.links import DecodeParams
from driftloc.surveys.rooms import NO_WALLS, Walls, read_drawn
from driftloc.surveys.sheets import Table, table_name
from driftloc.surveys.table import read_survey
from driftloc.tally import Tally

SECTIONS = ("decode", *STEPS, "augment", "network", "train", "area", "routes", "terms", "fusion", "alarm", "tracker")


@dataclass(frozen=True)
class Fitted:
    """held_out: validation's answers with their errors. folds: the takes that it held out together.

    doubts: a sentence on each row that may be mistyped.
    """

    model: Model
    table: pd.DataFrame
    decoded: Decoded
    prepared: Prepared
    held_out: pd.DataFrame
    folds: list[set[str]]
    doubts: list[str]


@dataclass(frozen=True)
class Assessment:
    """The test rows' scores, each test session's drift, what the leak probes found, and each stage's tally."""

    scores: Scores
    sessions: dict[str, Any]
    probes: dict[str, Any]
    tallies: dict[str, Tally]


def fit(
    table: Table, network: bool | Mapping[str, Any] = False, rooms: Table | None = None, **options: Mapping[str, Any]
) -> Locator:
    """Fits a model to the reference rows of a survey table, given as a path or a DataFrame.

    network: whether to train one too, which takes minutes; or its options.
    rooms: a table of their corners, likewise.
    options: by section of params.yaml, such as `esc={"run": 20}`.
    """
    shape = {"network": network} if isinstance(network, Mapping) else {}
    fitted = fit_table(table, Params(options | shape), network is not False, rooms)
    for remark in (*fitted.decoded.notes, *fitted.doubts):
        warnings.warn(remark, stacklevel=2)
    return Locator(fitted.model)


def fit_table(table: Table, params: Params, network: bool = False, rooms: Table | None = None) -> Fitted:
    require_known((name for layer in params.layers for name in layer), SECTIONS, f"{params.source}: section")
    rows, walls = read_table(table, rooms)
    return fit_rows(rows, params, network, walls)


def read_table(table: Table, rooms: Table | None = None) -> tuple[pd.DataFrame, Walls]:
    rows = with_takes(read_survey(table), table_name(table))
    return rows, read_drawn(table, rooms, rows["floor"])


def fit_rows(rows: pd.DataFrame, params: Params, network: bool = False, walls: Walls = NO_WALLS) -> Fitted:
    """From a table that has been read, with its `take` column."""
    return fit_decoded(rows, decode(rows, params[DecodeParams], walls), params, network)


@one_thread()
def fit_decoded(rows: pd.DataFrame, decoded: Decoded, params: Params, network: bool = False) -> Fitted:
    prepared = Prepared.of(decoded.reference, decoded.links.names).through(params, spectra=network)
    answers, graphs = _train_networks(prepared, params) if network else ({}, {})
    validated = fit_model(prepared.survey, prepared.links, params, answers, decoded.walls)
    model, held_out = score_validation(validated, prepared.survey)
    doubts = [
        f"Row {row.row}, {row.file}, {doubt_words((row.x, row.y), validated.doubted[row.take])}"
        for row in rows[rows["take"].isin(list(validated.doubted))].drop_duplicates("take").itertuples()
    ]
    model = with_survey(model, decoded.links, decoded.walls, fit_routes(decoded.reference, params[RoutesParams]))
    return Fitted(seal(model, params, graphs), rows, decoded, prepared, held_out, validated.folds, doubts)


@one_thread()
def assess(fitted: Fitted, params: Params) -> Assessment:
    """Adapts to the test sessions in turn and scores their takes, as the pipeline does."""
    model, decoded, reference = fitted.model, fitted.decoded, fitted.prepared.survey
    states = follow_sessions(model, decoded.test, decoded.strangers, len(decoded.test_sessions))
    predicted = predict(
        model, decoded.test, decoded.strangers, states, Baselines(reference), params[AugmentParams].window
    )
    steps = {name: sum(own.values(), Tally()) for name, own in fitted.prepared.tallies.items()}
    return Assessment(
        score_test(predicted.takes, predicted.windows, decoded.truth, fitted.held_out, reference.points, decoded.walls),
        session_figures(model, decoded.test_sessions, states),
        probe(fitted.table, decoded.links, params[DecodeParams])[0],
        {"decode": sum(decoded.tallies.values(), Tally()), **steps, "predict": predicted.tally},
    )


def _train_networks(prepared: Prepared, params: Params) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Each link's held-out answers, and its graph."""
    from driftloc.network.training import train_networks  # PyTorch takes seconds to load.

    windows = training_windows(prepared.survey, params[AugmentParams])
    networks = train_networks(windows, params).items()
    return {link: own.held_out for link, own in networks}, {link: own.graph for link, own in networks}
