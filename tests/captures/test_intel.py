import struct
from itertools import permutations, product

import numpy as np
import pytest
from capture_files import intel

from driftloc.captures.reader import decode_capture


def codes(*shape):
    return np.random.default_rng(0).integers(-128, 128, (*shape, 30, 2)) @ [1, 1j]


@pytest.mark.parametrize(("receivers", "streams"), list(product((1, 2, 3), repeat=2)))
def test_bit_stream(receivers, streams):
    csi = codes(3, receivers, streams)
    capture = decode_capture(b"".join(map(intel, csi)))
    np.testing.assert_array_equal(capture.csi, csi)
    np.testing.assert_array_equal(capture.streams()[0].csi, csi.reshape(3, -1, 30))


def test_chains_come_in_antenna_order_with_power_in_dbm():
    csi = codes(3, 2)
    log = b"".join(intel(csi[list(order)], order, rssi=(40, 0, 42), agc=30) for order in permutations(range(3)))
    (stream,) = decode_capture(log).streams()
    np.testing.assert_array_equal(stream.csi, [csi.reshape(6, 30)] * 6)
    np.testing.assert_array_equal(stream.rssi, [[-34, np.nan, -32]] * 6)


def test_frames_from_another_pair_of_antennas_are_not_mixed_in():
    csi = codes(2, 1)
    capture = decode_capture(intel(csi, (0, 2)) + intel(csi[::-1], (2, 0)) + intel(csi, (0, 1)))
    (stream,) = capture.streams()
    np.testing.assert_array_equal(stream.csi, [csi[:, 0]] * 2)
    assert stream.rssi.tolist() == [[-34, -32]] * 2
    assert capture.unframed == {"received on other antennas": 1}


def test_widths_and_stream_counts_are_kept_apart():
    log = b"\0\3\xc1ab".join([intel(codes(3, 1)), intel(codes(3, 2), rate=0x800), intel(codes(3, 2), rate=0x800)])
    capture = decode_capture(log)
    layouts = [stream.layout for stream in capture.streams()]
    assert [(layout.streams, layout.occupied[:2]) for layout in layouts] == [(2, (-58, -54)), (1, (-28, -26))]
    assert np.isnan(capture.csi[:, 0, :, 0]).tolist() == [[False, True], [False, False], [False, False]]
    assert capture.skipped == {"not a CSI record": 2}


def test_the_clock_is_unwrapped():
    log = b"".join(intel(codes(1, 1), clock_us=clock) for clock in (2**32 - 5, 3, 10))
    assert np.diff(decode_capture(log).fields["time_ns"]).tolist() == [8000, 7000]


def test_a_wsr_log_adds_the_hosts_clock_the_transmitter_and_its_frame_number():
    csi, log = codes(4, 3, 1), b""
    for index, own in enumerate(csi):
        record = intel(own)
        more = struct.pack("<II6sI", 1_624_990_899, 250_000 * index, bytes([0, 22, 234, 0, 0, index % 2]), 7 + index)
        log += struct.pack(">H", len(record) + 16) + record[2:23] + more + record[23:]
    capture = decode_capture(log)
    np.testing.assert_array_equal(capture.csi, csi)
    assert capture.transmitters == {"00:16:ea:00:00:00": 2, "00:16:ea:00:00:01": 2}
    assert capture.fields["sequence"].tolist() == [7, 8, 9, 10]
    assert capture.fields["time_ns"].tolist() == [1_624_990_899 * 10**9 + 250_000_000 * at for at in range(4)]
