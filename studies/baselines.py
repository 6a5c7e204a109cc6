"""Trains the published kinds of network, and sets their test errors beside the default's."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from driftloc.arrays import Floats
from driftloc.evaluation.scores import METHODS, summary, take_errors
from driftloc.model.params import TrainParams
from driftloc.network.training import stack_examples
from driftloc.options import option, section
from driftloc.parallel import parallel_map
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_links
from driftloc.steps.bursts import Bursts
from driftloc.steps.windows import AugmentParams, Windows
from driftloc.surveys.survey import Survey
from studies.inputs import read_features, read_truth, score, study_params
from studies.observed import full_windows, held_out_takes, held_out_words
from studies.paired import judged, paired
from studies.prior_art import RIVALS, Rival
from studies.stopping import open_ended, take_answers, until_stale

FOLDS = 4
VALIDATION_WINDOWS = 6  # Of each held-out take.
OUTCOMES = ("default worse", "no clear difference", "default better")
TITLES = {
    **{method: METHODS[method] for method in ("default", "csi_only")},
    **{method: rival.title for method, rival in RIVALS.items()},
    **{method: METHODS[method] for method in ("rssi_only", "amplitude_nn", "centroid")},
}


@section("baselines")
class BaselinesParams:
    patience: int = option(8, "Epochs without a better validation error that end a baseline's training.", ge=1)
    most_epochs: int = option(80, "Ends training that patience has not ended. The output says where it did.", ge=1)
    windows: int = option(40, "The most windows of one reference capture to train on.", ge=1)
    learning_rate: float = option(0.002, "The rate at the start. It falls from there.", gt=0)


def rival_windows(rival: type[Rival], bursts: Bursts, inputs: AugmentParams) -> Windows:
    return full_windows(replace(bursts, spectra=rival.amplitudes(bursts)), inputs)


def spread_out(windows: Windows, most: int) -> Windows:
    rows = np.unique(np.linspace(0, len(windows.burst) - 1, most).round().astype(int))
    return windows[rows]


def train_rival(
    rival: type[Rival],
    reference: Survey[Windows],
    chains: int,
    train: TrainParams,
    params: BaselinesParams,
) -> tuple[Rival, dict[str, Any]]:
    """The network of a survey of one link, and how its training went.

    Part of the reference is held out to settle the epochs and the readout. Training then starts again on all of it,
    since a classifier cannot answer with a point that it has not seen.
    """
    (link,) = reference.links

    def epochs(survey: Survey[Windows]) -> Iterator[Rival]:
        examples, _ = stack_examples(survey, link)
        _, window, bins = examples.spectra.shape
        build = partial(rival, window, chains, bins, examples.side.shape[1], np.unique(examples.positions, axis=0))
        return open_ended(build, examples, replace(train, learning_rate=params.learning_rate), rival.loss)

    held = reference.select(held_out_takes(reference, train.seed, FOLDS))
    watched = [spread_out(windows, VALIDATION_WINDOWS) for windows in held.links[link].values()]
    truth = np.array(list(map(held.position, held)))
    readouts = []

    def validation_error(network: Rival) -> float:
        errors = np.linalg.norm(take_answers(network, watched) - truth[:, None], axis=2).mean(axis=0)
        readouts.append(rival.readouts[errors.argmin()])
        return float(errors.min())

    stopping = until_stale(map(validation_error, epochs(reference.without(held))), params.patience, params.most_epochs)
    network = next(islice(epochs(reference), stopping.best_epoch - 1, None))
    return network, {**asdict(stopping), "readout": readouts[stopping.best_epoch - 1]}


def rival_answers(network: Rival, readout: str, takes: Iterable[Windows]) -> Floats:
    """Metres [takes, 2]."""
    return take_answers(network, takes).reshape(-1, len(network.readouts), 2)[:, network.readouts.index(readout)]


def standings(scored: pd.DataFrame, training: Mapping[tuple[str, str], dict[str, Any]]) -> dict[str, Any]:
    """Each method's figures, overall and per AP. `training` is by (method, AP name)."""
    by_method = dict(tuple(scored.groupby("method")))

    def figures(method: str, own: pd.DataFrame) -> dict[str, Any]:
        against = [] if method == "default" else ["default"]
        if method in RIVALS and not RIVALS[method].uses_rssi:
            against.append("csi_only")
        gaps = {ours: (take_errors(own) - take_errors(by_method[ours])).dropna() for ours in against}
        return {**summary(own), **{f"versus_{ours}": judged(paired(gap), OUTCOMES) for ours, gap in gaps.items()}}

    methods: dict[str, Any] = {}
    for method, title in TITLES.items():
        per_ap = {ap: figures(method, own) for ap, own in by_method[method].groupby("ap")}
        for ap in per_ap:
            if (method, ap) in training:
                per_ap[ap]["training"] = training[method, ap]
        methods[method] = {"title": title, **figures(method, by_method[method]), "per_ap": per_ap}
    return {"not_beaten": _not_beaten(methods), "methods": methods}


