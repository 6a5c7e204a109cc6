import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from projects import run_study
from signals import fitted

from driftloc.captures.reader import read_capture
from driftloc.model.state import State
from driftloc.pipeline.site import Site, read_json
from driftloc.surveys.survey import Label, Survey
from driftloc.upkeep.adaptation import adapt
from studies.dann import reverse_gradient
from studies.drift_scores import KEYS, TITLES, estimate
from studies.drift_trials import plan
from studies.figures import DRAW

POLYU = list(zip([0, 0, 0.2, 0.2, 0.25, 0.05, 0.05, 0.25], [0, 0.2, 0.2, 0, 1.36, 1.36, 1.56, 1.56], strict=True))


def scrambled(stream):
    """Another fading pattern with the same delays and power: each antenna gets its neighbour's band, mirrored."""
    bins, csi = stream.layout.columns(stream.layout.occupied), stream.csi.copy()
    csi[..., bins] = stream.csi[..., bins[::-1]].conj()
    return replace(stream, csi=np.roll(csi, stream.layout.streams, axis=1), rssi=np.roll(stream.rssi, 1, axis=1))


def test_every_full_session_is_a_survey_for_the_later_ones_only():
    places = {f"{session}-{x}": (x, 0.0) for session in range(5) for x in range(3)}
    del places["1-2"], places["3-0"]  # One capture was not taken, and one has no coordinates.
    reference = Survey(
        {name: Label(place, int(name[0])) for name, place in places.items() if name < "3"}, {"ap": places}
    )
    trials = plan(reference, [[f"{session}-{x}" for x in range(3)] for session in (3, 4)], places, 2, gap=4)
    pairs = {
        next(iter(trial.survey.values())).session: list(trial.traffic)
        for trial in trials
        if trial.protocol == "one_day"
    }
    assert pairs == {0: [1, 2, 3, 4], 2: [3, 4]}
    after_gap = [(trial.protocol, len(trial.survey), *trial.traffic) for trial in trials if "gap" in trial.protocol]
    assert after_gap == [("one_day_then_gap", 3, 4), ("one_day_then_gap", 3, 4), ("all_days_then_gap", 10, 4)]
    held_out = [number for trial in trials if trial.protocol == "held_out_sessions" for number in trial.traffic]
    assert sorted(held_out) == [0, 1, 2]
    for trial in trials:
        assert not {label.session for label in trial.survey.values()} & set(trial.traffic)


def test_answering_a_capture_under_many_surveys_does_not_narrow_the_interval():
    errors = np.random.default_rng(0).normal(5, 1, 100)

    def interval(surveys):
        index = pd.MultiIndex.from_product([range(surveys), [0], ["ap"], range(100)], names=KEYS)
        return estimate(pd.DataFrame({"error": np.tile(errors, surveys)}, index))[0]

    expected = errors.mean() + np.array([0, -1.96, 1.96]) * errors.std() / 10
    assert interval(1) == pytest.approx(expected, abs=0.02)
    assert interval(20) == pytest.approx(expected, abs=0.02)


def test_the_adversary_reverses_the_gradient_and_nothing_else():
    values = torch.tensor([1.0, -2.0], requires_grad=True)
    passed = reverse_gradient(values, 0.5)
    passed.square().sum().backward()
    assert passed.tolist() == [1, -2]
    assert values.grad.tolist() == [-1, 2]


@pytest.mark.slow
def test_the_stage_compares_every_method_on_the_same_captures(tiny_site, tmp_path):
    site = Site(tiny_site.name, shutil.copytree(tiny_site.root, tmp_path / "site"))
    run_study(site, "drift")
    study = read_json(site.reports / "drift.json")
    table = study["one_day"]
    assert (study["pairs"], list(table)) == (2, list(TITLES))
    assert {row["captures"] for row in table.values()} == {8}
    afterwards = study["afterwards"]["whole_survey"]
    assert len({row["mde_m"] for row in (*table.values(), *afterwards.values())}) >= 12, (
        "each aligner must do something"
    )
    assert table["none"]["mde_m"] == afterwards["none"]["mde_m"]
    gap = table["coral"]["mde_m"] - table["none"]["mde_m"]
    assert table["coral"]["versus_none"]["difference_m"] == pytest.approx(gap, abs=1e-3)
    assert table["centroid"]["mde_m"] == read_json(site.reports / "metrics.json")["centroid_mde_m"]
    assert study["by_age"]["methods"]["default"]["age"] == [1, 7]
    DRAW["drift"](tmp_path / "drift.png", site.label, study)
    assert (tmp_path / "drift.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_real_drift_is_followed_and_the_alarm_waits_for_a_real_fault(shared):
    def day(number):
        files = sorted((shared / "datasets" / "polyu" / "01_rawdata" / f"d{number:02}").glob("*.dat"))
        return [read_capture(file).streams()[0][:100] for file in files]

    def right(state, session):
        fixes = [model.fix(heard, state) for heard in session]
        return np.mean([np.hypot(fix.x - x, fix.y - y) < 0.1 for fix, (x, y) in zip(fixes, POLYU, strict=True)])

    labels = {str(index): Label(place) for index, place in enumerate(POLYU)}
    model, state, scores = fitted({str(index): [own] for index, own in enumerate(day(2))}, labels).model, State(), []
    for number in range(3, 11):
        session = [model.observe([stream]) for stream in day(number)]
        state = adapt(model, state, session)
        scores.append((right(state, session), right(State(), session)))
    adapted, unadapted = np.mean(scores, axis=0)
    assert adapted > max(0.85, unadapted + 0.05)
    assert not state.alarm

    for number in (11, 12):
        broken = [model.observe([scrambled(stream)]) for stream in day(number)]
        state = adapt(model, state, broken)
    assert right(state, broken) < unadapted
    assert state.alarm
    for number in (13, 14, 15):
        state = adapt(model, state, [model.observe([scrambled(stream)]) for stream in day(number)])
    assert state.alarm, "it must not learn the changed site under the wrong labels, and then look healthy"
