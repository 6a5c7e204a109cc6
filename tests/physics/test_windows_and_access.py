from dataclasses import replace

import numpy as np
from driftloc.physics.access import find_access_points, select_streams
from driftloc.physics.observation import Observation
from driftloc.physics.windows import cut_windows, mean_by_burst
from signals import clean_codes, stream_of


def test_windows_neither_overlap_nor_span_bursts():
    burst = np.repeat([0, 1, 2], [9, 3, 4])
    observation = Observation(np.arange(16.0)[:, None], burst, {"timing": np.array([[0.0], [10.0], [20.0]])})
    windows = cut_windows(observation, 4)
    assert windows.spectra[..., 0].tolist() == [[0, 1, 2, 3], [4, 5, 6, 7], [9, 10, 11, 9], [12, 13, 14, 15]]
    assert windows.side[:, 0].tolist() == [0, 0, 10, 20]
    assert mean_by_burst(windows.spectra[:, 0], windows.burst)[:, 0].tolist() == [2, 9, 12]


def test_an_access_point_is_heard_at_several_points():
    heard = [(point, "ap", "narrow", 50) for point in range(4)] + [(0, "ap", "wide", 9000)]
    heard += [(point, "phone", "narrow", 500) for point in (0, 0, 0, 1)] + [
        (point, "faint", "narrow", 2) for point in range(4)
    ]
    assert find_access_points(heard) == {"ap": "narrow"}


def test_one_rssi_describes_only_a_lone_access_point():
    first = stream_of(clean_codes(0, 30))
    second = replace(first, transmitter="second")
    layouts = dict.fromkeys([first.transmitter, "second"], first.layout)
    selected, rejected = select_streams([first, second[:2], replace(first, transmitter="phone")], layouts, -60)
    assert [stream.rssi.mean() for stream in selected.values()] == [-60]
    assert rejected == {"barely_heard": 2, "not_an_access_point": 30}
    selected, _ = select_streams([first, second], layouts, -60)
    assert [np.isnan(stream.rssi).all() for stream in selected.values()] == [True, True]
