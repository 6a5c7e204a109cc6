"""Both pages, as a browser shows them."""

import shutil
from dataclasses import replace
from urllib.parse import urlparse

import pandas as pd
import pytest
import yaml
from browser import chromium
from projects import ROOT, copy_of, run_stages, run_study

from driftloc.errors import DriftlocError
from driftloc.model.files import load_model, save_model
from driftloc.pipeline.site import read_json
from studies.figures import DRAW

pytestmark = pytest.mark.slow

OF_WALKS = {"tracking", "walks"}
HOSTILE = "<script>document.title = 'ran'</script>"
LOOK_AT_VIEW = """
const box = (selector) => [...document.querySelectorAll(selector)].map((each) => each.getBoundingClientRect());
const centre = (boxes) => ["x", "y"].map((axis) => boxes.reduce((sum, each) => sum + each[axis], 0) / boxes.length);
document.getAnimations().forEach((each) => each.finish());
return [centre(box("svg .earlier")), centre(box("svg .later")), box("svg .later").map((each) => each.x)];
"""


def edit_params(site, **changes):
    path = site.root / "params.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | changes))


def edit_survey(site, change):
    path = site.data / "collect" / "survey.parquet"
    change(pd.read_parquet(path)).to_parquet(path)


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture(scope="module")
def studied(tiny_site, tmp_path_factory):
    """The tiny site after every study, with a write-up that quotes some of its own figures."""
    site = copy_of(tiny_site, tmp_path_factory.mktemp("studies"))
    run_stages(site, ["latency"])
    for study in sorted({"audit", *DRAW} - OF_WALKS):
        run_study(site, study, **({"groups": ["packets", "network"], "seeds": 2} if study == "ablations" else {}))
    for study, origin in zip(sorted(OF_WALKS), ("wsr", "demo"), strict=True):  # The tiny site has no walks.
        shutil.copy(ROOT / "reports" / origin / f"{study}.json", site.reports)
    published = yaml.safe_load((ROOT / "studies" / "published.yaml").read_text())
    pair, receivers = (read_json(site.reports / f"{name}.json") for name in ("diagnostics", "forensics"))
    published["drift"] = {name: pair["pair"][name] for name in published["drift"]}
    published["forensics"] = {"AP1": {"coherence": receivers["per_ap"]["AP1"]["coherence"], "retrieval": 0.01}}
    published["latency"] |= {"window": 10, "longer_window": 40}

    def publish(**changes):
        (site.root / "studies" / "published.yaml").write_text(yaml.safe_dump(published | changes))
        run_study(site, "page")
        return site.root / "reports" / "studies.html"

    return publish


def test_the_switch_moves_the_packets_and_changes_the_score(browser, tiny_site):
    browser.get((tiny_site.reports / "report.html").as_uri())
    pair = read_json(tiny_site.reports / "diagnostics.json")["pair"]
    places = set()
    for name in ("coral", "none", "mean"):
        browser.find_element("css selector", f"label[for={name}]").click()
        (score,) = [each.text for each in browser.find_elements("class name", "score") if each.is_displayed()]
        assert f"{100 * pair[name]['discriminator']:.1f}" in score
        assert f"{pair[name]['covariance_distance']:,.1f}" in score
        earlier, later, across = browser.execute_script(LOOK_AT_VIEW)
        assert (later == pytest.approx(earlier, abs=2)) == (name != "none")
        places.add(tuple(across))
    assert len(places) == 3


def test_a_point_named_script_stays_text(browser, tiny_site, tmp_path):
    site = copy_of(tiny_site, tmp_path)
    edit_survey(site, lambda survey: survey.assign(point=HOSTILE, file=HOSTILE))
    predictions = site.data / "scored.parquet"
    pd.read_parquet(predictions).assign(point=HOSTILE, file=HOSTILE).to_parquet(predictions)
    run_stages(site, ["diagnostics", "report"])
    browser.get((site.reports / "report.html").as_uri())
    assert browser.find_element("id", "point").text == HOSTILE
    assert HOSTILE in browser.find_element("css selector", "details td").get_attribute("textContent")
    assert browser.find_elements("tag name", "script") == []


