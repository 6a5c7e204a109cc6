"""Measures what upkeep gains, that poor traffic does it no harm, and how often a fault is caught."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from driftloc.evaluation.scores import BY_SESSION, summary
from driftloc.model.files import load_model, load_state
from driftloc.model.state import State
from driftloc.options import option, section
from driftloc.parallel import parallel_map
from driftloc.physics.spectra import evenly_sampled
from driftloc.pipeline.site import Site, read_json, run_stage
from driftloc.pipeline.store import read_sessions, read_test
from driftloc.pipeline.truth import read_truth
from studies.inputs import study_params
from studies.upkeep_trials import FAULTS, GUARDS, Traffic, fault, guard, healthy, offsets


@section("upkeep")
class UpkeepParams:
    spans: dict[str, tuple[str, str]] = option({}, "Runs of test sessions to score apart, each by its first and last.")
    scored: int = option(1500, "The most takes on which each kind of poor traffic is scored.", ge=1)
    trials: int = option(24, "Of each fault.", ge=1)
    healthy: int = option(200, "Parts of healthy sessions, on which false alarms are counted.", ge=1)
    offset_trials: int = option(8, "Draws of an offset for every link with CSI.", ge=1)
    largest_db: float = option(12.0, "The largest of those offsets.", gt=0)


def read_traffic(site: Site) -> Traffic:
    """The test takes that have coordinates."""
    model, test, truth = load_model(site.model), read_test(site), read_truth(site).dropna(subset="true_x")
    places = {row.take: (row.true_floor, row.true_x, row.true_y) for row in truth.itertuples() if row.take in test}
    sessions = read_sessions(site)
    learnt = [State(), *(load_state(site.state_file(name), model) for name in sessions)]
    kept = {number: own for number, takes in enumerate(sessions.values()) if (own := [t for t in takes if t in places])}
    return Traffic(model, {take: test[take] for take in places}, places, list(kept.values()), [learnt[n] for n in kept])


def score_spans(site: Site, spans: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    scored, names, found = pd.read_parquet(site.data / "scored.parquet"), list(read_sessions(site)), {}
    for title, (first, last) in spans.items():
        rows = scored[scored["session"].isin(names[names.index(first) : names.index(last) + 1])]
        found[title] = {method: summary(own) for method, own in rows.groupby("method") if method in BY_SESSION}
    return found


def means(trials: Sequence[Mapping[str, Any] | None]) -> dict[str, Any]:
    table = pd.DataFrame([own for own in trials if own])
    return {"trials": len(table), **table.astype(float).mean().to_dict()}


def main(site: Site) -> None:
    params, traffic = study_params(site, UpkeepParams), read_traffic(site)
    scored = set(evenly_sampled(np.array(sorted(traffic.heard)), params.scored).tolist())
    guards = parallel_map(lambda changes: guard(traffic, changes, scored), list(GUARDS.values()), "guards")
    caught = {kind: means(parallel_map(partial(fault, traffic, kind), range(params.trials), kind)) for kind in FAULTS}
    alarms = parallel_map(partial(healthy, traffic), range(params.healthy), "healthy")
    recorded = [own["alarm"] for own in read_json(site.reports / "stages" / "adapt.json")["sessions"].values()]
    shifted = {}
    for title, noisy in {"RSSI alone": False, "with the noise floor": True}.items() if traffic.model.csi_links else ():
        trials = parallel_map(partial(offsets, traffic, params.largest_db, noisy), range(params.offset_trials), title)
        shifted[title] = means(trials) | {"worst_mde_m": max(own["mde_m"] for own in trials)}
    figures = {
        "spans": score_spans(site, params.spans),
        "guard": dict(zip(GUARDS, guards, strict=True)),
        "faults": {kind: own for kind, own in caught.items() if own["trials"]},
        "false_alarms": {"sessions": len(alarms) + len(recorded), "alarms": sum(alarms) + sum(recorded)},
        "offsets": shifted,
        "per_session": read_json(site.reports / "metrics.json")["per_session"],
    }
    site.write_metrics("upkeep", figures)
    for kind, own in figures["faults"].items():
        print(f"{site.label}: {kind} is flagged or corrected in {own['handled']:.0%} of {own['trials']} trials")


if __name__ == "__main__":
    run_stage(main)
