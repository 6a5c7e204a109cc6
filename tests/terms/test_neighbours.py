"""The term that reads all links together, and what small surveys start from."""

from dataclasses import replace

import numpy as np
import pytest
from offices import centroid_error, located, table_of

import driftloc
from driftloc.captures.reader import decode_capture
from driftloc.model.state import Health, State
from driftloc.steps.bursts import Bursts
from driftloc.surveys.area import AreaParams
from driftloc.surveys.outline import outline
from driftloc.surveys.simulator.site import SimulatorParams, simulate
from driftloc.surveys.survey import Label, Survey
from driftloc.terms.neighbours import Neighbours, NeighboursParams


def heard(**levels):
    return {
        link: Bursts({"rssi": np.float32([[dbm]])}, np.ones(1, int), np.zeros(1), np.zeros((0, 0)))
        for link, dbm in levels.items()
    }


def survey_of(takes):
    return Survey.of_takes({str(at): Label(at) for at in takes}, {str(at): own for at, own in takes.items()})


@pytest.fixture(scope="module")
def corridor():
    """Link a reads alike at both ends, and b is heard at one of them."""
    ends = {(0.0, 0.0): heard(a=-70), (4.0, 0.0): heard(a=-40), (8.0, 0.0): heard(a=-70, b=-60)}
    return Neighbours.fit(survey := survey_of(ends), outline(survey, AreaParams()), NeighboursParams(width=0.01))


def test_silence_tells_two_like_places_apart_unless_the_link_is_ignored(corridor):
    first, middle, last = corridor.jointly(heard(a=-70), ())[:3]
    assert first - last == pytest.approx(NeighboursParams().mismatch, abs=0.02)
    assert middle < last
    first, _, last = corridor.jointly(heard(a=-70), ["b"])[:3]
    assert first == last


def test_a_link_without_rssi_counts_as_heard(corridor):
    first, middle, last = corridor.jointly(heard(a=np.nan, b=np.nan), ())[:3]
    assert first == middle < last


def test_only_a_hole_in_a_survey_is_unlikely():
    def prior(points):
        return outline(survey_of({(float(x), float(y)): heard(a=-50) for x, y in points}), AreaParams()).log_prior

    assert not prior(8 * np.array(list(np.ndindex(4, 4)))).any()
    pairs = [(x + dx, y) for x in (0, 12) for y in (0, 12) for dx in (0, 1)]
    assert prior(pairs).min() == -AreaParams().gap_nats
    assert not prior(pairs)[: len(pairs)].any()


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    site = SimulatorParams(
        3, 10, columns=14, rows=5, spacing=2.5, packets=12, test_packets=8, test_points=60, days=(1,)
    )
    captures = list(simulate(site))
    reference = [captures[at] for at in np.random.default_rng(0).permutation(70)[:18]]
    return driftloc.fit(table_of(reference, tmp_path_factory.mktemp("sparse"))), reference, captures[70:]


def test_a_survey_too_small_to_vouch_for_rssi_still_uses_it(sparse):
    locator, reference, test = sparse
    assert locator.validation["weights"]["rssi"] > 0.3
    assert located(locator, test)["error"].mean() < 0.4 * centroid_error(reference, test)


def test_the_silence_of_a_link_that_is_gone_moves_no_answer(sparse):
    model, capture = sparse[0].model, sparse[2][0]
    fusions = {name: replace(own, weights=own.weights | {"neighbours": 1.0}) for name, own in model.fusions.items()}
    model = replace(model, fusions=fusions)
    *rest, (lost, _) = model.observe(decode_capture(capture.pcap()).streams()).items()
    neighbours, gone = model.terms["neighbours"], State(health={lost: Health(missed=100)})
    row = neighbours.links.index(lost)
    never = replace(
        neighbours, levels=np.where(np.arange(len(neighbours.links))[:, None] == row, np.nan, neighbours.levels)
    )
    without = replace(model, terms=model.terms | {"neighbours": never}).fix(dict(rest)).posterior
    np.testing.assert_allclose(model.fix(dict(rest), gone).posterior, without, atol=1e-6)
    assert np.abs(model.fix(dict(rest)).posterior - without).sum() > 0.01
