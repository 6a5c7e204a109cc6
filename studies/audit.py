"""The published method under blind and LEAKY protocols. No leaky figure is an accuracy, and none is used elsewhere."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np
import pandas as pd

from driftloc.arrays import Floats, Ints
from driftloc.errors import DriftlocError
from driftloc.evaluation.pairs import pair_tests
from driftloc.evaluation.probes import localizer_errors
from driftloc.evaluation.scores import take_errors
from driftloc.model.params import NetworkParams, TrainParams
from driftloc.network.descent import Examples, answers, descend
from driftloc.network.resnet import PositionNetwork
from driftloc.network.training import stack_examples
from driftloc.options import option, section
from driftloc.parallel import parallel_map
from driftloc.pipeline.site import Site, read_json, run_stage
from driftloc.pipeline.store import read_links
from driftloc.pipeline.truth import read_rows, rows_hearing
from driftloc.stats.alignment import Moments, coral
from driftloc.steps.bursts import Bursts
from driftloc.steps.windows import AugmentParams
from driftloc.surveys.survey import Survey
from studies.audit_scores import PROTOCOLS, audit_scores
from studies.inputs import read_features, study_params
from studies.observed import full_windows
from studies.stopping import take_answers


@section("audit")
class AuditParams:
    channels: int = option(64, "Width of the audited network, which must fit the reference closely.", ge=4)
    epochs: int = option(20, "Passes over its windows.", ge=1)
    redeal: bool = option(True, "Also train on each capture's training packets dealt at random into new windows.")
    held_out: float = option(0.1, "Share of the reference windows that the random split holds out.", gt=0, le=0.5)


@dataclass(frozen=True)
class Setup:
    """The site's own params. The audited network gives x and y, with no side input or dropout, and `audit` sizes it."""

    inputs: AugmentParams
    network: NetworkParams
    train: TrainParams
    audit: AuditParams


def audit_link(
    table: pd.DataFrame, reference: Survey[Bursts], test: Mapping[str, Bursts], link: str, setup: Setup
) -> pd.DataFrame:
    """Columns protocol, take and error (metres), all from one network. `table` has the rows that hear the link."""
    surveyed = dict(reference.links[link])
    observed, takes = {**surveyed, **test}, list(surveyed)
    examples, owner = stack_examples(reference.map(lambda _, take, bursts: full_windows(bursts, setup.inputs)), link)
    rng = np.random.default_rng(setup.train.seed)
    held = rng.permutation(len(owner)) < np.ceil(setup.audit.held_out * len(owner))
    training = with_redealt(examples[~held], owner[~held], rng) if setup.audit.redeal else examples[~held]
    shape = replace(setup.network, side_input=False, dropout=0.0, cells=0, channels=setup.audit.channels)
    build = partial(PositionNetwork, examples.spectra.shape[2], examples.side.shape[1], shape)
    network, _ = descend(build, training, replace(setup.train, epochs=setup.audit.epochs))

    errors = np.linalg.norm(answers(network, examples[held]) - examples.positions[held], axis=1)
    rows = [("random_split", takes[index], error) for index, error in zip(owner[held], errors, strict=True)]
    truth = table.set_index("take")[["x", "y"]].dropna()
    moments = {take: Moments.of(bursts.spectra) for take, bursts in surveyed.items()}
    for protocol, take, spectra in protocol_inputs(table, observed, moments, rng):
        if take in truth.index:
            windows = full_windows(replace(observed[take], spectra=spectra.astype(np.float32)), setup.inputs)
            (found,) = take_answers(network, [windows])
            rows.append((protocol, take, np.linalg.norm(found - truth.loc[take].to_numpy())))
    return pd.DataFrame(rows, columns=["protocol", "take", "error"]).astype({"error": float})


def with_redealt(examples: Examples, owner: Ints, rng: np.random.Generator) -> Examples:
    """The windows, then as many again of the same packets, shuffled within the take that is their `owner`.

    Consecutive packets share one channel state, while CORAL's output mixes them all. Without such mixtures to
    learn from, the network would be at a loss for a reason that is no fault of the published method.
    """
    doubled = examples[np.tile(np.arange(len(owner)), 2)]
    for take in np.unique(owner):
        rows = len(owner) + np.flatnonzero(owner == take)
        windows = doubled.spectra[rows]
        doubled.spectra[rows] = rng.permutation(windows.reshape(-1, windows.shape[2])).reshape(windows.shape)
    return doubled


def protocol_inputs(
    table: pd.DataFrame,
    observed: Mapping[str, Bursts],
    reference: Mapping[str, Moments],
    rng: np.random.Generator,
) -> Iterator[tuple[str, str, Floats]]:
    """(protocol, take, the spectra [packets, bins] that the network is given) for each test take."""
    source = reduce(add, reference.values())
    for _, takes in table[table["role"] == "test"].groupby("session")["take"]:
        pooled = coral(reduce(add, (Moments.of(observed[take].spectra) for take in takes)), source)
        for take in takes:
            yield "unaligned", take, observed[take].spectra
            yield "blind", take, pooled(observed[take].spectra)
    # LEAKY: choosing the reference takes the test take's point name, which is the answer.
    for pair in pair_tests(table):
        spectra = observed[pair.target].spectra
        for protocol, rows in (("paired", spectra), ("paired_noise", rng.standard_normal(spectra.shape))):
            yield protocol, pair.target, coral(Moments.of(rows), reference[pair.reference])(rows)


def main(site: Site) -> None:
    if "test" not in read_json(site.reports / "probes.json"):
        raise DriftlocError(f"The audit needs test captures with coordinates, and {site.name} has none.")
    params = site.params
    setup = Setup(params[AugmentParams], params[NetworkParams], params[TrainParams], study_params(site, AuditParams))
    (reference, test), names, table = read_features(site), read_links(site).with_csi, read_rows(site)

    def one_link(link: str) -> pd.DataFrame:
        rows = rows_hearing(site, table, link)
        return audit_link(rows, reference, test.links.get(link, {}), link, setup).assign(ap=names[link])

    scored = pd.concat(parallel_map(one_link, reference.largest_first(), "audit"))
    examined = pd.read_parquet(site.data / "probes" / "takes.parquet")
    errors = {
        **{protocol: take_errors(rows) for protocol, rows in scored.groupby("protocol")},
        **localizer_errors(examined),
        "nearest_reference": take_errors(examined.assign(error=examined["nearest_m"])),
    }
    forensics = read_json(site.reports / "forensics.json")["per_ap"]
    scores = audit_scores(errors, [name for name, found in forensics.items() if found["pinned"]])
    site.write_metrics("audit", scores)
    print(f"{site.label}: the audit's mean errors. A leaky one is no accuracy.")
    for name, score in scores.items():
        print(f"  {'LEAKY' if score['leaky'] else 'blind'}  {score['mde_m']:5.2f} m  {PROTOCOLS[name].title}")


if __name__ == "__main__":
    run_stage(main)
