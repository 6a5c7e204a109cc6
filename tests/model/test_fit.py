"""The fitted model on simulated sites, through the in-memory fit."""

from dataclasses import replace

import numpy as np
import signals
from offices import centroid_error, located

from driftloc.captures.reader import decode_capture
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.surveys.simulator.radio import OCCUPIED, quantise
from driftloc.surveys.survey import Label


def fitted(captures, place):
    takes = {capture.point: decode_capture(capture.pcap()).streams() for capture in captures}
    return signals.fitted(takes, {capture.point: Label(tuple(place(capture))) for capture in captures})


def errors(locator, test, change=lambda streams: streams):
    found = located(locator, test, change)
    return found["error"].to_numpy(), list(found.itertuples())


def errors_of(locator, test, method):
    model = locator.model
    fixes = [model.fixes(model.observe(decode_capture(each.pcap()).streams()), [method])[method] for each in test]
    return np.array([np.hypot(fix.x - each.x, fix.y - each.y) for fix, each in zip(fixes, test, strict=True)])


def test_csi_alone_locates_and_scrambled_csi_does_not(office):
    reference, test, locator = office
    others = iter([decode_capture(capture.pcap()).streams() for capture in test[7:] + test[:7]])

    def without_rssi(streams):
        return [replace(stream, rssi=stream.rssi * np.nan) for stream in streams]

    bound = 0.9 * centroid_error(reference, test)
    assert errors(locator, test, without_rssi)[0].mean() < bound
    assert errors(locator, test, lambda _: without_rssi(next(others)))[0].mean() > bound
    assert locator.validation["csi_only"]["mde_m"] < 0.9 * locator.validation["centroid_mde_m"]


def test_fusing_access_points_beats_any_one_and_tolerates_a_stranger(office):
    reference, test, locator = office
    fused, fixes = errors(locator, test)
    assert fused.mean() < 0.75 * centroid_error(reference, test)
    assert fused.mean() < errors(locator, test, lambda streams: streams[:1])[0].mean()
    assert fused.mean() < 0.9 * errors_of(locator, test, "rssi_only").mean(), "CSI must add to RSSI"
    assert np.mean(fused <= [fix.radius_90 for fix in fixes]) >= 0.8
    assert np.mean([fix.familiar for fix in fixes]) >= 0.9
    with_stranger, _ = errors(locator, test, lambda streams: [*streams, replace(streams[0], transmitter="stranger")])
    np.testing.assert_array_equal(with_stranger, fused)


def test_clipped_packets_still_localize(office):
    reference, test, locator = office

    def clip(streams):
        """Every packet's tallest bins go through the rail."""
        peaks = [np.quantile(np.abs(stream.csi[..., OCCUPIED]), 0.7, axis=-1, keepdims=True) for stream in streams]
        return [
            replace(stream, csi=quantise(stream.csi * 8191 / peak)) for stream, peak in zip(streams, peaks, strict=True)
        ]

    clipped = errors(locator, test, clip)[0].mean()
    print(f"clipped {clipped:.2f} m, centroid {centroid_error(reference, test):.2f} m")
    assert clipped < 0.75 * centroid_error(reference, test)


def test_one_window_is_familiar_and_near_what_the_whole_capture_gives(office):
    _, test, locator = office
    brief, fixes = errors(locator, test, lambda streams: [stream[:40] for stream in streams])
    assert np.mean([fix.familiar for fix in fixes]) >= 0.9
    assert brief.mean() < 1.3 * errors(locator, test)[0].mean()


def test_a_signal_far_weaker_than_any_surveyed_is_unfamiliar(office):
    _, test, locator = office
    _, fixes = errors(locator, test, lambda streams: [replace(stream, rssi=stream.rssi - 35) for stream in streams])
    assert not any(fix.familiar for fix in fixes)


def test_noise_is_unfamiliar(office):
    *_, locator = office
    codes = np.random.default_rng(0).normal(0, 400, (100, 128)).view(complex)
    assert not locator.locate(decode_capture(pcap_bytes(codes, rssi=-55.0))).familiar


def test_labels_that_mean_nothing_earn_no_score(office):
    reference, *_ = office
    places = np.random.default_rng(0).permutation([(capture.x, capture.y) for capture in reference]).tolist()
    shuffled = dict(zip([capture.point for capture in reference], places, strict=True))
    validated = fitted(reference, lambda capture: shuffled[capture.point])
    held_out = [each.errors["default"][0] for each in validated.held_out]
    assert np.mean(held_out) > 0.9 * centroid_error(reference, reference)
