"""Measures how a survey ages under each aligner, live and afterwards, over gaps and with partial traffic."""

from collections.abc import Mapping
from itertools import pairwise

import pandas as pd

from driftloc.parallel import parallel_map
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_sessions, read_test
from driftloc.pipeline.truth import read_rows
from studies.drift_scores import score_study
from studies.drift_trials import DriftParams, plan, run_trial
from studies.inputs import read_thinned, read_truth, score, study_params, thinning_note

NOTES = [
    "Everything, filters and front end included, is fitted on the trial's survey alone. Any session that visits every "
    "reference point serves once as a one-session survey, a test session too, and only later sessions are scored.",
    "Sessions are adapted to in order and without labels. Unless a table says afterwards, each is answered live: "
    "with what the earlier ones taught.",
    "For cost, the aligners' rows leave the network out. It has two rows of its own on the whole survey, trained for "
    "{epochs} epochs, where the adversary sees all the test traffic at once.",
    "Partial traffic keeps to the places nearest a drawn point.",
    "Intervals are 95 %, from resampling both surveys and captures.",
]


def session_days(site: Site, sessions: Mapping[str, int]) -> dict[int, int] | None:
    """The day on which each session starts, if the survey dates every capture. `sessions` is by take."""
    dates = pd.to_datetime(read_rows(site).set_index("take")["date"][list(sessions)])
    return None if dates.isna().any() else (dates - dates.min()).dt.days.groupby(sessions).min().to_dict()


def main(site: Site) -> None:
    params = study_params(site, DriftParams)
    reference = read_thinned(site, params.packets)
    streams = {**reference, **read_test(site)}
    places = {take: reference.position(take) for take in reference}
    places |= {take: (x, y) for take, x, y in read_truth(site).itertuples(index=False)}
    tests, sessions = list(read_sessions(site).values()), {take: own.session for take, own in reference.labels.items()}
    surveyed = set(sessions.values())
    sessions |= {take: number for number, takes in enumerate(tests, max(surveyed) + 1) for take in takes}
    days = session_days(site, sessions)
    gap = next(
        (number for before, number in pairwise(days or ()) if days and days[number] - days[before] >= params.gap_days),
        None,
    )
    trials = plan(reference, tests, places, params.draws, gap)
    answers = parallel_map(lambda trial: run_trial(trial, streams, places, site.params, params.epochs), trials, "drift")

    truth = pd.DataFrame([(take, *place) for take, place in places.items()], columns=["take", "true_x", "true_y"])
    figures = score_study(score(site, pd.concat(answers), truth), surveyed, days)
    notes = [*(note.format(epochs=params.epochs) for note in NOTES), thinning_note(params.packets)]
    site.write_metrics("drift", {"notes": notes, **figures})
    print(f"{site.label}: nearest point right, and mean error, on {figures['pairs']} pairs of sessions")
    for row in figures.get("one_day", figures["whole_survey"]).values():
        print(f"  {row['title']:>37}  {row['accuracy']:6.1%}  {row['mde_m']:5.2f} m")


if __name__ == "__main__":
    run_stage(main)
