import numpy as np
import pytest
from projects import copy_of, run_study

from driftloc.captures.reader import decode_capture
from driftloc.pipeline.site import read_json
from studies import faults
from studies.figures import DRAW
from studies.upkeep_trials import FAULTS, GUARDS


def test_added_noise_raises_the_floor_by_about_as_much_as_was_asked(office):
    _, test, locator = office
    stream = decode_capture(test[0].pcap()).streams()[0]
    link = locator.model.links[stream.transmitter]
    before, after = (
        link.observe(own).blocks["noise"] for own in (stream, faults.noisier(stream, link, 8, np.random.default_rng(0)))
    )
    assert np.mean(after - before) == pytest.approx(8, abs=2)


@pytest.mark.slow
def test_the_stage_agrees_with_the_pipeline_and_its_faults_bite(tiny_site, tmp_path):
    site = copy_of(tiny_site, tmp_path / "site")
    run_study(site, "upkeep", trials=2, healthy=4, offset_trials=1, spans={"all": ["day01", "day07"]})
    study, metrics = (read_json(site.reports / f"{name}.json") for name in ("upkeep", "metrics"))
    assert (list(study["guard"]), tuple(study["faults"])) == (list(GUARDS), FAULTS)
    recorded = study["guard"]["as recorded"]
    assert recorded["mde_m"] == study["spans"]["all"]["default"]["mde_m"] == metrics["mde_m"]
    assert recorded["frozen_mde_m"] == metrics["frozen"]["mde_m"]
    assert study["faults"]["noise"]["flagged"] == 1
    assert study["faults"]["swapped"]["unadapted_m"] > study["faults"]["swapped"]["sound_m"]
    DRAW["upkeep"](tmp_path / "upkeep.png", site.label, study)
    assert (tmp_path / "upkeep.png").read_bytes().startswith(b"\x89PNG")
