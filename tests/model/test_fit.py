"""The fitted model on simulated sites, through the in-memory fit."""

from dataclasses import replace

import numpy as np
import pytest
import signals

from driftloc.captures.reader import decode_capture
from driftloc.locator import Locator
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.surveys.simulator.radio import OCCUPIED, quantise
from driftloc.surveys.simulator.site import SimulatorParams, simulate
from driftloc.surveys.survey import Label

SITE = SimulatorParams(columns=8, rows=5, packets=100, test_points=40, days=(1,))


def fitted(captures, place=lambda capture: (capture.x, capture.y)):
    takes = {capture.point: decode_capture(capture.pcap()).streams() for capture in captures}
    return signals.fitted(takes, {capture.point: Label(tuple(place(capture))) for capture in captures})


@pytest.fixture(scope="module")
def site():
    captures = list(simulate(SITE))
    reference, test = ([capture for capture in captures if capture.role == role] for role in ("reference", "test"))
    return reference, test, Locator(fitted(reference).model)


def errors(locator, test, change=lambda streams: streams):
    fixes = [
        locator.model.fix(locator.model.observe(change(decode_capture(capture.pcap()).streams()))) for capture in test
    ]
    return np.array(
        [np.hypot(fix.x - capture.x, fix.y - capture.y) for fix, capture in zip(fixes, test, strict=True)]
    ), fixes


def centroid_error(reference, test):
    centre = np.mean([(capture.x, capture.y) for capture in reference], axis=0)
    return np.mean([np.hypot(*(centre - (capture.x, capture.y))) for capture in test])


def test_fusing_access_points_beats_any_one_and_tolerates_a_stranger(site):
    reference, test, locator = site
    fused, fixes = errors(locator, test)
    assert fused.mean() < 0.75 * centroid_error(reference, test)
    assert fused.mean() < errors(locator, test, lambda streams: streams[:1])[0].mean()
    assert np.mean(fused <= [fix.radius_90 for fix in fixes]) >= 0.8
    assert np.mean([fix.familiar for fix in fixes]) >= 0.9
    with_stranger, _ = errors(locator, test, lambda streams: [*streams, replace(streams[0], transmitter="stranger")])
    np.testing.assert_array_equal(with_stranger, fused)


def test_clipped_packets_still_localize(site):
    reference, test, locator = site

    def clip(streams):
        """Every packet's tallest bins go through the rail."""
        peaks = [np.quantile(np.abs(stream.csi[..., OCCUPIED]), 0.7, axis=-1, keepdims=True) for stream in streams]
        return [
            replace(stream, csi=quantise(stream.csi * 8191 / peak)) for stream, peak in zip(streams, peaks, strict=True)
        ]

    clipped = errors(locator, test, clip)[0].mean()
    print(f"clipped {clipped:.2f} m, centroid {centroid_error(reference, test):.2f} m")
    assert clipped < 0.75 * centroid_error(reference, test)


def test_one_window_is_familiar_and_near_what_the_whole_capture_gives(site):
    _, test, locator = site
    brief, fixes = errors(locator, test, lambda streams: [stream[:40] for stream in streams])
    assert np.mean([fix.familiar for fix in fixes]) >= 0.9
    assert brief.mean() < 1.3 * errors(locator, test)[0].mean()


def test_a_signal_far_weaker_than_any_surveyed_is_unfamiliar(site):
    _, test, locator = site
    _, fixes = errors(locator, test, lambda streams: [replace(stream, rssi=stream.rssi - 35) for stream in streams])
    assert not any(fix.familiar for fix in fixes)


def test_noise_is_unfamiliar(site):
    *_, locator = site
    codes = np.random.default_rng(0).normal(0, 400, (100, 128)).view(complex)
    assert not locator.locate(decode_capture(pcap_bytes(codes, rssi=-55.0))).familiar


def test_labels_that_mean_nothing_earn_no_score(site):
    reference, *_ = site
    places = np.random.default_rng(0).permutation([(capture.x, capture.y) for capture in reference]).tolist()
    shuffled = dict(zip([capture.point for capture in reference], places, strict=True))
    validated = fitted(reference, lambda capture: shuffled[capture.point])
    held_out = [each.errors["default"][0] for each in validated.held_out]
    assert np.mean(held_out) > 0.9 * centroid_error(reference, reference)