def training_notes(reference: Survey[Any], training: Iterable[dict[str, Any]], params: BaselinesParams) -> list[str]:
    ends = [each["stopped_by"] for each in training]
    return [
        f"Each network was validated on a quarter of its access point's reference {held_out_words(reference)}, "
        f"held out whole, until {params.patience} epochs brought no improvement, and then trained again on all of "
        "them.",
        f"Patience ended {ends.count('patience')} of {len(ends)} runs; the limit of {params.most_epochs} epochs ended "
        f"{ends.count('limit')}.",
        f"They train on at most {params.windows} windows of each reference capture, cleaned by the default's filters, "
        "and do not adapt to the test sessions.",
        "They follow published descriptions at a smaller size, and are not their authors' code.",
    ]


def _not_beaten(methods: Mapping[str, Any]) -> list[str]:
    sentences = []
    for figures in (figures for method, figures in methods.items() if method not in ("default", "csi_only")):
        scopes = {"overall": figures, **{f"at {ap}": own for ap, own in figures["per_ap"].items()}}
        for verdict, words in zip(OUTCOMES, ("is worse than", "is not clearly better than"), strict=False):
            if where := [scope for scope, own in scopes.items() if own["versus_default"]["verdict"] == verdict]:
                sentences.append(f"The default {words} “{figures['title']}” {', '.join(where)}.")
    return sentences


def main(site: Site) -> None:
    params, truth, index = study_params(site, BaselinesParams), read_truth(site), read_links(site)
    reference, test = read_features(site)

    def one_network(job: tuple[str, str]) -> tuple[pd.DataFrame, dict[str, Any]]:
        method, link = job
        cut = partial(rival_windows, RIVALS[method], inputs=site.params[AugmentParams])
        windows = reference.select(links=[link]).map(lambda _, take, bursts: spread_out(cut(bursts), params.windows))
        chains, takes = index.layouts[link].chains, test.links.get(link, {})
        network, training = train_rival(RIVALS[method], windows.loaded(), chains, site.params[TrainParams], params)
        found = pd.DataFrame(rival_answers(network, training["readout"], map(cut, takes.values())), columns=["x", "y"])
        return found.assign(take=list(takes), method=method, ap=index.names[link]), training

    jobs = [(method, link) for method in RIVALS for link in reference.largest_first()]
    results = parallel_map(one_network, jobs, "baselines")
    ours = pd.read_parquet(site.data / "predict" / "takes.parquet")
    # A take that hears several links is answered by the network of the strongest, under which it is scored.
    theirs = pd.concat([found for found, _ in results]).merge(ours[["take", "ap"]].drop_duplicates())
    training = {(method, index.names[link]): own for (method, link), (_, own) in zip(jobs, results, strict=True)}
    figures = standings(score(site, pd.concat([ours, theirs]), truth), training)
    site.write_metrics("baselines", {"notes": training_notes(reference, training.values(), params), **figures})
    for own in figures["methods"].values():
        print(f"{site.label}: {own['mde_m']:5.2f} m  {own['title']}")
    print(*figures["not_beaten"], sep="\n")


if __name__ == "__main__":
    run_stage(main)
