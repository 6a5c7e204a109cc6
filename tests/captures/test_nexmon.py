import gzip

import numpy as np
import pytest
from capture_files import MAC, channel, float_words, nexmon, pcap, pcapng, rotated, subcarriers

from driftloc import DriftlocError
from driftloc.captures.reader import decode_capture

CSI = np.array([channel(64, seed) for seed in range(6)])
DATAGRAMS = [nexmon(csi, sequence=16 * index) for index, csi in enumerate(CSI)]


@pytest.mark.parametrize(
    "data",
    [
        pcap(DATAGRAMS),
        pcap(DATAGRAMS, ">"),
        *(pcap(DATAGRAMS, link=link) for link in (101, 113, 276)),
        pcap(DATAGRAMS, vlan=True, ip_options=bytes(8)),
        gzip.compress(pcap(DATAGRAMS), mtime=0),
        pcap(DATAGRAMS[:2]) + pcap(DATAGRAMS[2:]),
        pcapng(DATAGRAMS, links=(1, 113)),
        pcapng(DATAGRAMS[:3], ">") + pcapng(DATAGRAMS[3:], "<", links=(276,)),
    ],
    ids=range(10),
)
def test_every_container_gives_the_same_packets(data):
    capture = decode_capture(data)
    np.testing.assert_array_equal(capture.csi, CSI)
    assert capture.fields["sequence"].tolist() == [0, 16, 32, 48, 64, 80]
    assert capture.transmitters == {MAC: 6}
    assert not capture.truncated


@pytest.mark.parametrize(("resolution", "step_ns"), [(6, 1_024_000), (9, 1024), (0x80 + 10, 10**9)])
def test_pcapng_time_resolution(resolution, step_ns):
    assert decode_capture(pcapng(DATAGRAMS, resolution=resolution)).fields["time_ns"][5] == 5 * step_ns


@pytest.mark.parametrize("bins", [64, 128, 256])
@pytest.mark.parametrize("header", ["magic4", "rssi18", "rssi20", "plus44", "gain70"])
def test_headers(header, bins):
    capture = decode_capture(pcap([nexmon(rotated(channel(bins)), header, sequence=4321, core=2, stream=1, rssi=-61)]))
    assert [capture.fields[name][0] for name in ("transmitter", "sequence", "core", "stream")] == [MAC, 4321, 2, 1]
    (stream,) = capture.streams()
    np.testing.assert_array_equal(stream.csi[0, 0], channel(bins))
    np.testing.assert_array_equal(stream.rssi, [[np.nan if header == "magic4" else -61]])
    overwritten = header in ("rssi18", "gain70")
    assert len(stream.layout.occupied) == {64: 56, 128: 114, 256: 242}[bins] - overwritten
    assert ((28 if bins == 64 else 2) in stream.layout.occupied) != overwritten


@pytest.mark.parametrize(
    ("header", "chip", "bits"),
    [("magic4", 3, (8, 5)), ("rssi18", 0x6A, (11, 6)), ("magic4", 0xDEAD, (8, 5)), ("magic4", 0xDEAD, (11, 6))],
)
def test_packed_floats_keep_their_scale_between_packets(header, chip, bits):
    csi = channel(256, scale=2 ** bits[0] / 4)
    datagrams = [nexmon(float_words(csi, exponent, *bits), header, chip=chip) for exponent in (-10, -13)]
    np.testing.assert_array_equal(decode_capture(pcap(datagrams)).csi, [csi, csi / 8])


def test_int16_from_an_unnamed_chip():
    np.testing.assert_array_equal(decode_capture(pcap([nexmon(CSI[0], chip=0xDEAD)])).csi, CSI[:1])


def test_other_records_are_counted_by_reason():
    others = [b"hello", b"", b"\x11" * 1034, b"\x11" * 99, nexmon(CSI[0], chanspec=0xE02A)]
    capture = decode_capture(pcap([*others, *DATAGRAMS]))
    assert sorted((reason.split()[0], count) for reason, count in capture.skipped.items()) == [
        ("2018", 1),
        ("Nexmon", 1),
        ("channel", 1),
        ("not", 2),
    ]
    assert capture.fields["record"].tolist() == [5, 6, 7, 8, 9, 10]
    with pytest.raises(DriftlocError, match="2018"):
        decode_capture(pcap(others[2:3]))


def frame(sequence, chains=((0, 0), (0, 1), (1, 0), (1, 1)), seed=None, mac=MAC):
    seed = sequence if seed is None else seed
    return [
        nexmon(channel(64, 100 * seed + 2 * core + stream), sequence=sequence, core=core, stream=stream, mac=mac)
        for core, stream in chains
    ]


def test_chains_are_assembled_in_order_and_incomplete_frames_counted():
    shuffled = frame(2, ((1, 1), (0, 0), (1, 0), (0, 1)))
    capture = decode_capture(
        pcap(frame(1) + shuffled + frame(3)[:3] + frame(4)[:2] + frame(4, mac="02:00:00:00:00:02"))
    )
    first, second = capture.streams()
    assert (first.layout.antennas, first.layout.streams, len(second)) == (2, 2, 1)
    np.testing.assert_array_equal(first.csi, [[channel(64, 100 * n + chain) for chain in range(4)] for n in (1, 2)])
    assert list(capture.unframed.values()) == [5]


