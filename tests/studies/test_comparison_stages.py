"""The baselines, standings, ablations and transfer stages, from end to end."""

import shutil

import pandas as pd
import pytest
from projects import run_study

from driftloc.comparison.baselines import BASELINES
from driftloc.errors import DriftlocError
from driftloc.pipeline.site import Site, read_json
from driftloc.pipeline.store import link_file, read_links
from studies.figures import DRAW

pytestmark = pytest.mark.slow


@pytest.fixture
def site(tiny_site, tmp_path):
    return Site(tiny_site.name, shutil.copytree(tiny_site.root, tmp_path / "site"))


def study(site, stage, **options):
    run_study(site, stage, **options)
    figures = read_json(site.reports / f"{stage}.json")
    DRAW[stage](site.root / "figure.png", site.label, figures)
    assert (site.root / "figure.png").read_bytes().startswith(b"\x89PNG")
    return figures


def test_baselines_stand_beside_the_sites_own_score(site):
    methods = study(site, "baselines", patience=1, most_epochs=2)["methods"]
    metrics = read_json(site.reports / "metrics.json")
    assert (methods["default"]["mde_m"], methods["centroid"]["mde_m"]) == (metrics["mde_m"], metrics["centroid_mde_m"])
    for rival in (methods[name] for name in ("deepfi", "confi", "csiloc")):
        assert rival["versus_default"]["difference_m"] == pytest.approx(rival["mde_m"] - metrics["mde_m"], abs=1e-3)
        assert {ap: own["training"]["epochs"] for ap, own in rival["per_ap"].items()} == dict.fromkeys(
            metrics["per_ap"], 2
        )


def test_standings_score_the_same_takes_on_each_poorer_survey(site):
    run_study(site, "standings", versions=["quarter", "one_link", "no_rssi"], draws=1)
    versions = read_json(site.reports / "standings.json")["versions"]
    for own in versions.values():
        ours, best = own["methods"]["default"], own["methods"][own["best"]]
        assert best["mde_m"] <= min(own["methods"][name]["mde_m"] for name in BASELINES)
        assert best["difference_m"] == pytest.approx(best["mde_m"] - ours["mde_m"], abs=1e-3)
    assert len({own["methods"]["weighted_nn"]["mde_m"] for own in versions.values()}) == len(versions)


def test_ablations_pair_every_variant_with_its_default(site):
    groups = study(site, "ablations", seeds=1, windows=[20, 40])["groups"]
    assert list(groups) == ["packets", "alignment", "features", "features_csi_only", "window", "network"]
    assert list(groups["window"]["variants"]) == ["w20"]
    for group in groups.values():
        moved = []
        for split in ("validation", "test"):
            variants = [variant[split] for variant in group["variants"].values()]
            gaps = [own["mde_m"] - group["default"][split]["mde_m"] for own in variants]
            assert [own["difference_m"] for own in variants] == pytest.approx(gaps, abs=1e-3)
            moved += gaps
        assert any(moved), "a variant that changes no answer has not been applied"


def test_transfer_scores_every_count_at_every_ap_that_the_test_hears(site):
    link_file(site.data / "test", next(iter(read_links(site).with_csi))).unlink()
    counts = study(site, "transfer", points=[3, 6], draws=1)["counts"]
    assert list(counts) == ["3", "6"]
    for own in counts.values():
        gain = own["methods"]["alone"]["mde_m"] - own["methods"]["with_others"]["mde_m"]
        assert own["gain"]["difference_m"] == pytest.approx(gain, abs=1e-3)
        assert list(own["per_ap"]) == ["AP2", "AP3"]


def test_transfer_refuses_more_points_than_were_surveyed(site):
    with pytest.raises(DriftlocError, match=r"transfer\.points must be from 3 to \d+"):
        study(site, "transfer", points=[99])


@pytest.mark.parametrize("stage", ["baselines", "ablations", "transfer"])
def test_a_site_without_test_coordinates_is_refused(site, stage):
    truth = site.data / "truth.parquet"
    pd.read_parquet(truth).assign(true_x=None).to_parquet(truth)
    with pytest.raises(DriftlocError, match="none with coordinates"):
        study(site, stage)
