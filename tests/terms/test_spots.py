import numpy as np
import pytest
from signals import bursts_of, lone_link

from driftloc.stats.matching import fit_damping
from driftloc.surveys.area import AreaParams
from driftloc.surveys.outline import outline
from driftloc.terms.spots import Spots, SpotsParams
from driftloc.terms.term import Session

RIDGE = 1.5

SPOTS = 8


def days(count, width=150, seed=0):
    """Blocks [day][spot] of fingerprints that wander until nothing of the first day is left."""
    rng = np.random.default_rng(seed)
    places, site = rng.normal(size=(SPOTS, width)), []
    for _ in range(count):
        site.append([blocks(place + rng.normal(0, 0.8, width)) for place in places])
        places = 0.9 * places + rng.normal(0, 0.436, places.shape)
    return site


def blocks(vector):
    return bursts_of(fading=vector[None], rssi=np.full((1, 1), np.nan))


def surveyed(day, **options):
    survey = lone_link(day)
    return Spots.fit(survey, outline(survey, AreaParams()), SpotsParams(**options))


def learn(spots, day):
    return spots.update(Session(None, [{"ap": bursts} for bursts in day]))


def log_odds(spots, bursts):
    return spots.log_likelihood("ap", bursts, pooled=True)[0]


def right(spots, day, visited=range(SPOTS)):
    return np.mean([log_odds(spots, day[spot]).argmax() == spot for spot in visited])


@pytest.mark.parametrize("shape", [(5, 12), (40, 6)])
def test_the_metric_is_the_inverse_of_the_ridged_scatter(shape):
    vectors = np.random.default_rng(0).normal(size=shape)
    damping, eye = fit_damping(vectors, RIDGE), np.eye(shape[1])
    scatter = np.cov(vectors.T) * (len(vectors) - 1)
    np.testing.assert_allclose(eye - damping.T @ damping, RIDGE * np.linalg.inv(scatter + RIDGE * eye), atol=1e-10)


def test_learning_keeps_up_with_drift_that_leaves_the_survey_behind():
    survey, *later = days(30)
    spots = first = surveyed(survey)
    for day in later[:-1]:
        spots = learn(spots, day)
    assert right(first, later[-1]) < 0.5
    assert right(spots, later[-1]) == 1


@pytest.mark.parametrize("visited", [[3], [0, 5], [1, 2, 4, 6], [2] * 30 + [0, 7]])
def test_traffic_from_a_few_spots_leaves_the_others_recognisable(visited):
    survey, *later = days(10)
    spots = surveyed(survey)
    for day in later:
        spots = learn(spots, [day[spot] for spot in visited])
    assert right(spots, later[-1], visited) == 1
    assert right(spots, later[0], set(range(SPOTS)) - set(visited)) == 1


def test_dwelling_counts_as_one_visit():
    survey, day = days(2)
    once, dwelt = learn(surveyed(survey), day), learn(surveyed(survey), day + [day[0]] * 50)
    np.testing.assert_allclose(dwelt.links["ap"].matcher.duals, once.links["ap"].matcher.duals, atol=1e-9)


def test_a_capture_does_not_vouch_for_itself():
    survey, day = days(2)
    spots = surveyed(survey)
    np.testing.assert_allclose(log_odds(learn(spots, day[:1]), day[0]), log_odds(spots, day[0]))


def test_traffic_from_between_the_spots_lowers_their_share_and_is_not_claimed():
    (survey,), rng = days(1), np.random.default_rng(1)
    spots = first = surveyed(survey)
    for _ in range(5):
        spots = learn(spots, [blocks(rng.normal(0, 1.3, 150)) for _ in range(40)])
    assert first.links["ap"].share > 0.9
    assert spots.links["ap"].share < 0.5
    assert np.median([np.exp(log_odds(spots, blocks(rng.normal(0, 1.3, 150)))).mean() for _ in range(50)]) < 0.5


def test_a_poor_fingerprint_is_believed_only_when_it_matches_exactly():
    (survey,) = days(1, width=6)
    spots = surveyed(survey)
    assert spots.links["ap"].share < 0.01
    assert spots.links["ap"].share * np.exp(log_odds(spots, survey[2])[2]) > 5


def test_memory_is_bounded_and_a_busy_spot_does_not_push_the_others_out():
    survey, day, *later = days(20)
    spots = learn(surveyed(survey, most_visits=12), day)
    for each in later:
        spots = learn(spots, each[:1])
    assert len(spots.links["ap"].traffic.vectors) == 12
    assert set(spots.links["ap"].traffic.odds.argmax(axis=1)) == set(range(SPOTS))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_smallest_surveys_give_finite_odds(count):
    survey, day = days(2)
    assert np.isfinite(log_odds(learn(surveyed(survey[:count]), day), day[0])).all()
