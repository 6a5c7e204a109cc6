from itertools import count, islice

import numpy as np

from driftloc.model.params import TrainParams
from driftloc.network.descent import Examples, answers
from studies.prior_art import CsiLoc
from studies.stopping import Stopping, open_ended, until_stale


def test_patience_counts_from_the_best_epoch_and_draws_no_further():
    errors = iter([5.0, 4.0, 4.5, 3.0, 3.5, 3.2, 0.1])
    assert until_stale(errors, patience=2, most_epochs=99) == Stopping(6, 4, 3.0, "patience")
    assert next(errors) == 0.1


def test_a_negligible_gain_is_no_improvement():
    assert until_stale((1 - 1e-4 * epoch for epoch in count()), 3, 99).best_epoch == 1


def test_the_limit_is_told_from_patience():
    assert until_stale((0.5**epoch for epoch in count()), 2, 4) == Stopping(4, 4, 0.125, "limit")


def test_watching_an_open_ended_run_does_not_change_it():
    rng = np.random.default_rng(0)
    examples = Examples(*(rng.normal(size=shape).astype(np.float32) for shape in [(20, 4, 8), (20, 1), (20, 2)]))

    def run():
        params = TrainParams(batch=4, device="cpu")
        return open_ended(lambda: CsiLoc(4, 1, 8, 1, examples.positions), examples, params, CsiLoc.loss)

    watched = [answers(network, examples) for network in islice(run(), 3)]
    assert np.array_equal(answers(next(islice(run(), 2, None)), examples), watched[2])
    assert not np.allclose(watched[1], watched[2])
