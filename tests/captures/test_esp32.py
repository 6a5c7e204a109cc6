import re

import numpy as np
import pytest
from capture_files import MAC, channel, esp32, subcarriers, tones
from hypothesis import given
from hypothesis import strategies as st

from driftloc import DriftlocError
from driftloc.captures.reader import decode_capture
from driftloc.captures.text import read_integers

LLTF = channel(64, scale=30) * ((np.abs(subcarriers(64)) <= 26) & (subcarriers(64) != 0))
MORE = channel(256, 1, scale=30)


def assert_frames_are_lltf(log, count):
    (stream,) = decode_capture(log).streams()
    assert stream.layout.occupied == (*range(-26, 0), *range(2, 27))
    occupied = list(stream.layout.occupied)
    np.testing.assert_array_equal(stream.csi[:, 0, occupied], [LLTF[occupied]] * count)


@pytest.mark.parametrize("tool", ["esp32-csi-tool", "esp-csi", "esp-csi radar", "esp-csi c5/c6"])
def test_tools(tool):
    capture = decode_capture(esp32(LLTF, tool, clock_us=2**32 - 1) + esp32(LLTF, tool, clock_us=4).rstrip())
    np.testing.assert_array_equal(capture.csi, [LLTF, LLTF])
    assert capture.groups[0].format.name == tool
    assert (capture.transmitters, capture.skipped, capture.truncated) == ({MAC: 2}, {}, False)
    assert capture.fields["rssi"].tolist() == [-60, -60]
    assert np.diff(capture.fields["time_ns"]).tolist() == [5000]


def test_a_mixed_log_is_one_stream():
    shifted = np.fft.fftshift(LLTF)
    lines = [
        esp32(LLTF),
        esp32(np.r_[LLTF, MORE[:64]], first_word=0),
        esp32(np.r_[LLTF, MORE[:128]]),
        esp32(np.r_[shifted, MORE[:124]], secondary=1),
        esp32(np.r_[shifted, MORE[:128]], secondary=2, bandwidth=1),
        esp32(np.r_[shifted, MORE[:242]], secondary=1, bandwidth=1),
    ]
    assert_frames_are_lltf(b"".join(lines), 6)


def test_the_single_fields_of_newer_chips_share_that_grid():
    dense = np.ones(245, complex)
    dense[[-1, 1]] = 0
    dense[np.arange(-104, 105, 4)] = LLTF[np.arange(-26, 27)]
    ht = LLTF + 9 * np.isin(np.abs(subcarriers(64)), (27, 28))
    fields = [LLTF[np.r_[:27, -26:0]], ht[np.r_[:29, -28:0]], ht[np.r_[-28:29]], np.fft.fftshift(LLTF), dense]
    assert_frames_are_lltf(b"".join(esp32(field, "esp-csi c5/c6") for field in fields), 5)


def test_a_single_field_whose_silent_bins_fit_no_known_order_is_not_placed():
    capture = decode_capture(esp32(np.r_[LLTF, LLTF], "esp-csi c5/c6"))
    assert (capture.streams(), sum(capture.unframed.values())) == ([], 1)


def test_lines_without_the_legacy_field_are_not_read_as_if_they_had_it():
    capture = decode_capture(esp32(MORE[:128], secondary=1, bandwidth=1) + esp32(MORE[:122], secondary=1, bandwidth=1))
    assert [stream.layout.fft_size for stream in capture.streams()] == [128]
    assert sum(capture.unframed.values()) == 1


@pytest.mark.parametrize("tool", ["esp32-csi-tool", "esp-csi"])
def test_damaged_lines_are_counted_and_the_rest_read(tool):
    line = esp32(LLTF, tool)
    damaged = [
        line[:200] + b"\n",
        line[:30] + b"\n",
        line[:200],
        line[:150] + line[170:],
        line[:150] + b"\xff" + line[151:],
        line.replace(b"-60,", b"-6-0,"),
        line.replace(b"-60,11,", b"-60,"),
        line.replace(b":01", b":0g"),
        line.replace(b"[0", b"[100000"),
    ]
    decorated = b"\x1b[0;32m12:00:01 -> " + line.rstrip() + b",1700000000.5\n"
    log = b"\xef\xbb\xbftype,mac,len,CSI_DATA\nI (31) boot: [ok]\n\n" + line.join([*damaged, decorated]) + line[:99]
    capture = decode_capture(log)
    np.testing.assert_array_equal(capture.csi, [LLTF] * 10)
    assert capture.skipped == {"damaged CSI_DATA line": 9, "line without CSI": 1}
    assert capture.truncated


