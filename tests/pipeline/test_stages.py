import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from projects import CHAIN, TOP_ROW, from_table, make_site, run_stages
from signals import clean_codes

from driftloc import DriftlocError
from driftloc.pipeline.site import read_json
from driftloc.pipeline.steps import read_after
from driftloc.pipeline.tables import TableWriter, read_table
from driftloc.steps.esc import EscParams
from driftloc.steps.features import Features
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.surveys.simulator.site import TINY, write_site

PHONE = "02:be:ef:be:ef:01"


def test_every_packet_is_accounted_for(tiny_site):
    entering = read_json(tiny_site.reports / "stages" / "decode.json")["by"]["reference"]["kept"]
    assert entering == sum(pq.read_metadata(table).num_rows for table in (tiny_site.data / "reference").glob("02-*"))
    for stage in ("forensics", "mfsd", "esc", "features", "coral", "augment"):
        tally = read_json(tiny_site.reports / "stages" / f"{stage}.json")
        assert tally["kept"] + tally["rejected"] == entering, stage
        assert sum(tally["why"].values()) == tally["repaired"] + tally["rejected"]
        entering = tally["kept"]


def test_the_headline_follows_from_the_predictions(tiny_site):
    rows, metrics = (
        pd.read_parquet(tiny_site.reports / "predictions.parquet"),
        read_json(tiny_site.reports / "metrics.json"),
    )
    error = np.hypot(rows["x"] - rows["true_x"], rows["y"] - rows["true_y"])
    assert metrics["mde_m"] == pytest.approx(error.groupby(rows["ap"]).mean().mean(), abs=1e-4)
    assert metrics["coverage_90"] == pytest.approx((error <= rows["radius_90"]).mean(), abs=1e-4)
    assert metrics["simulated"]


def test_tables_round_trip_with_a_row_group_per_capture(tmp_path):
    columns = {"csi": clean_codes(0, 6).reshape(3, 2, 64), "keep": np.array([True, False, True])}
    with TableWriter(tmp_path / "table") as table:
        for capture in "ab":
            table.write(capture, columns)
    found = read_table(tmp_path / "table")
    assert (list(found), pq.read_metadata(tmp_path / "table").num_row_groups) == (["a", "b"], 2)
    np.testing.assert_equal(found["b"], columns)
    assert found["b"]["keep"].dtype == bool


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"esc": {"cutof": 3}}, "option 'cutof' is unknown. Did you mean 'cutoff'"),
        ({"trian": {}}, "section 'trian' is unknown. Did you mean 'train'"),
        ({"esc": {"run": 1}}, "esc.run is 1. Input should be greater than or equal to 3"),
        ({"esc": {"enabled": "perhaps"}}, "esc.enabled is 'perhaps'"),
    ],
)
def test_bad_params_are_named(tmp_path, overrides, message):
    with pytest.raises(DriftlocError, match=message):
        make_site(tmp_path, **overrides).params[EscParams]


def test_a_site_overrides_one_option_and_keeps_the_rest(tmp_path):
    assert make_site(tmp_path, esc={"run": 30}).params[EscParams] == replace(EscParams(), run=30)


@pytest.fixture
def survey(tmp_path):
    return pd.read_csv(write_site(TINY, tmp_path))


def site_of(survey, folder):
    survey.to_csv(folder / "survey.csv", index=False)
    return make_site(folder / "project", collect=from_table(folder / "survey.csv"))


@pytest.mark.slow
def test_without_test_rows_the_score_is_of_held_out_references_and_says_so(survey, tmp_path):
    site = site_of(survey[survey["role"] == "reference"], tmp_path)
    run_stages(site, CHAIN)
    metrics = read_json(site.reports / "metrics.json")
    assert metrics["scored_on"] == "held-out reference captures"
    assert metrics["mde_m"] == read_json(site.reports / "validation.json")["mde_m"]
    assert "held-out reference captures" in (site.reports / "report.html").read_text()


@pytest.mark.slow
def test_a_passing_phone_a_deaf_capture_and_a_row_without_coordinates(survey, tmp_path):
    phone = pcap_bytes(clean_codes(0, 50), PHONE, -50.0)
    with (tmp_path / survey["file"][0]).open("ab") as capture:
        capture.write(phone[24:])
    deaf, unplaced = survey.index[-2:]
    (tmp_path / survey["file"][deaf]).write_bytes(phone)
    survey.loc[unplaced, ["x", "y"]] = np.nan
    site = site_of(survey, tmp_path)
    run_stages(site, (*TOP_ROW, "adapt", "predict", "evaluate"))

    rows, metrics = pd.read_parquet(site.reports / "predictions.parquet"), read_json(site.reports / "metrics.json")
    assert rows["x"].isna().tolist()[-2:] == [True, False]
    assert (metrics["unanswered"], metrics["captures"]) == (1, len(rows) - 2)
    assert read_json(site.reports / "stages" / "decode.json")["why"] == {"not_an_access_point": 100}
    shutil.rmtree(site.data / "collect")
    spellings = PHONE.encode(), PHONE.replace(":", "-").encode(), bytes.fromhex(PHONE.replace(":", ""))
    for path in filter(lambda path: path.is_file(), site.root.rglob("*")):
        assert not any(spelling in path.read_bytes() + path.name.encode() for spelling in spellings), path


def test_an_unreadable_capture_is_named_as_in_the_table(survey, tmp_path):
    (tmp_path / survey["file"][3]).write_text("not a capture")
    with pytest.raises(DriftlocError, match=survey["file"][3]):
        run_stages(site_of(survey, tmp_path), ("collect", "decode"))


def test_too_few_points_give_the_remedy(survey, tmp_path):
    with pytest.raises(DriftlocError, match="survey more points"):
        run_stages(site_of(survey[:2], tmp_path), ("collect", "decode"))


def test_a_filter_stores_its_verdicts_and_not_the_packets_again(tiny_site):
    for step in ("mfsd", "esc"):
        tables = list((tiny_site.data / "steps" / step).glob("*.parquet"))
        assert {tuple(pq.read_schema(table).names) for table in tables} == {
            ("take", "score", "keep", "weight", "reason")
        }


def test_bursts_know_their_time_within_the_take(tiny_site):
    for heard in read_after(tiny_site, Features).values():
        for bursts in heard.values():
            assert bursts.time_s == pytest.approx([TINY.packets / 10 / 2], abs=0.5)