@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.parametrize("page", ["report", "studies"])
def test_a_page_fits_the_screen_and_needs_nothing_else(browser, tiny_site, request, page, width):
    path = tiny_site.reports / "report.html" if page == "report" else request.getfixturevalue("studied")()
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get(path.as_uri())
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert browser.execute_script("return [...document.images].every((image) => image.naturalWidth > 0)")
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    for link in browser.find_elements("css selector", "a[href^='#']"):
        assert browser.find_elements("id", urlparse(link.get_attribute("href")).fragment)
    assert browser.get_log("browser") == []
    assert "simulated" in browser.find_element("tag name", "body").text


def test_verdicts_follow_the_figures(browser, studied):
    def verdicts(path):
        browser.get(path.as_uri())
        claims = browser.find_elements("css selector", ".claim h3")
        return {each.find_element("tag name", "a").text: each.find_element("class name", "tag").text for each in claims}

    found = verdicts(studied())
    assert (found["The drift table"], found["The forensics table"]) == ("holds", "holds in part")
    assert {said for claim, said in found.items() if claim.startswith(("Accuracy", "Better"))} == {"not reproduced"}
    found = verdicts(studied(mde_m={"pinned": 99, "unpinned": 99}, benchmark={"name": "easy", "mde_m": 99}))
    assert {said for claim, said in found.items() if claim.startswith(("Accuracy", "Better"))} == {"holds"}


def test_every_leaky_protocol_is_labelled(browser, studied):
    path = studied()
    browser.get(path.as_uri())
    audit = read_json(path.parent / "demo" / "audit.json")
    rows = browser.find_element("css selector", "#audit ~ .scroll").find_elements("css selector", "td.name")
    keys = [key for key in audit if key != "simulated"]
    labelled = {key for key, row in zip(keys, rows, strict=True) if row.text.startswith("leaky")}
    assert set(keys) - labelled == {"centroid", "unaligned", "blind"}
    assert labelled >= {"paired", "paired_noise", "random_split", "clock", "null_bins"}


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        (lambda survey: survey.assign(point=survey["take"]), "nearest", "nearest reference capture"),
        (lambda survey: survey[survey["role"] == "reference"], "halves", "two halves"),
    ],
)
def test_the_view_works_without_a_test_capture_of_the_same_point(tiny_site, tmp_path, change, kind, words):
    site = copy_of(tiny_site, tmp_path)
    edit_survey(site, change)
    run_stages(site, ["probes", "diagnostics", "report"])
    assert read_json(site.reports / "diagnostics.json")["kind"] == kind
    assert words in (site.reports / "report.html").read_text()


def test_an_alarm_and_a_leak_are_announced_before_the_figures(tiny_site, tmp_path):
    def opening(alarm, warnings):
        for name, change in {
            "stages/adapt": {
                "sessions": {"later": {"captures": 1, "drift": float(alarm), "alarm": alarm, "links": {}}}
            },
            "probes": {"warnings": warnings},
        }.items():
            site.write_metrics(name, read_json(site.reports / f"{name}.json") | change)
        run_stages(site, ["report"])
        text = (site.reports / "report.html").read_text().partition("<nav>")[0]
        return "drift alarm" in text, "not blind" in text

    site = copy_of(tiny_site, tmp_path)
    assert opening(False, {}) == (False, False)
    assert opening(True, {"copied": "Shared packets."}) == (True, True)


def test_a_point_without_a_pair_is_refused_with_one_that_has(tiny_site, tmp_path):
    site = copy_of(tiny_site, tmp_path)
    edit_params(site, diagnostics={"point": "nowhere"})
    with pytest.raises(DriftlocError, match=r"'nowhere'.*such as 'P\d+'"):
        run_stages(site, ["diagnostics"])


@pytest.mark.parametrize("weight", [0.0, 0.4])
def test_the_network_is_featured_only_if_it_has_weight(tiny_site, tmp_path, weight):
    site = copy_of(tiny_site, tmp_path)
    model = load_model(site.model)
    weights = {"map": 0.3, "rssi": 1.0, "network": weight}
    fusions = model.fusions | {"default": replace(model.fusions["default"], weights=weights)}
    save_model(site.model, replace(model, fusions=fusions, validation=model.validation | {"weights": weights}))
    run_stages(site, ["report"])
    assert ("network" in (site.reports / "report.html").read_text().lower()) == bool(weight)
