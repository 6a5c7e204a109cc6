from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import driftloc
from driftloc.captures.reader import decode_capture
from driftloc.live.replay import followed
from driftloc.model.routes import fading_patterns
from driftloc.model.state import State
from studies.tracking import played
from studies.walk_sites import Building, Walk, arc

CENTRES = np.array([[8.0, 6], [9, 7], [10, 6], [11, 7]])


@pytest.fixture(scope="module")
def rail(tmp_path_factory):
    """A robot's four arcs."""
    rng = np.random.default_rng(0)
    site = Building.of(np.array([20.0, 14.0]), 1, 7.0, tmp_path_factory.mktemp("rail"), False, rng).louder(-10)
    rows = [row for at, own in enumerate(CENTRES) for row in site.walked(f"arc{at}", arc(own, 0.3, 0.14, 120), rng)]
    locator = driftloc.fit(pd.DataFrame(rows))
    locator.save(site.folder / "model")
    return site, driftloc.Locator.load(site.folder / "model").model


def follow(rail, route, speed=1.0, model=None):
    """Each window's error, radius and whether it is on a route."""
    site, model = rail[0], model or rail[1]
    streams = decode_capture(site.day.walk(route, np.random.default_rng(1), 0, 120).pcap()).streams()
    rows = []
    for time_s, found in followed(model, played(streams, speed), State()):
        fix, at = found.tracked or found.single, route[min(round(speed * time_s * 120), len(route) - 1)]
        rows.append((np.hypot(*(at - (fix.x, fix.y))), fix.radius_90, fix.on_route))
    return np.array(rows).T


@pytest.mark.parametrize("speed", [1, -1, 0.5, 2])
def test_a_retraced_route_is_followed_to_centimetres_either_way_and_at_any_speed(rail, speed):
    error, radius, _ = follow(rail, arc(CENTRES[1] + 0.002, 0.3, 0.14, 120, rest_s=0).route, speed)
    assert error[2:].mean() < 0.02
    assert np.median(radius) < 0.1


def test_without_the_routes_it_is_not(rail):
    assert (
        follow(rail, arc(CENTRES[1], 0.3, 0.14, 120, rest_s=0).route, model=replace(rail[1], routes=None))[0].mean()
        > 0.2
    )


def test_on_leaving_a_route_the_radius_grows(rail):
    along = arc(CENTRES[2], 0.3, 0.14, 120).route[:700]
    error, radius, on_route = follow(rail, np.vstack([along, along[-1] + np.linspace(0, [0.5, 0.8], 800)]))
    assert on_route[10:17].all()
    assert not on_route[-14:].any()
    assert radius[-14:].min() > 10 * radius[10:17].max()
    assert np.mean(error <= radius) > 0.85


def test_a_device_that_rests_beside_the_routes_never_becomes_sure(rail):
    assert follow(rail, np.tile([9.5, 6.4], (4000, 1)))[1].min() > 0.3


def test_a_pattern_ignores_gain_phase_and_timing(rail):
    (stream, *_) = decode_capture(rail[0].day.listen(CENTRES[0], 5, np.random.default_rng(0)).pcap()).streams()
    turned = 3 * stream.csi * np.exp(1j * (2 + 0.3 * np.array(stream.layout.subcarriers)))
    np.testing.assert_allclose(fading_patterns(replace(stream, csi=turned)), fading_patterns(stream), atol=1e-5)


def test_a_walk_with_sparse_frames_is_no_route_and_mixes_with_standing_points(rail):
    site, rng = rail[0], np.random.default_rng(0)
    rows = site.walked("slow", Walk.through(np.array([[2.0, 2], [18, 2], [18, 5], [2, 5]]), 10, rng), rng)
    rows += site.stood("point", np.array(list(np.ndindex(5, 2))) * [4, 3] + [2.0, 8], 60, rng)
    model = driftloc.fit(pd.DataFrame(rows)).model
    assert model.routes is None
    assert np.ptp(model.area.cells, axis=0) == pytest.approx([16, 9], abs=0.5)
    assert model.validation["mde_m"] < 0.7 * model.validation["centroid_mde_m"]
