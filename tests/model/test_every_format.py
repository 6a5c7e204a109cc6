"""Each kind of radio, from its files to a fitted model and back to positions."""

import numpy as np
import pandas as pd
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
    rotated,
    subcarriers,
    tones,
)

import driftloc
from driftloc.captures.parquet import write_parquet
from driftloc.captures.reader import decode_capture

POINTS = [(2.0 * column, 2.0 * row) for column in range(3) for row in range(2)]
FRAMES, CENTROID = 40, "the centroid is 1.8 m off"


def frames(point, visit, bins, scale, chains=1):
    """[FRAMES, chains, bins]: the point's own channel, with each frame's phase and noise."""
    rng = np.random.default_rng([point, visit])
    clean = np.array([channel(bins, 10 * point + chain, scale) for chain in range(chains)])
    noise = rng.normal(0, scale / 30, (FRAMES, chains, bins, 2)) @ [1, 1j]
    return np.round(clean * np.exp(2j * np.pi * rng.random((FRAMES, 1, 1))) + noise)


def router(*visit):
    return pcapng(
        nexmon(float_words(csi, -9, 11, 6), "ubilocate", sequence=number, core=chain // 2, stream=chain % 2)
        for number, frame in enumerate(rotated(frames(*visit, 256, 400, chains=4)))
        for chain, csi in enumerate(frame)
    )


def narrow_in_wide(*visit):
    sent = np.abs(subcarriers(128) + 32) <= 26
    return pcap(nexmon(csi * sent, "rssi18") for (csi,) in frames(*visit, 128, 400))


def card(write, bins, k, **options):
    return lambda *visit: b"".join(
        write(csi[:, None], **options) for csi in rotated(frames(*visit, bins, 100, 2)[..., k], k)
    )


def saved(convert):
    return lambda *visit: npz(csi=convert(frames(*visit, 64, 400, 2)), subcarriers=subcarriers(64), fft_size=64)


def radar(*visit):
    return b"".join(esp32(csi[tones(1, 26)], "esp-csi radar", secondary=1) for (csi,) in frames(*visit, 64, 30))


def twelve_bit(*visit):
    return b"".join(esp32(csi[2 * tones(1, 13)], "esp-csi c5/c6") for (csi,) in frames(*visit, 64, 400))


WRITERS = {
    "feitcsi 160 MHz": card(feitcsi, 512, tones(2, 122, (-128, 128)), megahertz=160),
    "feitcsi 802.11ax": card(feitcsi, 256, tones(2, 122)),
    "picoscenes": card(picoscenes, 64, tones(1, 28)),
    "atheros 40 MHz": card(atheros, 128, tones(2, 58)),
    "npz": saved(np.array),
    "amplitudes": saved(np.abs),
    "esp32 radar": radar,
    "esp32 12 bits": twelve_bit,
    "pi 40 MHz": lambda *visit: pcap(nexmon(csi, "rssi18") for (csi,) in rotated(frames(*visit, 128, 400))),
    "20 MHz frames in 40": narrow_in_wide,
    "router 80 MHz 2x2": router,
    "esp32": lambda *visit: b"".join(esp32(csi, "esp32-csi-tool") for (csi,) in frames(*visit, 64, 30)),
    "intel 20 MHz 3x1": lambda *visit: b"".join(
        intel(csi[:, None, np.r_[-29:30:2]]) for csi in frames(*visit, 64, 30, 3)
    ),
}


def mean_error(folder, write):
    """Of a second visit to each point, with a model that has been through its file."""
    files = {(point, visit): folder / f"{point}-{visit}" for point, visit in np.ndindex(len(POINTS), 2)}
    for visit, path in files.items():
        write(path, visit)
    table = pd.DataFrame(
        [(str(files[point, 0]), *place) for point, place in enumerate(POINTS)], columns=["file", *"xy"]
    )
    driftloc.fit(table.assign(role="reference")).save(folder / "model")
    locator = driftloc.Locator.load(folder / "model")
    fixes = [locator.locate(files[point, 1]) for point in range(len(POINTS))]
    return np.linalg.norm(np.array([(fix.x, fix.y) for fix in fixes]) - POINTS, axis=1).mean()


@pytest.mark.parametrize("name", WRITERS)
def test_a_second_visit_is_placed_at_its_point(name, tmp_path):
    assert len(decode_capture(WRITERS[name](0, 0)).streams()) == 1
    assert mean_error(tmp_path, lambda path, visit: path.write_bytes(WRITERS[name](*visit))) < 0.5, CENTROID


def test_so_is_one_that_was_converted(tmp_path):
    assert mean_error(tmp_path, lambda path, visit: write_parquet(decode_capture(radar(*visit)), path)) < 0.5, CENTROID
