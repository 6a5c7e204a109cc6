import json
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from capture_files import (
    MAC,
    atheros,
    channel,
    esp32,
    feitcsi,
    float_words,
    intel,
    nexmon,
    npz,
    pcap,
    picoscenes,
    tones,
)
from typer.testing import CliRunner

from driftloc import DriftlocError, read_capture
from driftloc.captures import parquet
from driftloc.cli.main import app

MIXED = [nexmon(channel(64)), nexmon(channel(256), "rssi18"), b"other", nexmon(channel(64, 1))]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture
def capture(tmp_path):
    path = tmp_path / "mixed.pcap"
    path.write_bytes(pcap([*MIXED, MIXED[0]])[:-1])
    return path


def test_info(capture):
    summary = json.loads(run("info", capture, "--json"))
    assert [summary[name] for name in ("packets", "skipped", "truncated", "transmitters")] == [3, 1, True, {MAC: 3}]
    text = run("info", capture)
    assert all(words in text for words in ("truncated", "1  not a CSI packet", f"2  {MAC}  20 MHz", "80 MHz"))


@pytest.mark.parametrize("row_group", [2, 100])
def test_convert_keeps_every_packet_in_order(capture, tmp_path, monkeypatch, row_group):
    monkeypatch.setattr(parquet, "ROW_GROUP", row_group)
    assert "truncated" in run("convert", capture, "-o", tmp_path / "out.parquet")
    rows = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert [(row["record"], row["rssi"], row["transmitter"]) for row in rows] == [
        (0, None, MAC),
        (1, -50, MAC),
        (3, None, MAC),
    ]
    for row, csi in zip(rows, [channel(64), channel(256), channel(64, 1)], strict=True):
        np.testing.assert_array_equal(np.array(row["real"]) + 1j * np.array(row["imag"]), csi)


CHAINS = channel(336, scale=30).reshape(3, 2, 56)
CONVERTED = {
    "nexmon": pcap(MIXED),
    "floats": pcap([nexmon(float_words(channel(64), exponent, 11, 6), chip=0x6A) for exponent in (-9, -20)]),
    "intel": intel(CHAINS[..., :30]) + intel(CHAINS[:, :1, :30]),
    "esp32": esp32(channel(64, scale=30)) + esp32(channel(128, scale=30), "esp32-csi-tool"),
    "atheros": atheros(CHAINS),
    "feitcsi": feitcsi(CHAINS[:2]) + feitcsi(CHAINS[:2, :1]),
    "picoscenes": picoscenes(CHAINS[..., :30], 0x5300),
    "npz": npz(csi=np.abs(CHAINS), subcarriers=tones(1, 28), fft_size=64, rssi=-40),
    "scans": b"time,ap,rssi\n0,a,-50\n0,b,-60\n5,a,-52\n",
}


@pytest.mark.parametrize("name", CONVERTED)
def test_a_converted_capture_reads_as_the_capture_does(capture, tmp_path, name):
    capture.write_bytes(CONVERTED[name])
    run("convert", capture, "-o", tmp_path / "out.parquet")
    before, after = read_capture(capture), read_capture(tmp_path / "out.parquet")
    assert (after.transmitters, after.skipped) == (before.transmitters, before.skipped)
    assert before.streams()
    np.testing.assert_equal(list(map(vars, after.streams())), list(map(vars, before.streams())))


def test_packets_that_give_no_frame_end_in_an_error_with_the_remedy(capture, tiny_site):
    capture.write_bytes(pcap([nexmon(np.zeros(64))] * 3))
    for arguments in (["info"], ["locate", tiny_site.model]):
        ended = subprocess.run([sys.executable, "-m", "driftloc", *arguments, capture], capture_output=True, text=True)
        assert ended.returncode == 1
        assert "3 x every value is zero (restart the radio" in ended.stdout + ended.stderr


def test_convert_never_overwrites_a_capture(capture):
    before = capture.read_bytes()
    with pytest.raises(DriftlocError, match="another name"):
        run("convert", capture, "-o", capture)
    assert capture.read_bytes() == before
