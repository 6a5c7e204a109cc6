import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from driftloc.surveys.area import AreaParams
from driftloc.surveys.outline import supported_cells, surveyed_area

MOST_CELLS = AreaParams().most_cells


def area_of(points):
    return surveyed_area(points, AreaParams())


def grid(columns, rows, step=1.0):
    return np.array(list(np.ndindex(columns, rows))) * step


def gap(cells, places):
    return KDTree(cells).query(places)[0]


def pieces(area):
    links = coo_array((np.ones(len(area.neighbours)), area.neighbours.T), shape=(len(area.cells),) * 2)
    return connected_components(links, directed=False)[0]


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=12), st.sampled_from([0.2, 15]))
def test_cells_start_with_the_distinct_points_and_stay_among_them(points, scale):
    area = area_of(np.array(points) * scale)
    np.testing.assert_array_equal(area.cells[: area.points], np.array(list(dict.fromkeys(points))) * scale)
    assert (area.cells >= np.min(points, axis=0) * scale - 1e-9).all()
    assert (area.cells <= np.max(points, axis=0) * scale + 1e-9).all()
    np.testing.assert_array_equal(supported_cells(area, np.array(points) * scale), np.arange(len(area.cells)))


@pytest.mark.parametrize("step", [0.3, 2.0, 15.0])
def test_an_open_room_is_filled_at_any_scale(step):
    area = area_of(grid(6, 4, step))
    inside = np.random.default_rng(0).uniform(0, [5 * step, 3 * step], (500, 2))
    assert gap(area.cells, inside).max() < 1.2 * area.spacing < step / 3
    assert pieces(area) == 1


@pytest.mark.parametrize("direction", [(1, 0), (0, 1), (0.6, 0.8)])
@pytest.mark.parametrize("count", [2, 3, 12])
def test_points_on_a_line_give_a_connected_line(direction, count):
    area = area_of(np.outer(np.arange(count) * 2.0, direction))
    np.testing.assert_allclose(area.cells @ [direction[1], -direction[0]], 0, atol=1e-9)
    assert len(area.cells) > 2 * count
    assert pieces(area) == 1


def test_the_rooms_between_corridors_are_left_out():
    along = grid(20, 1)
    apart = area_of(np.concatenate([along, along + np.array([0, 10])]))
    assert pieces(apart) == 2
    assert set(apart.cells[:, 1].round(6)) == {0, 10}
    corner = area_of(np.concatenate([along, along[:, ::-1]]))
    assert pieces(corner) == 1
    assert gap(corner.cells, [[4, 4]]) > 3


def test_a_sparsely_surveyed_wing_is_filled_too():
    area = area_of(np.concatenate([grid(12, 12, 0.5), grid(3, 3, 4.0) + np.array([10, 0])]))
    assert gap(area.cells, [[12, 2], [16, 6]]).max() < area.spacing


def test_map_coordinates_far_from_the_origin_change_nothing():
    points, origin = grid(5, 4, 2.0), np.array([500_000, 4_000_000])
    here, far = area_of(points), area_of(points + origin)
    assert gap(far.cells - origin, here.cells).max() < here.spacing


def test_a_large_site_has_a_bounded_number_of_cells():
    area = area_of(grid(50, 40, 2.0))
    assert MOST_CELLS / 2 < len(area.cells) - area.points <= MOST_CELLS


def test_an_access_point_supports_its_own_stretch_without_holes():
    points = grid(20, 1)
    area = area_of(points)
    supported = supported_cells(area, np.delete(points[:10], 4, axis=0))
    np.testing.assert_array_equal(supported, np.flatnonzero(area.cells[:, 0] <= 9.5))
