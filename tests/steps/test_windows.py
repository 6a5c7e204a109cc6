import numpy as np
from signals import bursts_of, lone_link

from driftloc.steps.windows import AugmentParams, cut_windows, mean_by_burst, training_windows


def test_windows_repeat_no_packet_and_span_bursts_only_where_one_is_short():
    bursts = bursts_of(np.arange(16.0)[:, None], [9, 3, 4], timing=np.array([[0.0], [10.0], [20.0]]))
    windows = cut_windows(bursts, AugmentParams(window=4))
    assert windows.spectra[..., 0].tolist() == [[0, 1, 2, 3], [4, 5, 6, 7], [9, 10, 11, 12], [12, 13, 14, 15]]
    assert windows.side[:, 0].tolist() == [0, 0, 10, 20]
    assert mean_by_burst(windows.spectra[:, 0], windows.burst)[:, 0].tolist() == [2, 9, 12]


def test_selected_bursts_keep_their_own_packets():
    chosen = bursts_of(np.arange(6.0)[:, None], [1, 3, 2], timing=np.arange(3.0)[:, None])[np.array([2, 0])]
    assert (chosen.spectra.ravel().tolist(), chosen.blocks["timing"].ravel().tolist()) == ([4, 5, 0], [2, 0])


def test_a_window_longer_than_a_burst_is_made_of_real_packets():
    bursts = bursts_of(np.arange(30.0)[:, None], [10, 10, 10], timing=np.zeros((3, 1)))
    assert cut_windows(bursts, AugmentParams(window=25)).spectra[:, [0, -1], 0].tolist() == [[0, 24], [5, 29], [5, 29]]
    assert cut_windows(bursts, AugmentParams(window=40)).spectra[0, :, 0].tolist() == list(range(30))


def test_training_leaves_out_short_takes_unless_they_are_the_rule():
    def lengths(*packets):
        takes = [bursts_of(np.zeros((count, 1)), timing=np.zeros((1, 1))) for count in packets]
        return [
            own.spectra.shape[1] for own in training_windows(lone_link(takes), AugmentParams()).links["ap"].values()
        ]

    assert lengths(12, 50, 50) == [40, 40]
    assert lengths(12, 20, 50) == [20, 20]
