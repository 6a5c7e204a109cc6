"""FeitCSI, PicoScenes and the Atheros tool."""

import numpy as np
import pytest
from capture_files import MAC, atheros, channel, feitcsi, picoscenes, rotated, tones

from driftloc import DriftlocError
from driftloc.captures.reader import decode_capture

HT20, HT40 = tones(1, 28), tones(2, 58)
VHT160, HE160 = tones(2, 122, (-128, 128)), tones(3, 500, (-512, 512))


def chains(k, receivers=2, streams=1, bins=512, scale=100):
    """[receivers, streams, k], each a channel of its own."""
    own = [channel(bins, seed, scale)[k] for seed in range(receivers * streams)]
    return np.reshape(own, (receivers, streams, -1))


def assert_stream_is(stream, expected, k):
    """At the occupied subcarriers, which are among `k`."""
    occupied = stream.layout.occupied
    places = [k.tolist().index(own) for own in occupied]
    found = stream.csi[0][:, stream.layout.columns(occupied)]
    np.testing.assert_array_equal(found, expected.reshape(-1, len(k))[:, places])


@pytest.mark.parametrize("write", [feitcsi, picoscenes])
@pytest.mark.parametrize(
    ("megahertz", "k", "occupied"),
    [(20, tones(1, 26), 48), (20, HT20, 52), (40, HT40, 108), (80, tones(2, 122), 234), (160, VHT160, 468)],
    ids=["legacy", "20", "40", "80", "160"],
)
def test_an_ax200_gives_every_width_without_its_pilots_or_the_rotation(write, megahertz, k, occupied):
    csi = chains(k, 2, 2)
    capture = decode_capture(write(rotated(csi, k), megahertz=megahertz))
    np.testing.assert_array_equal(capture.csi, [rotated(csi, k)])
    (stream,) = capture.streams()
    assert (stream.transmitter, stream.layout.antennas, stream.layout.streams) == (MAC, 2, 2)
    assert (stream.layout.fft_size, len(stream.layout.occupied)) == (megahertz * 64 // 20, occupied)
    assert stream.rssi.tolist() == [[-50, -53] if write is feitcsi else [-52, -55]]
    assert_stream_is(stream, csi, k)


@pytest.mark.parametrize(
    ("megahertz", "k"),
    [(20, tones(2, 122)), (40, tones(3, 244)), (80, tones(3, 500)), (160, HE160)],
    ids=["20", "40", "80", "160"],
)
def test_every_fourth_tone_of_802_11ax_lies_on_the_older_grid(megahertz, k):
    csi = chains(k, bins=2048)
    (stream,) = decode_capture(feitcsi(csi, megahertz)).streams()
    assert len(stream.layout.occupied) > 0.8 * stream.layout.fft_size
    assert_stream_is(stream, csi[..., k % 4 == 0], k[k % 4 == 0] // 4)


@pytest.mark.parametrize(("k", "padding"), [(VHT160, 14), (HE160, 28)], ids=["ac", "ax"])
def test_padding_between_the_halves_of_160_mhz_is_dropped(k, padding):
    csi = chains(k, bins=2048)
    padded = np.insert(csi, [len(k) // 2] * padding, 999, axis=2)
    np.testing.assert_array_equal(decode_capture(feitcsi(padded, 160)).csi, [csi])


@pytest.mark.parametrize(("order", "marker"), [("<", b""), (">", b""), ("<", b"\0"), (">", b"\xff")], ids=range(4))
@pytest.mark.parametrize(("k", "receivers", "streams"), [(HT20, 3, 2), (HT40, 2, 3), (HT20, 1, 1)], ids=range(3))
def test_atheros(order, marker, k, receivers, streams):
    csi = chains(k, receivers, streams)
    capture = decode_capture(
        marker + b"".join(atheros(rotated(csi, k), order, clock) for clock in (2**32 - 1, 2**32 + 4))
    )
    np.testing.assert_array_equal(capture.csi, [rotated(csi, k)] * 2)
    (stream,) = capture.streams()
    assert (stream.transmitter, len(stream.layout.occupied), np.diff(stream.times)) == (MAC, len(k), [5000])
    assert stream.rssi[0].tolist() == ([-55, -54, -53][:receivers] if receivers > 1 else [-50])
    assert_stream_is(stream, csi, k)


@pytest.mark.parametrize(("device", "k"), [(0x5300, np.arange(30)), (0x9300, HT20)], ids=["iwl5300", "qca9300"])
def test_picoscenes_from_the_older_cards(device, k):
    csi = chains(k, 3, 2, scale=30)
    capture = decode_capture(picoscenes(csi, device))
    np.testing.assert_array_equal(capture.csi, [csi])
    assert capture.streams()[0].rssi.tolist() == [[-50]]


def test_a_frame_that_names_no_transmitter_joins_no_stream():
    capture = decode_capture(b"".join(picoscenes(chains(HT20), control=own) for own in (0x80, 0xD4, 0x08)))
    assert list(capture.kind_counts().values()) == [{"management": 1, "data": 1}]
    assert "ACK" in next(iter(capture.unframed))


@pytest.mark.parametrize(
    ("data", "cause"),
    [(picoscenes(chains(HT20), 0x1234), "radio that is not read"), (feitcsi(chains(HT20[:26])), "number of tones")],
    ids=range(2),
)
def test_what_is_not_read_is_named(data, cause):
    with pytest.raises(DriftlocError, match=cause):
        decode_capture(data)
