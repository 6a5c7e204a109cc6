import numpy as np
import pandas as pd
import pytest
from projects import CHAIN, from_table, make_site, run_stages, run_study

from driftloc.fitting import assess, fit_table
from driftloc.params import Params
from driftloc.pipeline.site import read_json
from studies.walk_sites import Building, arc
from studies.walks import room_scores


@pytest.mark.slow
def test_the_pipeline_tracks_test_walks_blind_as_fit_does_and_the_study_plays_them(tmp_path):
    rng = np.random.default_rng(0)
    building = Building.of(np.array([20.0, 14.0]), 1, 7.0, tmp_path, True, rng).louder(-10)
    table = pd.DataFrame(
        row | {"point": f"L{at}"}
        for at in range(4)
        for role in ("reference", "test")
        for row in building.walked(
            f"{role}{at}", arc(np.array([8.0 + at, 6 + at % 2]), 0.2, 0.14, 60, rest_s=0), rng, role
        )
    )
    table.to_csv(tmp_path / "survey.csv", index=False)
    site = make_site(tmp_path / "project", collect=from_table(tmp_path / "survey.csv"))
    run_stages(site, (*CHAIN, "latency"))
    metrics = read_json(site.reports / "metrics.json")
    assert metrics["median_m"] < 0.02 < 0.2 < metrics["no_routes"]["median_m"]
    assert assess(fit_table(table, Params()), Params()).scores.metrics["mde_m"] == pytest.approx(
        metrics["mde_m"], abs=1e-3
    )
    run_study(site, "tracking")
    found = read_json(site.reports / "tracking.json")["protocols"]
    assert found["backwards"]["default"]["median_m"] < 0.02 < 0.2 < found["between routes"]["default"]["median_m"]

    before = pd.read_parquet(site.data / "predict" / "takes.parquet")
    for path in set(table["path"][table["role"] == "test"]):
        pd.read_csv(path).assign(x=0.0, y=lambda own: own["y"][::-1].to_numpy())[20:].to_csv(path, index=False)
    run_stages(site, ("collect", "decode", "adapt", "predict"))
    pd.testing.assert_frame_equal(pd.read_parquet(site.data / "predict" / "takes.parquet"), before)


def test_room_scores_count_false_changes_and_time_real_ones():
    life = pd.DataFrame({"room": list("aaaabbbbbbbbbb"), "shown": list("aaaaaabbbbcbbb")})
    found = room_scores([life.assign(time_s=life.index * 1.0, alone="a", resting=life.index > 7)])
    assert (found["right"], found["false_changes"], found["changes"], found["median_delay_s"]) == (11 / 14, 1, 1, 3)


@pytest.mark.slow
def test_the_simulated_study_is_labelled(tmp_path):
    site = make_site(tmp_path)
    (site.data / "reference").mkdir(parents=True)
    (site.data / "reference" / "source.json").write_text('{"simulated": false}')
    run_study(site, "walks")
    found = read_json(site.reports / "walks.json")
    assert found["simulated"]
    assert found["floor"]["walked"]["mde_m"] < found["floor"]["centroid"]["mde_m"]
