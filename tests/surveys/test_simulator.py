from dataclasses import replace

import numpy as np
import pytest

from driftloc.captures.reader import decode_capture
from driftloc.surveys.simulator import channel, radio
from driftloc.surveys.simulator.channel import Building, Walls
from driftloc.surveys.simulator.day import route_through
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.surveys.simulator.site import TINY, first_day, simulate, write_site
from driftloc.surveys.table import read_survey


def room(reflection, partition=None):
    """10 x 8 x 3 m. Only the walls across x reflect."""
    inner = [] if partition is None else [5.0]
    across_x = Walls(
        np.array([0, *inner, 10.0]),
        np.array([reflection, *[0] * len(inner), reflection]),
        np.full(2 + len(inner), partition or 1.0),
    )
    others = (Walls(np.array([0, length]), np.zeros(2), np.ones(2)) for length in (8.0, 3.0))
    return Building((across_x, *others), np.zeros((0, 3)))


def power_between(building, start, end):
    paths = channel.specular_paths(building, np.array(start), np.array(end))
    return radio.power_db(channel.frequency_response(*paths)[None])[0]


def test_free_space_follows_friis_and_a_wall_adds_its_loss():
    friis = 147.552 - 20 * np.log10(6 * 5.24e9)
    assert power_between(room(0.0), [2, 4, 1], [8, 4, 1]) == pytest.approx(friis, abs=0.01)
    assert power_between(room(0.0, partition=0.5), [2, 4, 1], [8, 4, 1]) == pytest.approx(friis - 6.02, abs=0.01)


def test_reflections_come_from_the_mirror_images():
    length, amplitude = channel.specular_paths(room(-0.5), np.array([2.0, 1, 1]), np.array([7.0, 5, 1]))
    images = {2: 0, -2: 1, 18: 1, 22: 2, -18: 2, -22: 3, 38: 3}  # x of each image: its number of bounces
    expected = sorted((np.hypot(x - 7, 4), (-0.5) ** bounces) for x, bounces in images.items())
    coefficient = amplitude * 4 * np.pi * length / channel.WAVELENGTH_M
    np.testing.assert_allclose(sorted(zip(length[amplitude != 0], coefficient[amplitude != 0], strict=True)), expected)


def test_a_longer_path_arrives_later():
    sample_m = channel.LIGHT_M_PER_S / 20e6
    response = channel.frequency_response(np.array([10 + 3 * sample_m]), np.ones(1), first_arrival_m=10)
    assert np.abs(np.fft.ifft(response)).argmax() == 3


def test_furniture_drifts_with_time():
    rng = np.random.default_rng(0)
    building = channel.random_building(80, 50, rng)
    moved = [(channel.aged(building, days, rng).furniture != building.furniture).any(1).mean() for days in (0, 7, 35)]
    np.testing.assert_allclose(moved, [0, 0.13, 0.5], atol=0.04)


def test_the_receiver_has_a_real_ones_levels_and_faults():
    rng = np.random.default_rng(0)
    codes, rssi = radio.receive(np.full((3000, 64), 10 ** (-70 / 20), complex), 15.0, rng)
    assert rssi.mean() == pytest.approx(-55, abs=0.1)
    assert 500 < 10 ** (np.median(radio.power_db(codes)) / 20) < 680
    assert np.mean(codes[:, 1:] == codes[:, :-1]) == pytest.approx(0.003, rel=0.25)
    assert len(np.unique(codes[:, 0])) == 1
    assert np.abs(codes[0, 0]) > 2900


@pytest.mark.parametrize(("dbm", "share"), [(-50, 0.0), (-30, 0.5)])
def test_only_strong_signals_clip(dbm, share):
    response = (1 + 0.9 * np.exp(2j * np.pi * channel.SUBCARRIERS / 32)) * np.ones((1000, 1))
    codes, _ = radio.receive(response, dbm - radio.power_db(response)[0], np.random.default_rng(0))
    parts = np.abs([codes.real, codes.imag])[..., radio.OCCUPIED]
    assert parts.max() <= 8192
    assert (parts >= 8191).any(axis=(0, 2)).mean() == pytest.approx(share, abs=0.15 * bool(share))


