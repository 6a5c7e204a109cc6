import gzip
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from driftloc import DriftlocError
from driftloc.captures.reader import Decoder, decode_capture, merge
from driftloc.cli.main import app

A, B = "aa:00:00:00:00:01", "aa:00:00:00:00:02"
TABLE = f"time,ap,rssi\n10.5,{A},-50\n10.5,Café,-71.5\n14,{A},-52\n14,{B},-80\n"
EXPECTED = [{A: -50, "Café": -71.5}, {A: -52, B: -80}]


def bss(address, signal, age_ms, now_s=None):
    boot = "" if now_s is None else f"\tlast seen: {now_s - age_ms / 1e3:.3f}s [boottime]\n"
    return (
        f"BSS {address}(on wlan0) -- associated\n{boot}\tTSF: 1 usec (0d, 00:00:00)\n\tfreq: 2412\n"
        f"\tsignal: {signal:.2f} dBm\n\tlast seen: {age_ms} ms ago\n\tSSID: BSS {B} signal: -1 dBm\n"
        "\tBSS Load:\n\t\t * station count: 2\n"
    )


def scans(data):
    (stream,) = decode_capture(data.encode() if isinstance(data, str) else data).streams()
    return [{ap: rssi for ap, rssi in zip(stream.aps, row, strict=True) if rssi < 0} for row in stream.rssi.tolist()]


@pytest.mark.parametrize(
    "saved",
    [
        TABLE,
        TABLE.rstrip(),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.encode("utf-16"),
        TABLE.encode("cp1252"),
        gzip.compress(TABLE.encode(), mtime=0),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", ", "),
        "Scans of the hall\n\n" + TABLE.replace("\n14", "\n,,\n\n14"),
        TABLE.replace("time,ap,rssi", '"Time (s)",BSSID,RSSI [dBm]').replace("-50", "\N{MINUS SIGN}50 dBm"),
        TABLE.replace(A, A.upper().replace(":", "-")),
        TABLE.replace("10.5", "2025-03-04 09:00:10").replace("\n14", "\n2025-03-04T09:00:14Z"),
        TABLE.replace("10.5", "1741078810500").replace("\n14", "\n1741078814000"),
        TABLE.replace("\n14", "\ntime,ap,rssi\n14", 1),
        f'rssi,ssid,ap,time\n-80,"a,b",{B},14\n-71.5,,Café,10.5\n-52,,{A},14\n-50,,{A},10.5\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved):
    assert scans(saved) == EXPECTED


def test_stale_readings_and_marks_for_not_heard_are_counted_and_left_out():
    capture = decode_capture(f"time,ap,rssi,age\n0,{A},-50,0.4\n0,{B},-60,25\n0,c,100,\n0,d,-70,\nx,e,-70,\n".encode())
    assert capture.streams()[0].aps == (A, "d")
    assert list(capture.unframed.values()) == [1]
    assert list(capture.skipped.values()) == [1, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,ap,rssi\n0,a,55\n", "not in dBm"),
        ("time,ap,rssi\nnoon,a,-55\n", "time in seconds"),
        ("time,ap,rssi\n0,5,a,-55,5\n", "more values than headings"),
        ("when,ap,rssi\n0,a,-55\n", "time,ap,rssi"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(text, cause):
    with pytest.raises(DriftlocError, match=f"scans.csv: .*{cause}"):
        decode_capture(text.encode(), "scans.csv")


def test_iw_scans_are_told_apart_by_a_repeat_or_by_the_clock():
    assert scans(bss(A, -50, 10) + bss(B, -60, 20_000) + bss(A, -52, 10) + bss(B, -80, 10)) == [{A: -50}, EXPECTED[1]]
    assert scans(bss(A, -50, 10, 100) + bss(B, -80, 3000, 105) + bss(A, -52, 9, 105)) == [{A: -50}, EXPECTED[1]]


@given(st.sampled_from([TABLE.encode(), TABLE.encode("utf-16"), (bss(A, -50, 1) + bss(B, -6, 2)).encode()]), st.data())
def test_pieces_give_what_the_whole_does(whole, data):
    cut, decoder = data.draw(st.integers(0, len(whole))), Decoder()
    (pieces,) = merge([*decoder.feed(whole[:cut]), *decoder.feed(whole[cut:]), *decoder.finish()])
    np.testing.assert_equal(pieces.fields, decode_capture(whole).groups[0].fields)


@given(st.sampled_from([TABLE, bss(A, -50, 1, 9) * 2]), st.integers(0, 99), st.binary(max_size=9))
def test_damage_gives_scans_or_a_plain_error(text, at, junk):
    try:
        streams = decode_capture(text.encode()[:at] + junk + text.encode()[at + 2 :]).streams()
    except DriftlocError:
        return
    assert all(np.nanmax(stream.rssi) < 0 for stream in streams)


def test_info_and_convert_speak_of_scans(tmp_path):
    (file := tmp_path / "scans.csv").write_text(TABLE, "utf-8")
    said = json.loads(CliRunner().invoke(app, ["info", str(file), "--json"]).stdout)
    assert (said["transmitters"][A], said["streams"][0]["frames"]) == (2, 2)
    CliRunner().invoke(app, ["convert", str(file), "-o", str(tmp_path / "out")], catch_exceptions=False)
    assert pd.read_parquet(tmp_path / "out")["rssi"].tolist() == [-50, -71.5, -52, -80]


@pytest.mark.parametrize("time", ["1,250.25", "1.250,25", "1 250", "1,700,000,000"])
def test_a_time_with_thousands_separators_is_refused_and_not_left_out(time):
    with pytest.raises(DriftlocError, match="thousands separators"):
        decode_capture(f"time;ap;rssi\n5;hall;-50\n{time};hall;-60\n".encode())
