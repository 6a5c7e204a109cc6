import numpy as np
import pytest
from capture_files import channel, npz, subcarriers

from driftloc import DriftlocError
from driftloc.captures.reader import decode_capture

CSI = np.array([[channel(64, 2 * frame + chain) for chain in range(2)] for frame in range(4)])
GRID = {"subcarriers": subcarriers(64), "fft_size": 64}


def test_every_array_reaches_the_streams():
    named = ["B", "02-00-00-00-00-0A", "B", "B"]
    saved = npz(csi=CSI, **GRID, rssi=[-50, -60, np.nan, -52], time=[0.5, 1, 1.5, 2.5], transmitter=named)
    first, second = decode_capture(saved).streams()
    np.testing.assert_array_equal(first.csi, CSI[[0, 2, 3]])
    np.testing.assert_array_equal(first.rssi[:, 0], [-50, np.nan, -52])
    assert (np.diff(first.times).tolist(), second.transmitter) == ([10**9, 10**9], "02:00:00:00:00:0a")
    assert first.layout.occupied == (*range(-28, 0), *range(1, 29)), "null bins must not tell places apart"


@pytest.mark.parametrize(
    ("csi", "antennas", "streams", "has_phase"),
    [(CSI[:, 0], 1, 1, True), (CSI[:, None], 1, 2, True), (np.abs(CSI), 2, 1, False)],
    ids=range(3),
)
def test_shapes_and_amplitudes(csi, antennas, streams, has_phase):
    (stream,) = decode_capture(npz(csi=csi, **GRID)).streams()
    assert (stream.layout.antennas, stream.layout.streams, stream.layout.has_phase) == (antennas, streams, has_phase)
    np.testing.assert_allclose(stream.csi.ravel(), csi.ravel(), rtol=1e-6)


def test_nan_costs_its_frame_unless_every_frame_has_it_there():
    csi = CSI.copy()
    csi[..., 7], csi[1, 0, 3] = np.nan, np.inf
    capture = decode_capture(npz(csi=csi, **GRID))
    assert (capture.fields["record"].tolist(), sum(capture.skipped.values())) == ([0, 2, 3], 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"fft_size": 20.5}, "fft_size"),
        ({"csi": CSI.T}, "Put the axes"),
        ({"subcarriers": np.arange(64)}, "centre of the band"),
        ({"csi": -np.abs(CSI)}, "not in dB"),
        ({"csi": CSI * 1e-9}, "Scale every"),
        ({"csi": np.array([None])}, "Python objects"),
        ({"rssi": [40] * 4}, "not in dBm"),
        ({"rssi": [-40] * 3}, "each of 4 frames"),
        ({"time": 1.7e15 + np.arange(4)}, "not in seconds"),
    ],
    ids=range(9),
)
def test_mistakes_are_named(change, cause):
    with pytest.raises(DriftlocError, match=cause):
        decode_capture(npz(**{"csi": CSI, **GRID} | change))


def test_a_missing_array_is_named():
    with pytest.raises(DriftlocError, match="no array named subcarriers"):
        decode_capture(npz(csi=CSI))
