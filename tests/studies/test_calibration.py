"""The radius and the validation error, over many surveys."""

import pandas as pd
import pytest
from projects import ROOT

from driftloc.params import Params
from driftloc.pipeline.site import read_json
from studies.calibration import score_family, trial
from studies.calibration_sites import FAMILIES, draw


def holds(family):
    assert family["coverage_90"] >= 0.85
    assert family["in_area_m"] == pytest.approx(family["test_m"], rel=0.25)
    assert family["over_centroid_m"][0] <= 0


@pytest.mark.slow
def test_small_surveys_of_every_family():
    drawn = (draw(family, count, 1 + seed, 12, 40) for seed, family in enumerate(FAMILIES) for count in (4, 12))
    holds(score_family(pd.DataFrame([trial(each, Params()) for each in drawn])))


def test_the_committed_study():
    families = read_json(ROOT / "reports/csu/calibration.json")["families"]
    assert sum(own["surveys"] for own in families.values() if own["simulated"]) >= 50
    for family in families.values():
        holds(family)
