import gzip
import tracemalloc
import warnings

import numpy as np
import pytest
from capture_files import (
    atheros,
    channel,
    esp32,
    feitcsi,
    float_words,
    intel,
    nexmon,
    npz,
    pcap,
    pcapng,
    picoscenes,
    subcarriers,
)
from hypothesis import given
from hypothesis import strategies as st

from driftloc import DriftlocError, read_capture
from driftloc.captures import records
from driftloc.captures.capture import Capture
from driftloc.captures.parquet import write_parquet
from driftloc.captures.reader import Decoder, decode_capture, merge

NARROW = [channel(64, seed, scale=30) for seed in range(12)]
DATAGRAMS = [nexmon(csi, "rssi18", sequence=index) for index, csi in enumerate(NARROW)]
FLOATS = [nexmon(float_words(channel(128, n), -9, 11, 6), "ubilocate", sequence=n // 2, core=n % 2) for n in range(12)]
FILES = {
    "pcap": pcap(DATAGRAMS),
    "floats": pcap(FLOATS),
    "pcapng": pcapng(DATAGRAMS),
    "gzip": gzip.compress(pcap(DATAGRAMS), mtime=0),
    "intel": b"".join(intel(csi[:60].reshape(2, 1, 30)) for csi in NARROW),
    "esp-csi": b"".join(map(esp32, NARROW)),
    "esp32-csi-tool": b"".join(esp32(csi, "esp32-csi-tool") for csi in NARROW),
    "utf-16": b"".join(map(esp32, NARROW)).decode().encode("utf-16"),
    "atheros": b"".join(atheros(np.array([[csi[:56]], [csi[8:]]])) for csi in NARROW),
    "feitcsi": b"".join(feitcsi(np.array([[csi[:56]], [csi[8:]]])) for csi in NARROW),
    "picoscenes": b"".join(picoscenes(np.array([[csi[:56]], [csi[8:]]])) for csi in NARROW),
}
every_format = pytest.mark.parametrize("name", FILES)
# Most of what a decoder trusts lies in the first few headers.
places = st.integers(0, 150) | st.integers(0, 8000)
edits = st.lists(st.tuples(places, st.integers(0, 8), st.binary(max_size=8) | st.just(b"\xff" * 4)), max_size=6)


def corrupted(data, changes):
    for at, removed, inserted in changes:
        at %= len(data)
        data = data[:at] + inserted + data[at + (len(inserted) if removed % 2 else removed) :]
    return data


@every_format
@given(share=st.floats(0.3, 1))
def test_a_cut_file_gives_its_whole_packets(name, share):
    data = FILES[name]
    size = int(share * len(data))
    capture = decode_capture(data[:size])
    np.testing.assert_array_equal(capture.csi, decode_capture(data).csi[: len(capture)])
    assert len(capture) >= 12 * share - 2
    assert not capture.skipped
    if not capture.truncated and size < len(data) - 30:
        assert decode_capture(data[: size + 9]).truncated, "the cut was not between two records"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """With those that have their index at the end."""
    path = tmp_path_factory.mktemp("converted") / "capture.parquet"
    write_parquet(decode_capture(FILES["pcap"]), path)
    saved = npz(csi=NARROW, subcarriers=subcarriers(64), fft_size=64)
    return FILES | {"parquet": path.read_bytes(), "npz": saved}


@pytest.mark.parametrize("name", ["parquet", "npz"])
@given(share=st.floats(0.01, 0.999))
def test_a_cut_file_without_its_index_is_refused_as_cut(files, name, share):
    with pytest.raises(DriftlocError, match="is cut"):
        decode_capture(files[name][: int(share * len(files[name]))])


@pytest.mark.parametrize("name", [*FILES, "parquet", "npz"])
@given(changes=edits, size=places | st.none())
def test_corruption_gives_packets_or_a_message_in_little_memory(files, name, changes, size):
    data = corrupted(files[name], changes)[:size]
    tracemalloc.start()
    try:
        with warnings.catch_warnings(action="error"):
            capture = decode_capture(data, "the file")
            streams = capture.streams()
            assert 0 < len(capture.csi) == len(capture.fields["record"]) <= 12
    except DriftlocError as error:
        message = str(error)
    else:
        message, tool = "the file: read", capture.groups[0].format.name
        packets = sum(len(stream) * (stream.layout.chains if "nexmon" in tool else 1) for stream in streams)
        assert packets + sum(capture.unframed.values()) == len(capture)
        assert all(np.isfinite(stream.csi).all() for stream in streams)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert message.startswith("the file: ")
    assert "\n" not in message
    assert peak < 16 << 20


@pytest.mark.parametrize("name", ["pcap", "pcapng", "intel", "esp-csi", "atheros", "feitcsi", "picoscenes"])
@given(size=st.integers(1, 700))
def test_reading_resumes_after_damage_however_the_bytes_arrive(name, size):
    data = FILES[name]
    data = data[:700] + b"\xff" * 500 + data[1200:]
    whole = decode_capture(data)
    assert whole.skipped
    np.testing.assert_array_equal(whole.csi[-3:], decode_capture(FILES[name]).csi[-3:])
    decoder = Decoder()
    pieces = [group for at in range(0, len(data), size) for group in decoder.feed(data[at : at + size])]
    pieced = Capture(merge(pieces + decoder.finish()), decoder.skipped)
    np.testing.assert_array_equal(pieced.csi, whole.csi)
    np.testing.assert_equal(pieced.fields, whole.fields)
    assert pieced.skipped == whole.skipped


def test_zeros_left_by_a_power_cut_are_reported():
    capture = decode_capture(FILES["pcap"] + bytes(4096))
    assert (len(capture), capture.skipped, capture.truncated) == (12, {"damaged stretch of the file": 1}, True)


def test_gzip_with_a_wrong_checksum_is_refused():
    with pytest.raises(DriftlocError, match="gzip data is damaged"):
        decode_capture(FILES["gzip"][:-8] + bytes(8))


def test_a_gzip_bomb_is_refused():
    with pytest.raises(DriftlocError, match="expands over 100 times"):
        decode_capture(FILES["gzip"] + gzip.compress(bytes(1 << 24)) * 30)


@pytest.mark.parametrize("name", ["pcap", "gzip"])
def test_the_size_limit(name, monkeypatch):
    monkeypatch.setattr(records, "MAX_BYTES", len(FILES["pcap"]) - 1)
    with pytest.raises(DriftlocError, match="Split it"):
        decode_capture(FILES[name])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"x,y\n1,2\n", "no known format"),
        (b"PK\3\4", "Unpack"),
        (pcap([]), "no records"),
        (b"MATLAB 5.0 MAT-file", "as an .npz"),
    ],
)
def test_a_file_without_csi_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "café 1.pcap"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(DriftlocError, match=f"café 1.pcap: .*{cause}"):
        read_capture(path)
