import numpy as np
from signals import bursts_of

from driftloc.steps.windows import AugmentParams, cut_windows, mean_by_burst


def test_windows_neither_overlap_nor_span_bursts():
    bursts = bursts_of(np.arange(16.0)[:, None], [9, 3, 4], timing=np.array([[0.0], [10.0], [20.0]]))
    windows = cut_windows(bursts, AugmentParams(window=4))
    assert windows.spectra[..., 0].tolist() == [[0, 1, 2, 3], [4, 5, 6, 7], [9, 10, 11, 9], [12, 13, 14, 15]]
    assert windows.side[:, 0].tolist() == [0, 0, 10, 20]
    assert mean_by_burst(windows.spectra[:, 0], windows.burst)[:, 0].tolist() == [2, 9, 12]


def test_selected_bursts_keep_their_own_packets():
    chosen = bursts_of(np.arange(6.0)[:, None], [1, 3, 2], timing=np.arange(3.0)[:, None])[np.array([2, 0])]
    assert (chosen.spectra.ravel().tolist(), chosen.blocks["timing"].ravel().tolist()) == ([4, 5, 0], [2, 0])
