import numpy as np
import pytest
from scipy.linalg import expm

from driftloc.live.tracker import HOP_VARIANCE, Diffusion, Tracker
from driftloc.model.params import TrackerParams
from driftloc.stats.posterior import geometric_median
from driftloc.surveys.area import AreaParams
from driftloc.surveys.outline import surveyed_area

ALONG = np.column_stack([np.arange(-20.0, 21, 2), np.zeros(21)])
CORRIDOR = surveyed_area(ALONG, AreaParams())
X = CORRIDOR.cells[:, 0]


def fix(*modes, width=1.0):
    """A posterior over the corridor from (x, weight) pairs."""
    posterior = sum(weight * np.exp(-0.5 * ((X - x) / width) ** 2) for x, weight in modes)
    return posterior / posterior.sum()


def place(belief):
    return geometric_median(belief, CORRIDOR.cells, 20)[0]


def last_belief(fixes, elapsed_s, tracker=None):
    tracker = tracker or Tracker(CORRIDOR, TrackerParams())
    return [tracker.update(posterior, elapsed_s) for posterior in fixes][-1]


def test_diffusion_is_the_heat_kernel_and_spreads_as_far_as_asked():
    room = surveyed_area(np.array(list(np.ndindex(5, 5))) * 2.0, AreaParams())
    diffusion, start = Diffusion(room), np.eye(len(room.cells))[12]
    spread = diffusion.spread(start, 1.2)
    np.testing.assert_allclose(np.sqrt(spread @ (room.cells - room.cells[12]) ** 2), 1.2, rtol=0.05)

    adjacent = np.zeros((len(room.cells),) * 2)
    adjacent[*room.neighbours.T] = adjacent[*room.neighbours.T[::-1]] = 1
    rates = adjacent / np.maximum.outer(adjacent.sum(axis=0), adjacent.sum(axis=0))
    generator = (rates - np.diag(rates.sum(axis=0))) * (1.2 / room.spacing) ** 2 / HOP_VARIANCE
    np.testing.assert_allclose(spread, expm(generator) @ start, atol=1e-6)


@pytest.mark.parametrize("metres", [0.0, 3.0, 1e6])
def test_diffusion_crosses_no_wall_and_loses_nothing(metres):
    area = surveyed_area(np.concatenate([ALONG, ALONG + np.array([0, 9])]), AreaParams())
    spread = Diffusion(area).spread(np.eye(len(area.cells))[3], metres)
    assert spread[area.cells[:, 1] < 1].sum() == pytest.approx(1, abs=1e-4)
    assert not spread[area.cells[:, 1] > 1].any()


def test_the_first_belief_is_the_fix():
    np.testing.assert_allclose(last_belief([fix((3, 1), (-8, 2))], 0.0), fix((3, 1), (-8, 2)), atol=1e-6)


@pytest.mark.parametrize("elapsed_s", [0.05, 1.0, 4.0])
def test_motion_settles_the_side_of_the_access_point_at_any_rate(elapsed_s):
    route = np.arange(17, 6, -0.8 * elapsed_s)
    mirrored = [fix((x, 1), (-x, 0 if x > 14 else 2)) for x in route]  # Later fixes even favour the wrong side.
    assert place(mirrored[-1]) < 0
    assert place(last_belief(mirrored, elapsed_s)) == pytest.approx(route[-1], abs=1.5)


def test_weak_hints_from_different_places_add_up():
    belief = last_belief([fix((x, 0.65), (-x, 0.35)) for x in (18, 16, 14, 12, 10)], 2.5)
    assert belief[X > 0].sum() > 0.9


@pytest.mark.parametrize("elapsed_s", [0.05, 4.0])
def test_standing_still_adds_no_confidence(elapsed_s):
    rng = np.random.default_rng(0)
    fixes = [fix((10 + shift, 0.65), (-10 - shift, 0.35)) for shift in rng.normal(0, 0.1, 1000)]
    belief = last_belief(fixes, elapsed_s)
    assert belief[X > 0].sum() == pytest.approx(0.65, abs=0.05)
    assert belief.max() < 1.2 * fixes[-1].max()


def test_a_wrong_lock_ends_with_the_first_clear_fix():
    tracker = Tracker(CORRIDOR, TrackerParams())
    last_belief([fix((x, 1)) for x in (-18, -16, -14, -12)], 4.0, tracker)
    assert place(tracker.update(fix((12, 1)), 4.0)) == pytest.approx(12, abs=0.3)


def test_a_wrong_lock_fades_even_when_the_fixes_stay_ambiguous():
    tracker, ambiguous = Tracker(CORRIDOR, TrackerParams()), fix((-12, 0.2), (12, 0.8))
    assert place(last_belief([fix((-16, 1)), fix((-14, 1)), ambiguous], 4.0, tracker)) < 0
    assert place(last_belief([ambiguous] * 30, 4.0, tracker)) > 0


def test_a_long_gap_forgets_the_past():
    tracker = Tracker(CORRIDOR, TrackerParams())
    last_belief([fix((-16, 1)), fix((-14, 1))], 4.0, tracker)
    np.testing.assert_allclose(tracker.update(fix((-12, 1), (12, 1)), 3600.0), fix((-12, 1), (12, 1)), atol=1e-6)


@pytest.mark.parametrize("elapsed_s", [-5.0, 0.0])
def test_fixes_count_even_when_the_clock_stalls_or_steps_back(elapsed_s):
    belief = last_belief([fix((-10, 1), width=3)] + [fix((10, 1), width=3)] * 500, elapsed_s)
    assert place(belief) == pytest.approx(10, abs=1)


def test_fixes_with_no_cell_in_common_leave_a_distribution():
    halves = [np.where(side * X > 0, 1, 0) / (side * X > 0).sum() for side in (1, -1)]
    for elapsed_s in (0.1, 4.0):
        belief = last_belief(halves * 30, elapsed_s)
        assert belief.min() >= 0
        assert belief.sum() == pytest.approx(1)


def test_a_site_of_one_point_is_tracked():
    assert last_belief(
        [np.ones(1)] * 3, 4.0, Tracker(surveyed_area(np.zeros((1, 2)), AreaParams()), TrackerParams())
    ) == pytest.approx([1])


def test_a_device_that_stops_keeps_what_its_last_step_showed():
    """At rest its one fading pattern favours the wrong side, for however long it stays."""
    tracker = Tracker(CORRIDOR, TrackerParams())
    tracker.update(fix((0, 1), width=100), 1.0, moving=True)
    tracker.update(fix((9, 1)), 1.0, moving=True)
    resting = [tracker.update(fix((9, 1), (-9, 20)), 1.0, moving=False) for _ in range(600)]
    assert all(place(belief) > 8 for belief in resting[::20])
