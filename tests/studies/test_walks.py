import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from projects import make_site, run_study

from driftloc.model.params import TrackerParams
from driftloc.pipeline.site import read_json
from driftloc.surveys.area import AreaParams
from driftloc.surveys.outline import surveyed_area
from studies.tracking import TrackingParams, assemble_walks, follow, random_route, walk_scores


@given(st.integers(0, 1000), st.integers(1, 40))
def test_a_route_takes_short_steps_to_new_captures_for_as_long_as_it_can(seed, count):
    rng = np.random.default_rng(seed)
    positions = rng.uniform(0, [30, 3], (count, 2))
    route = random_route(positions, TrackingParams(), rng)
    assert len(set(route)) == len(route) <= 12
    assert (np.linalg.norm(np.diff(positions[route], axis=0), axis=1) <= 4).all()
    left = np.delete(positions, route, axis=0)
    assert len(route) == 12 or (np.linalg.norm(left - positions[route[-1]], axis=1) > 4).all()


def test_the_tracker_beats_single_fixes_that_often_pick_the_wrong_side(model):
    rng, x = np.random.default_rng(0), np.arange(-40.0, 41)
    area = surveyed_area(np.column_stack([x, 0 * x]), AreaParams())
    answers = pd.DataFrame({"take": x.astype(str), "true_x": x}).assign(method="centroid", ap="A", x=0, y=0, true_y=0)

    def mirrored(true_x):
        right, wrong = (np.exp(-0.5 * (area.cells[:, 0] - mode) ** 2) for mode in (true_x, -true_x))
        posterior = right * np.exp(rng.normal(1, 1.4)) + wrong
        return posterior[None] / posterior.sum()

    walks = assemble_walks(answers, {str(each): mirrored(each) for each in x}, TrackingParams(walks=40))
    steps = follow(walks, replace(model, area=area), TrackerParams(speed=0.8), interval_s=4.0)
    scores = walk_scores(steps)
    assert scores["walks"] == 40
    assert scores["beats_single"]
    assert scores["centroid"]["mde_m"] == pytest.approx(np.abs(steps["take"].astype(float)).mean())
    first = steps[steps["step"] == 1]
    np.testing.assert_allclose(first["tracking"], first["single"], atol=0.01)  # It cannot see ahead.


def test_revisiting_the_same_captures_does_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    captures = rng.integers(30, size=100)
    steps = pd.DataFrame({"ap": np.where(captures < 10, "A", "B"), "take": captures, "step": 1, "centroid": 5.0})
    steps = steps.assign(single=rng.exponential(2, 30)[captures], tracking=rng.exponential(2, 30)[captures])
    once, often = walk_scores(steps), walk_scores(pd.concat([steps] * 20, ignore_index=True))
    assert once["single"]["mde_m"] == pytest.approx(steps.groupby("ap")["single"].mean().mean())
    assert often["difference"] == pytest.approx(once["difference"])
    assert once["difference"]["mde_high_m"] - once["difference"]["mde_low_m"] > 1
    assert not often["beats_single"]


def test_the_stage_tunes_without_the_test_captures(tiny_site, tmp_path):
    site = make_site(tmp_path)
    shutil.copytree(tiny_site.data, site.data)
    run_study(site, "tracking", walks=4)
    scored = read_json(site.reports / "tracking.json")
    assert (scored["assembled"], scored["scored_on"]) == (True, "test captures")
    assert scored["validation"]["tracking"]["mde_m"] == min(scored["validation"]["mde_m_by_speed"].values())

    truth = site.data / "truth.parquet"
    pd.read_parquet(truth).assign(true_x=np.nan, true_y=np.nan).to_parquet(truth)
    run_study(site, "tracking", walks=4)
    unscored = read_json(site.reports / "tracking.json")
    assert unscored["scored_on"] == "held-out reference captures"
    assert (unscored["speed_m_s"], unscored["validation"]) == (scored["speed_m_s"], scored["validation"])
    assert unscored["tracking"] == scored["validation"]["tracking"] != scored["tracking"]
