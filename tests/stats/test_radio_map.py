from functools import partial

import numpy as np
import pytest
from scipy.stats import multivariate_t
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

from driftloc.stats import radio_map
from driftloc.stats.kriging import Kernel, KrigingParams, fit_kernel, krige
from driftloc.stats.radio_map import MapData, RadioMap, RadioMapParams, RssiMapParams

MOST_POINTS = KrigingParams().most_points
fit_radio_maps = partial(radio_map.fit_radio_maps, params=RadioMapParams())
fit_rssi_maps = partial(radio_map.fit_rssi_maps, params=RssiMapParams())
CELLS = np.column_stack([np.linspace(0, 20, 101), np.zeros((101, 2))])


def corridor(rng, points=21, width=12):
    """Two features follow position, under a large error that they share with a third. The others are noise."""
    x = np.repeat(np.linspace(0, 20, points), 10)
    features = rng.normal(size=(len(x), width)) + np.repeat(rng.normal(0, 0.3, (points, width)), 10, axis=0)
    features[:, :3] += rng.normal(0, 20, (len(x), 1))
    features[:, :2] += np.column_stack([x, 6 * np.sin(x / 3)])
    return MapData(features, np.column_stack([x, 0 * x, 0 * x]), CELLS, np.ones(len(x)))


def error(radio_map, data):
    return np.abs(CELLS[radio_map.log_likelihood(data.features).argmax(axis=1), 0] - data.positions[:, 0]).mean()


def test_the_likelihood_is_a_student_t():
    rng = np.random.default_rng(0)
    centre, projection, features = rng.normal(size=5), rng.normal(size=(5, 3)), rng.normal(size=(4, 5))
    mean, variance = rng.normal(size=(6, 3)), rng.uniform(0.5, 2, (6, 3))
    found = RadioMap(centre, projection, mean, variance, 4.0).log_likelihood(features)
    values = (features - centre) @ projection
    expected = np.array([multivariate_t(m, np.diag(v), 4).logpdf(values) for m, v in zip(mean, variance, strict=True)])
    assert np.ptp(found - expected.T) < 1e-9


def test_kriging_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    points, values, cells = rng.uniform(0, 10, (15, 2)), rng.normal(size=(15, 2)), rng.uniform(0, 10, (8, 2))
    kernel = Kernel(length=np.array([3.0, 7.0]), ratio=np.array([5.0, 0.5]), scatter=np.array([0.2, 1.5]))
    mean, variance = krige(points, values, cells, kernel, np.ones(len(points)))
    for column, (length, ratio, scatter) in enumerate(zip(kernel.length, kernel.ratio, kernel.scatter, strict=True)):
        prior = scatter * ratio * Matern(length, nu=1.5) + WhiteKernel(scatter)
        process = GaussianProcessRegressor(prior, optimizer=None).fit(points, values[:, column])
        np.testing.assert_allclose([mean[:, column], variance[:, column] ** 0.5], process.predict(cells, True), 1e-6)


def test_the_kernel_tells_slow_fields_from_quick_ones_and_from_noise():
    x = CELLS[:, 0]
    values = np.column_stack([np.sin(x / 5), np.sin(2 * x), 0 * x]) + np.random.default_rng(0).normal(0, 0.1, (101, 3))
    kernel = fit_kernel([CELLS], [values - values.mean(axis=0)], KrigingParams())
    assert kernel.length[0] > 4 * kernel.length[1]
    assert kernel.ratio[2] < 0.2 < 20 < kernel.ratio[0]
    np.testing.assert_allclose(kernel.scatter**0.5, 0.1, rtol=0.35)


def test_a_map_finds_the_smooth_directions_among_noise():
    rng = np.random.default_rng(0)
    assert error(fit_radio_maps({"a": corridor(rng)})["a"], corridor(rng, points=30)) < 1.3


@pytest.mark.parametrize("metres", [0.1, 5.0])
def test_units_of_length_and_of_features_do_not_matter(metres):
    data = corridor(np.random.default_rng(0))
    rescaled = MapData(
        data.features * np.geomspace(0.5, 100, 12) + 7, data.positions * metres, CELLS * metres, data.trust
    )
    first, second = (fit_radio_maps({"a": each})["a"].log_likelihood(each.features) for each in (data, rescaled))
    np.testing.assert_allclose(first, second, atol=1e-2)


def test_a_thinly_surveyed_access_point_learns_from_the_others():
    rng = np.random.default_rng(0)
    aps = {"thin": corridor(rng, points=5, width=60), **{name: corridor(rng, width=60) for name in "abcd"}}
    test = corridor(rng, points=30, width=60)
    assert error(fit_radio_maps(aps)["thin"], test) < 0.8 * error(fit_radio_maps({"thin": aps["thin"]})["thin"], test)


def test_access_points_of_another_width_are_fitted_apart():
    rng = np.random.default_rng(0)
    narrow, wide = corridor(rng), corridor(rng, width=20)
    together = fit_radio_maps({"narrow": narrow, "wide": wide})
    np.testing.assert_allclose(together["wide"].mean, fit_radio_maps({"wide": wide})["wide"].mean)


@pytest.mark.parametrize("fit", [fit_radio_maps, fit_rssi_maps])
@pytest.mark.parametrize("points", [1, 2, 3])
@pytest.mark.parametrize("spread", [0, 1])
def test_tiny_and_constant_surveys_give_finite_maps(fit, points, spread):
    features = np.random.default_rng(0).normal(-50, spread, (points, 3))
    likelihood = fit({"a": MapData(features, CELLS[::50][:points], CELLS, np.ones(len(features)))})["a"].log_likelihood(
        features + 1
    )
    assert likelihood.shape == (points, len(CELLS))
    assert np.isfinite(likelihood).all()
    if points == 1 or spread == 0:
        assert np.ptp(likelihood, axis=1).max() < 0.1


def test_a_dense_survey_is_merged_and_still_locates():
    rng = np.random.default_rng(0)
    assert error(fit_radio_maps({"a": corridor(rng, points=4 * MOST_POINTS)})["a"], corridor(rng)) < 1.2


def test_unknown_rssi_is_left_out_column_by_column():
    rng = np.random.default_rng(0)
    rssi = np.round(-40 - CELLS[:, :1] * [2, 1, 0] + rng.normal(0, 0.5, (101, 3)))
    rssi[::3, 0], rssi[:, 2] = np.nan, np.nan
    sure = np.ones(len(CELLS))
    maps = fit_rssi_maps({"a": MapData(rssi, CELLS, CELLS, sure), "deaf": MapData(rssi * np.nan, CELLS, CELLS, sure)})
    asked = np.array([[-70, -55, -20], [-70, np.nan, np.nan], [np.nan, -55, np.nan], [np.nan, np.nan, -20]])
    likelihood = maps["a"].log_likelihood(asked)
    np.testing.assert_allclose(CELLS[likelihood[:3].argmax(axis=1), 0], 15, atol=0.5)
    assert not likelihood[3].any()
    assert not maps["deaf"].log_likelihood(asked).any()
