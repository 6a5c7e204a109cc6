"""Sets the default beside every simple baseline, on a whole site and on poorer versions of it."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from driftloc.comparison.contest import Contest, paired_figures
from driftloc.comparison.results import SIMPLE
from driftloc.fitting import fit_decoded
from driftloc.options import option, section
from driftloc.parallel import parallel_map
from driftloc.physics.spectra import evenly_sampled
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.truth import read_rows
from driftloc.surveys.decoding import decode
from driftloc.surveys.links import DecodeParams
from driftloc.surveys.rooms import NO_WALLS
from studies.inputs import read_truth, study_params
from studies.thinning import few_packets, one_link, quarter_of_points, without_rssi

Version = Literal["whole", "quarter", "brief", "one_link", "no_rssi"]
TITLES = {
    "whole": "Whole",
    "quarter": "A quarter of the points",
    "brief": "10 packets a point",
    "one_link": "One link",
    "no_rssi": "Without RSSI",
}
THINNED = {"brief": few_packets, "one_link": one_link, "no_rssi": without_rssi}
RIVALS = [name for name in SIMPLE if name != "rssi_only"]  # That is one of the default's own terms.


@section("standings")
class StandingsParams:
    versions: tuple[Version, ...] = option(("whole", "quarter", "brief", "one_link"), "Of the site.", min_length=1)
    draws: int = option(3, "Quarters of the points, each drawn anew. A take's error is its mean over them.", ge=1)
    most_takes: int = option(1500, "Test takes of a thinned version, evenly spread over the sessions.", ge=1)
    sessions: tuple[str, ...] = option((), "The first and the last session that are scored. All are learnt from.")


def standing(scored: pd.DataFrame) -> dict[str, Any]:
    """Each method's figures, the baseline that errs least, and those that are clearly better than the default."""
    by_method = dict(tuple(scored.groupby("method")))
    methods = {name: paired_figures(own, by_method["default"]) for name, own in by_method.items()}
    rivals = [name for name in RIVALS if name in methods]
    return {
        "methods": methods,
        "captures": by_method["default"]["take"].nunique(),
        "best": min(rivals, key=lambda name: methods[name]["mde_m"]),
        "beaten_by": [name for name in rivals if methods[name]["difference_high_m"] < 0],
    }


def main(site: Site) -> None:
    params, rows, _ = study_params(site, StandingsParams), read_rows(site), read_truth(site)
    whole = decode(rows, site.params[DecodeParams], NO_WALLS)
    whole = replace(whole, reference=whole.reference.loaded(), test=whole.test.loaded())
    fewer = replace(
        whole, test=whole.test.select(evenly_sampled(np.array(list(whole.test)), params.most_takes).tolist())
    )
    names = list(whole.test_sessions)
    counted = (
        names[names.index(params.sessions[0]) : names.index(params.sessions[-1]) + 1] if params.sessions else names
    )

    def answers(job: tuple[str, int]) -> pd.DataFrame:
        version, draw = job
        decoded = quarter_of_points(fewer, draw) if version == "quarter" else whole
        decoded = THINNED[version](fewer) if version in THINNED else decoded
        contest = Contest.of(fit_decoded(rows, decoded, site.params), protocols=())
        scored = pd.concat(own.assign(method=name) for name, own in (contest.ours | contest.baselines()).items())
        return scored[scored["session"].isin(counted)].assign(version=version)

    jobs = [(own, draw) for own in params.versions for draw in range(params.draws if own == "quarter" else 1)]
    scored = pd.concat(parallel_map(answers, jobs, "standings"))
    # A take's strongest link, under which it is scored, can differ between draws.
    scored["ap"] = scored.groupby(["version", "take"])["ap"].transform("first").to_numpy()
    found = {own: {"title": TITLES[own], **standing(scored[scored["version"] == own])} for own in params.versions}
    site.write_metrics("standings", {"versions": found})
    for own in found.values():
        ours, theirs = (own["methods"][name]["mde_m"] for name in ("default", own["best"]))
        print(f"{site.label}, {own['title']}: {ours:.2f} m, against {theirs:.2f} m for {own['best']}")


if __name__ == "__main__":
    run_stage(main)
