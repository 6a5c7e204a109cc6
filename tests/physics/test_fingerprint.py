import numpy as np
import pytest

from driftloc.captures.stream import Layout
from driftloc.physics.fingerprint import FingerprintParams, fingerprint_features
from driftloc.terms.spots import SpotsParams

BINS = np.arange(30)


def fingerprint(csi):
    packets, receivers, streams, _ = csi.shape
    layout = Layout(64, tuple(BINS), tuple(BINS), receivers, streams)
    return fingerprint_features(
        csi.reshape(packets, -1, 30).astype(np.complex64), np.ones(packets), layout, FingerprintParams()
    )


def channel(seed, receivers, streams):
    taps = np.random.default_rng(seed).normal(size=(receivers, streams, 4, 2)) @ [1, 1j]
    return np.tile(np.fft.fft(taps, 30), (20, 1, 1, 1))


@pytest.mark.parametrize(("receivers", "streams", "count"), [(1, 1, 1), (3, 1, 3), (1, 2, 4), (3, 2, 6)])
def test_a_fingerprint_ignores_the_radio_but_not_the_place(receivers, streams, count):
    rng, csi = np.random.default_rng(0), channel(1, receivers, streams)
    gain, phase, timing = rng.uniform(0.1, 0.5, (3, 20, 1, 1, 1))
    turns = 1j ** rng.integers(4, size=(20, receivers, 1, 1)) * (-1) ** np.arange(streams)[:, None]
    clean, elsewhere = fingerprint(csi), fingerprint(channel(2, receivers, streams))
    received = fingerprint(csi * gain * np.exp(1j * (20 * phase + timing * BINS)) * turns)
    assert len(clean.keys() & SpotsParams().blocks) == len(clean) == count
    for name, block in clean.items():
        np.testing.assert_allclose(received[name], block, atol=1e-3, err_msg=name)
        assert np.abs(elsewhere[name] - block).max() > 0.1, name


def test_a_dead_antenna_gives_finite_features():
    csi = channel(0, 3, 2)
    csi[:, 1] = 0
    assert all(np.isfinite(block).all() for block in fingerprint(csi).values())
