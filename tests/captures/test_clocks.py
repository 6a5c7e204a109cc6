from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftloc.captures.clocks import UNNUMBERED, Marks, shifts

SENT_S = np.arange(0, 300, 0.01)  # The numbers come round every 41 s.


def log(frames, clock, seed=0):
    """Those of the frames that were sent, a tenth of them lost, stamped by `clock` with 1 ms of jitter."""
    rng = np.random.default_rng(seed)
    heard = np.arange(len(SENT_S))[frames]
    heard = heard[rng.random(len(heard)) > 0.1]
    time_ns = ((clock(SENT_S[heard]) + rng.uniform(0, 1e-3, len(heard))) * 1e9).astype(np.int64)
    return Marks(np.arange(len(heard)), time_ns, heard % 4096), SENT_S[heard]


def error_s(marks, shift, sent_s):
    return np.abs((marks.time_ns + shift.of(marks.record)) / 1e9 - 1000 - sent_s).max()


@given(st.floats(-600, 600), st.floats(-5e-4, 5e-4), st.integers(0, 1500), st.integers(5000, 30_000))
def test_a_clock_that_differs_by_minutes_and_drifts_is_found_in_a_log_that_starts_late_and_ends_early(
    offset, drift, first, last
):
    (own, _), (other, sent) = (
        log(slice(None), lambda s: 1000 + s),
        log(slice(first, last), lambda s: 1000 + offset + (1 + drift) * s, 1),
    )
    if abs(offset) > 25 and min(abs(offset + first / 100), abs(offset + last / 100 - 300)) < 6:
        return  # Its start or end agrees by chance, and the numbers cannot tell the rounds apart.
    assert error_s(other, shifts([own, other])[1], sent) < 0.01


def test_a_receiver_that_restarts_with_another_clock_is_found_again_after_the_first_has_died():
    first, _ = log(slice(5000), lambda s: 1000 + s)
    second, _ = log(slice(None), lambda s: 77 + s, 1)
    third, sent = log((SENT_S < 100) | (SENT_S > 110), lambda s: np.where(s < 100, s + 3, s - 109), 2)
    assert error_s(third, shifts([first, second, third])[2], sent) < 0.01


@pytest.mark.parametrize(("frames", "offset"), [(slice(2000, None), 0), (slice(9000), 240)])
@pytest.mark.parametrize("number", [UNNUMBERED, 0])
def test_without_numbers_logs_have_one_clock_if_they_end_together_and_else_started_together(frames, offset, number):
    logs = [log(slice(None), lambda s: 1000 + s), log(frames, lambda s: 1000 + offset + s, 1)]
    marks = [replace(own, frame=0 * own.frame + number) for own, _ in logs]
    assert error_s(marks[1], shifts(marks)[1], logs[1][1]) < 0.05