def test_only_the_first_field_printed():
    assert_frames_are_lltf(esp32(LLTF, "esp32-csi-tool", length=384), 1)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (esp32(np.full(64, 9 + 20j), "esp32-csi-tool", length=256), "amplitudes"),
        (esp32(np.full(32, 3 - 2j), "esp32-csi-tool", length=384), "phases"),
        (esp32(LLTF).split(b'"')[0] + b"QUJD" * 40 + b"\n", "base64"),
    ],
    ids=range(3),
)
def test_logs_without_iq_values_name_the_cause(log, cause):
    with pytest.raises(DriftlocError, match=cause):
        decode_capture(log)


LINE, VALUES = esp32(LLTF).decode().rstrip(), [str(int(part)) for own in LLTF for part in (own.imag, own.real)]
CELLS = LINE.partition(',"')[0].split(",")
SAVED = {
    "python's list": LINE.replace(",".join(VALUES), ", ".join(VALUES)),
    "semicolons": ";".join([*CELLS, f"[{','.join(VALUES)}]"]),
    "a column for each value": "\t".join([*CELLS, *VALUES]),
    "no brackets": ",".join([*CELLS, " ".join(VALUES)]),
    "floats": ",".join([*CELLS, f"[{'. '.join(VALUES)}.]"]),
    "numpy's lines": ",".join([*CELLS, f'"{np.array(list(map(int, VALUES)))}"']),
    "all quoted": ",".join(f'"{cell}"' for cell in [*CELLS, f"[{','.join(VALUES)}]"]),
    "quoted whole": '"' + LINE.replace('"', '""') + '"',
    "own columns": f'My log\n\nLabel;RSSI (dBm);CSI data;MAC Address\nküche;-60;"{",".join(VALUES)}";{MAC.upper()}',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", SAVED)
def test_a_log_reads_the_same_however_it_was_saved(name, encoding):
    log = f"{SAVED[name]}\r\n".encode(encoding)
    assert_frames_are_lltf(log, 1)
    (stream,) = decode_capture(log).streams()
    assert (stream.transmitter, stream.rssi.tolist()) == (MAC, [[-60]])


def test_raw_lines_without_a_negative_value_are_no_amplitudes():
    flat = (9 + 20j) * (LLTF != 0)
    np.testing.assert_array_equal(decode_capture(esp32(flat, "esp32-csi-tool", length=256)).csi, [flat])


@pytest.mark.parametrize("more", [0, 56, 224])
def test_radar_lines_have_no_null_bins(more):
    below, above = LLTF[-26:], LLTF[1:27]
    lines = (
        esp32(np.r_[*halves, MORE[:more]], "esp-csi radar", secondary=secondary)
        for secondary, halves in enumerate([(above, below), (below, above)])
    )
    assert_frames_are_lltf(b"".join(lines), 2)


def test_twelve_bit_values_are_read_alike_packed_and_unpacked():
    csi = channel(64, scale=600)[tones(1, 13) * 2]
    words = np.column_stack([csi.imag, csi.real]).astype("<i2") & 0xFFF
    imag, real = np.r_[words.view(np.int8).ravel(), 0, 0].reshape(-1, 2).T
    lines = (esp32(own, "esp-csi c5/c6", first_word=0) for own in (csi, real + 1j * imag))
    (stream,) = decode_capture(b"".join(lines)).streams()
    np.testing.assert_array_equal(stream.csi[:, 0, stream.layout.columns(stream.layout.occupied)], [csi, csi])


@given(st.lists(st.text("0123456789,, --x", max_size=12) | st.just("-9999,0,128"), min_size=1))
def test_integers_agree_with_python(lines):
    values, counts, read = read_integers([line.encode() for line in lines])
    for line, numbers, whole in zip(lines, np.split(values, np.cumsum(counts)), read, strict=False):
        words = line.replace(",", " ").split()
        assert whole == all(re.fullmatch(r"-?\d{1,4}", word) for word in words)
        assert not whole or numbers.tolist() == list(map(int, words))


def test_the_values_may_be_the_first_column():
    values = list(range(-64, 64))
    capture = decode_capture(f'data,rssi,mac\n"{values}",-61,02:00:00:00:00:07\n'.encode())
    assert capture.groups[0].codes.ravel().tolist() == values
    assert (capture.transmitters, capture.fields["rssi"].tolist()) == ({"02:00:00:00:00:07": 1}, [-61])