def test_a_lost_packet_does_not_mix_frames_that_share_a_sequence_value():
    datagrams = [datagram for seed in range(4) for datagram in frame(0, ((0, 0), (1, 0)), seed)]
    (stream,) = decode_capture(pcap(datagrams[1:])).streams()
    np.testing.assert_array_equal(stream.csi, [[channel(64, 100 * n), channel(64, 100 * n + 2)] for n in (1, 2, 3)])


@pytest.mark.parametrize("unsent", [np.zeros(64), CSI[0]], ids=["empty", "copied"])
def test_a_stream_that_was_not_sent_is_left_out(unsent):
    capture = decode_capture(pcap([nexmon(CSI[0]), nexmon(unsent, stream=1)]))
    assert [stream.layout.chains for stream in capture.streams()] == [1]
    assert sum(capture.unframed.values()) == 1


def test_dead_cores_leave_the_frames_of_the_live_ones():
    dead = [nexmon(np.zeros(64), sequence=number, core=2) for number in range(2)]
    capture = decode_capture(pcap(own for n in range(2) for own in [*frame(n, ((0, 0), (1, 0))), dead[n]]))
    (stream,) = capture.streams()
    np.testing.assert_array_equal(stream.csi, [[channel(64, 100 * n), channel(64, 100 * n + 2)] for n in range(2)])
    assert [(count, "makecsiparams -C" in reason) for reason, count in capture.unframed.items()] == [(2, True)]


def test_old_firmware_that_stores_q_first_gives_a_smooth_channel_too():
    csi = np.array([channel(128, seed) for seed in range(50)])
    (stream,) = decode_capture(pcap(nexmon(1j * rotated(row).conj()) for row in csi)).streams()
    np.testing.assert_array_equal(stream.csi[:, 0], 1j * csi.conj())


def received(csi, seed, snr_db=25):
    noise = np.random.default_rng(seed).normal(size=(len(csi), 2)) @ [1, 1j]
    return np.round(csi + noise * 400 * 10 ** (-snr_db / 20) / np.sqrt(2))


def narrow(bins, centres, edge, seed, snr_db=25):
    distance = np.abs(subcarriers(bins)[:, None] - centres).min(axis=1)
    sent = (distance <= edge) & (distance >= (1 if edge < 32 else 2))
    level = np.sqrt(np.mean(np.abs(channel(bins, seed)[sent]) ** 2))
    return received(channel(bins, seed) * sent * 400 / level, seed, snr_db)


@pytest.mark.parametrize(
    ("bins", "centres", "edge", "primary", "snr_db"),
    [
        (128, [-32], 26, 0, 25),
        (128, [32], 28, 1, 12),
        (128, [32], 26, 1, 5),
        (256, [-32], 26, 1, 25),
        (256, [96], 26, 3, 12),
        (256, [64], 58, 2, 25),
        (128, [32, -32], 26, 1, 30),
        (256, [-32, -96], 26, 1, 30),
        (256, [32, -96, -32, 96], 26, 2, 30),
    ],
)
def test_narrow_and_duplicated_frames_are_cropped(bins, centres, edge, primary, snr_db):
    csi = np.array([narrow(bins, centres, edge, seed, snr_db) for seed in range(40)])
    chanspec = {128: 0xD826, 256: 0xE02A}[bins] | primary << 8
    (stream,) = decode_capture(pcap([nexmon(row, "rssi18", chanspec=chanspec) for row in csi])).streams()
    k = np.array(stream.layout.subcarriers)
    np.testing.assert_array_equal(rotated(stream.csi[:, 0], k), csi[:, k + centres[0]])
    assert max(stream.layout.occupied) == (58 if edge == 58 else 26)


@pytest.mark.parametrize("bins", [128, 256])
def test_a_deep_fade_does_not_make_a_frame_narrow(bins):
    k = subcarriers(bins)
    nulls = [
        np.sin(np.pi * (k - at) / period) ** order
        for at in range(-bins // 2, bins // 2, 4)
        for period in (bins // 2, bins, 2 * bins, 8 * bins)
        for order in (1, 2)
    ]
    fades = [400 * null / np.sqrt(np.mean(null**2)) for null in nulls] + [channel(bins, seed) for seed in range(300)]
    (stream,) = decode_capture(pcap([nexmon(received(fade, seed, 35)) for seed, fade in enumerate(fades)])).streams()
    assert stream.layout.fft_size == bins


@pytest.mark.parametrize(("bins", "inner", "outer"), [(64, 1, 28), (128, 2, 58), (256, 2, 122)])
def test_null_bins_their_copies_and_the_channel_do_not_change_the_streams(bins, inner, outer):
    csi = np.array([channel(bins), channel(bins, 1), narrow(bins, [32], 26, 2), np.zeros(bins)])
    null = (np.abs(subcarriers(bins)) < inner) | (np.abs(subcarriers(bins)) > outer)
    tampered = np.where(null | np.roll(null, 1), 30_000 - 30_000j, csi)
    before = decode_capture(pcap([nexmon(row) for row in csi]))
    after = decode_capture(
        pcap([nexmon(row, chanspec={64: 0x1006, 128: 0xD897, 256: 0xE09B}[bins]) for row in tampered])
    )
    assert after.frame_counts() == before.frame_counts()
    assert sum(before.frame_counts().values()) == 3
