import numpy as np
import pytest
from driftloc.alignment import learning
from driftloc.alignment.learning import learn
from driftloc.alignment.matching import RIDGE, fit_damping
from driftloc.alignment.spots import fit_spots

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
    return {"fading": vector[None], "rssi": np.full((1, 1), np.nan)}


def surveyed(*sessions):
    return fit_spots([(each, spot, number) for number, day in enumerate(sessions) for spot, each in enumerate(day)])


def right(spots, day, visited=range(SPOTS)):
    return np.mean([spots.log_odds(day[spot]).argmax() == spot for spot in visited])


@pytest.mark.parametrize("shape", [(5, 12), (40, 6)])
def test_the_metric_is_the_inverse_of_the_ridged_scatter(shape):
    vectors = np.random.default_rng(0).normal(size=shape)
    damping, eye = fit_damping(vectors), np.eye(shape[1])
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
    np.testing.assert_allclose(dwelt.matcher.duals, once.matcher.duals, atol=1e-9)


def test_a_capture_does_not_vouch_for_itself():
    survey, day = days(2)
    spots = surveyed(survey)
    np.testing.assert_allclose(learn(spots, day[:1]).log_odds(day[0]), spots.log_odds(day[0]))


def test_traffic_from_between_the_spots_lowers_their_share_and_is_not_claimed():
    (survey,), rng = days(1), np.random.default_rng(1)
    spots = first = surveyed(survey)
    for _ in range(5):
        spots = learn(spots, [blocks(rng.normal(0, 1.3, 150)) for _ in range(40)])
    assert first.share > 0.9
    assert spots.share < 0.5
    assert np.median([np.exp(spots.log_odds(blocks(rng.normal(0, 1.3, 150)))).mean() for _ in range(50)]) < 0.5


def test_a_poor_fingerprint_is_believed_only_when_it_matches_exactly():
    (survey,) = days(1, width=6)
    spots = surveyed(survey)
    assert spots.share < 0.01
    assert spots.share * np.exp(spots.log_odds(survey[2])[2]) > 5


def test_memory_is_bounded_and_a_busy_spot_does_not_push_the_others_out(monkeypatch):
    monkeypatch.setattr(learning, "MOST_VISITS", 12)
    survey, day, *later = days(20)
    spots = learn(surveyed(survey), day)
    for each in later:
        spots = learn(spots, each[:1])
    assert len(spots.traffic.vectors) == 12
    assert set(spots.traffic.odds.argmax(axis=1)) == set(range(SPOTS))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_smallest_surveys_give_finite_odds(count):
    survey, day = days(2)
    assert np.isfinite(learn(surveyed(survey[:count]), day).log_odds(day[0])).all()
