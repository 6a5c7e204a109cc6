"""Each kind of radio, from its files to a fitted model and back to positions."""

import numpy as np
import pytest
from capture_files import channel, esp32, float_words, intel, nexmon, pcap, pcapng, subcarriers
from signals import fitted

from driftloc.captures.reader import decode_capture
from driftloc.locator import Locator
from driftloc.surveys.survey import Label

POINTS = [(2.0 * column, 2.0 * row) for column in range(3) for row in range(2)]
FRAMES = 40


def frames(point, visit, bins, scale, chains=1):
    """[FRAMES, chains, bins]: the point's own channel, with each frame's phase and noise."""
    rng = np.random.default_rng([point, visit])
    clean = np.array([channel(bins, 10 * point + chain, scale) for chain in range(chains)])
    noise = rng.normal(0, scale / 30, (FRAMES, chains, bins, 2)) @ [1, 1j]
    return np.round(clean * np.exp(2j * np.pi * rng.random((FRAMES, 1, 1))) + noise)


def router(*visit):
    return pcapng(
        nexmon(float_words(csi, -9, 11, 6), "ubilocate", sequence=number, core=chain // 2, stream=chain % 2)
        for number, frame in enumerate(frames(*visit, 256, 400, chains=4))
        for chain, csi in enumerate(frame)
    )


def narrow_in_wide(*visit):
    sent = np.abs(subcarriers(128) + 32) <= 26
    return pcap(nexmon(csi * sent, "rssi18") for (csi,) in frames(*visit, 128, 400))


WRITERS = {
    "pi 40 MHz": lambda *visit: pcap(nexmon(csi, "rssi18") for (csi,) in frames(*visit, 128, 400)),
    "20 MHz frames in 40": narrow_in_wide,
    "router 80 MHz 2x2": router,
    "esp32": lambda *visit: b"".join(esp32(csi, "esp32-csi-tool") for (csi,) in frames(*visit, 64, 30)),
    "intel 20 MHz 3x1": lambda *visit: b"".join(
        intel(csi[:, None, np.r_[-29:30:2]]) for csi in frames(*visit, 64, 30, 3)
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_second_visit_is_placed_at_its_point(name):
    takes = {str(point): decode_capture(WRITERS[name](point, 0)).streams() for point in range(len(POINTS))}
    assert {len(streams) for streams in takes.values()} == {1}
    locator = Locator(fitted(takes, {str(point): Label(place) for point, place in enumerate(POINTS)}).model)
    fixes = [locator.locate(decode_capture(WRITERS[name](point, 1))) for point in range(len(POINTS))]
    errors = np.linalg.norm(np.array([(fix.x, fix.y) for fix in fixes]) - POINTS, axis=1)
    assert errors.mean() < 0.5, "the centroid is 1.8 m off"
