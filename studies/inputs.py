"""What a study reads of a site. Test takes come without their truth, which is read apart from them, only to score."""

from typing import Any

import numpy as np
import pandas as pd
import yaml

from driftloc.captures.stream import Stream
from driftloc.errors import DriftlocError
from driftloc.evaluation.scores import with_errors
from driftloc.params import Params
from driftloc.pipeline import truth
from driftloc.pipeline.site import Site
from driftloc.pipeline.steps import read_after, read_step
from driftloc.pipeline.store import read_labels, read_links, read_reference, read_test
from driftloc.steps.bursts import Bursts, run_steps
from driftloc.steps.features import Features, FeaturesParams
from driftloc.steps.step import STEPS
from driftloc.surveys.survey import Survey


def read_studies(site: Site) -> Any:
    """The content of studies/params.yaml."""
    return yaml.safe_load((site.root / "studies" / "params.yaml").read_bytes())


def study_params(site: Site, cls: Any) -> Any:
    """A study's options, under those that its entry in `runs` gives this site."""
    document = read_studies(site)
    own = document["runs"][cls.section].get(site.name)
    return Params(document, {cls.section: own}, source="studies/params.yaml")[cls]


def read_truth(site: Site) -> pd.DataFrame:
    """Columns take, true_x and true_y, for the test takes that have coordinates."""
    known = truth.read_truth(site)[["take", "true_x", "true_y"]].dropna()
    if known.empty:
        raise DriftlocError(
            f"This study scores test captures, and {site.name} has none with coordinates. "
            "Add some to its survey, or take the site off the study's list in studies/params.yaml."
        )
    return known


def score(site: Site, answers: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """The answers whose truth is `known`, with their errors."""
    points = np.unique([label.position for label in read_labels(site).values() if label.position], axis=0)
    return with_errors(answers.merge(known, on="take"), points)


def read_features(site: Site) -> tuple[Survey[Bursts], Survey[Bursts]]:
    """The reference and the test takes as the site's own steps see them before alignment."""
    names = STEPS[: STEPS.index(Features.name) + 1]
    steps = {link: [read_step(site, name, link) for name in names] for link in read_links(site).with_csi}
    return read_after(site, Features), read_test(site).map(lambda link, take, stream: run_steps(steps[link], stream)[0])


def read_thinned(site: Site, packets: int) -> Survey[Stream]:
    """The reference with its long takes thinned, for studies that refit it many times."""
    burst = site.params[FeaturesParams].burst
    return read_reference(site).map(lambda link, take, stream: thin(stream, packets, burst))


def thin(stream: Stream, packets: int, run: int) -> Stream:
    """At most about `packets`, as runs of consecutive ones spread over the take, whose channel keeps changing."""
    runs = max(1, packets // run)
    if len(stream) <= runs * run:
        return stream
    starts = np.linspace(0, len(stream) - run, runs).astype(int)
    return stream[(starts[:, None] + np.arange(run)).ravel()]


def thinning_note(packets: int) -> str:
    return (
        f"Reference captures longer than {packets} packets are thinned to that, in bursts spread over their length, "
        "so errors here differ a little from the site's own. Test captures are whole."
    )
