"""Public captures against values that other decoders confirmed."""

import json
from collections import Counter

import numpy as np
import pytest

from driftloc import DriftlocError, read_capture


def expectations(shared, folder):
    files = json.loads((shared / "captures" / folder / "expected.json").read_text())["files"]
    assert len(files) >= 10
    return [(shared / "captures" / folder / name, expected) for name, expected in files.items()]


def sums(capture):
    """Sums of |real| and |imaginary|. Other decoders scale each packet of packed floats to 11 bits, and truncate."""
    totals = np.zeros(2)
    for group in capture.groups:
        parts = np.abs([group.csi.real, group.csi.imag], dtype=np.float64)
        if "bcm" in group.format.name:
            parts = np.floor(parts * 2 ** (10 - np.floor(np.log2(parts.max(axis=(0, 2), keepdims=True)))))
        totals += parts.reshape(2, -1).sum(axis=1)
    return {"sum_abs_real": totals[0], "sum_abs_imag": totals[1]}


def test_captures_from_other_radios(shared):
    for path, expected in expectations(shared, "real"):
        capture = read_capture(path)
        first = {name: column[0] for name, column in capture.fields.items()}
        found = {
            "packets": len(capture),
            "subcarriers": sorted({group.csi.shape[-1] for group in capture.groups}),
            "first_mac": first["transmitter"],
            "first_seq_raw": first.get("sequence"),
            "first_rssi": first["rssi"] if "rssi" in first else [first.get(f"rssi_{name}") for name in "abc"],
            **sums(capture),
        }
        del expected["sha256"], expected["not_confirmed_by_two_other_decoders"]
        assert {name: found[name] for name in expected} == expected, path
        assert not capture.skipped, path
        assert not capture.truncated, path


def test_one_capture_saved_in_awkward_ways(shared):
    for path, expected in expectations(shared, "awkward"):
        if expected["csi_packets"] == 0:
            with pytest.raises(DriftlocError, match=path.name):
                read_capture(path)
            continue
        capture = read_capture(path)
        found = {
            "csi_packets": len(capture),
            "other_or_incomplete_records": sum(capture.skipped.values()),
            "file_truncated": capture.truncated,
            "packets_by_subcarriers": Counter(map(str, np.isfinite(capture.csi).sum(axis=1))),
            "packets_by_mac": capture.transmitters,
            "first_mac": capture.fields["transmitter"][0],
            "first_seq_raw": capture.fields["sequence"][0],
            "first_time_ns": capture.fields["time_ns"][0],
            "last_time_ns": capture.fields["time_ns"][-1],
            **sums(capture),
        }
        assert found == {name: expected[name] for name in found}, path


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("csikit-data/40mhz_1600085286.pcap", {(64, 1): 81}),
        ("csikit/example_43455c0.pcap", {(64, 1): 566}),
        ("csikit/example_4339_first300.pcap", {(64, 1): 100}),
        ("csikit/example_4366c0.pcap", {(64, 1): 293}),
        ("csikit/plus44_43455c0.pcap", {(256, 1): 840, (128, 1): 11, (64, 1): 7}),
        ("csiread/example_4358.pcap", {(256, 4): 1}),
        ("ubilocate/test_4ss_trace4.pcap", {(256, 16): 9}),
        ("esp32-csi-tool/example_csi.csv", {(64, 1): 13}),
        ("esp-csi-user/csi_data.csv", {(64, 1): 167}),
    ],
)
def test_real_frames_get_their_own_width_and_only_bins_with_signal(shared, name, frames):
    streams = read_capture(shared / "captures/real" / name).streams()
    assert {(stream.layout.fft_size, stream.layout.chains): len(stream) for stream in streams} == frames
    for stream in streams:
        amplitude = np.median(np.abs(stream.csi), axis=(0, 1))
        occupied = amplitude[[stream.layout.subcarriers.index(k) for k in stream.layout.occupied]]
        assert np.abs(np.diff(20 * np.log10(occupied))).max() < 10


def test_files_as_people_saved_them(shared):
    for path, expected in expectations(shared, "as-saved"):
        if not expected["packets"]:
            with pytest.raises(DriftlocError, match="no CSI packets"):
                read_capture(path)
            continue
        capture = read_capture(path)
        frames = list(capture.frame_counts().values())
        assert (len(capture), frames) == (expected["packets"], [expected["frames"]] * bool(frames)), path
        assert bool(frames) == bool(expected["frames"]), path
        assert capture.transmitters == (expected["transmitters"] or {"esp32": len(capture)}), path


def test_other_cards(shared):
    for path, expected in expectations(shared, "other-radios"):
        capture = read_capture(path)
        found = dict(zip(("receivers", "streams", "tones"), capture.csi.shape[1:], strict=False))
        found |= {"packets": len(capture), "first_mac": capture.fields["transmitter"][0]}
        assert found == found | {name: expected[name] for name in found.keys() & expected}, path
        assert (capture.skipped, capture.truncated) == ({}, False), path
        for stream in capture.streams():
            # Values in the wrong order would be no channel: its neighbouring subcarriers are alike.
            csi = stream.csi[..., stream.layout.columns(stream.layout.occupied)]
            alike = np.abs((csi[..., 1:] * csi[..., :-1].conj()).sum(axis=2)) / (np.abs(csi) ** 2).sum(axis=2)
            assert np.median(alike) > 0.7, path