def test_stuck_bins_copy_the_bin_stored_before():
    stuck = np.isin(np.arange(64), [1, 10, 11])[None]
    assert radio.stick_bins(np.arange(64)[None], stuck)[0, [0, 1, 2, 9, 10, 11, 12]].tolist() == [
        0,
        0,
        2,
        9,
        9,
        9,
        12,
    ]


def test_the_decoder_reads_back_what_was_simulated():
    capture = next(simulate(TINY))
    streams = {stream.transmitter: stream for stream in decode_capture(capture.pcap()).streams()}
    assert len(streams) == 3
    for address, (codes, rssi) in capture.heard.items():
        stream = streams[address]
        occupied = np.isin(stream.layout.subcarriers, stream.layout.occupied)
        np.testing.assert_array_equal(stream.csi[:, 0, occupied], codes[:, occupied])
        np.testing.assert_array_equal(stream.rssi[:, 0], rssi)
    (older,) = decode_capture(pcap_bytes(codes)).streams()
    assert np.isnan(older.rssi).all()


def test_a_site_has_a_one_day_reference_and_both_kinds_of_test_point(tmp_path):
    survey = read_survey(write_site(TINY, tmp_path))
    reference, test = (survey[survey["role"] == role] for role in ("reference", "test"))
    assert reference["session"].tolist() == ["day00"] * 12
    assert test["session"].tolist() == ["day01"] * 4 + ["day07"] * 4
    assert len(test.merge(reference, on=["x", "y"])) == 4


def test_the_seed_alone_decides_the_reference():
    def reference(params):
        return [capture.pcap() for capture in simulate(params) if capture.role == "reference"]

    assert reference(TINY) == reference(replace(TINY, days=(), test_points=9))
    assert reference(TINY) != reference(replace(TINY, seed=1))


def heard_by_day(**changes):
    """What the first reference point hears on each day: by AP number, the mean RSSI and the noise floor in dB."""
    days = {}
    for capture in simulate(replace(TINY, columns=2, rows=1, spacing=12.0, test_points=4, days=(1, 2), **changes)):
        if capture.point == "P1":
            days[capture.day] = {
                int(address[-2:], 16): (rssi.mean(), noise_db(codes))
                for address, (codes, rssi) in capture.heard.items()
            }
    return days


def noise_db(codes):
    bins = codes[:, 1:27]
    return np.median(10 * np.log10(np.mean(np.abs(np.diff(bins, 4)) ** 2, axis=1) / np.mean(np.abs(bins) ** 2, axis=1)))


def test_access_points_change_power_move_vanish_and_appear():
    plain = heard_by_day()
    alone = heard_by_day(access_points=1)
    weaker = heard_by_day(access_points=1, change_day=2, power_db={1: -30.0})
    assert weaker[1] == alone[1]
    rssi_db, noise_floor_db = np.subtract(weaker[2][1], alone[2][1])
    assert rssi_db == pytest.approx(-30, abs=1)
    assert noise_floor_db > 3
    assert abs(heard_by_day(moved=(1,))[1][1][0] - plain[1][1][0]) > 3
    assert [list(own) for own in heard_by_day(change_day=2, gone=(1,), new=(3,)).values()] == [[1, 2], [1, 2], [2, 3]]


def test_each_packet_of_a_walk_has_a_channel_of_its_own():
    rng = np.random.default_rng(0)
    day, route = first_day(TINY, rng), route_through(np.array([[1, 1], [3.4, 1]]), 0.8)
    np.testing.assert_allclose(np.diff(route[:, 0]), 0.08)

    def likeness(recording):
        amplitudes = np.abs(next(iter(recording.heard.values()))[0][:, 1:27])
        return np.median(np.diag(np.corrcoef(amplitudes), 1))

    assert likeness(day.walk(route, rng)) < likeness(day.listen(route[0], 30, rng)) - 0.1
