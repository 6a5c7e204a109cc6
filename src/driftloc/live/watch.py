"""Checks each link on live traffic and, if asked, learns from that in the background."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from driftloc.errors import DriftlocError
from driftloc.model.files import load_state, locked, save_state
from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.steps.bursts import Heard
from driftloc.upkeep.adaptation import adapt, check, distinct

SESSION_WINDOWS = 15  # The least to learn from while running: a minute of 40-frame windows at 10 frames a second.
SESSION_S = 60.0  # The least time between two updates, which bounds their share of the processor.
KEPT_WINDOWS = 256
CHECKED_WINDOWS, CHECK_EVERY = 60, 15  # A check costs as much as several positions.
FIRST_CHECKS = (1, 4, 8)


class DriftWatch:
    """`learnt` is replaced whole whenever an update ends. Leaving the `with` block learns from what is left.

    state: the one to answer with, which also holds what the latest windows show of each link. It is never saved.
    """

    def __init__(
        self,
        model: Model,
        state: State,
        learn: bool = False,
        state_file: Path | None = None,
        warn: Callable[[str], None] = print,
    ) -> None:
        self.state = self.learnt = self._checked_from = self._on_file = state
        self._warn = warn
        self._recent: deque[Heard] = deque(maxlen=CHECKED_WINDOWS)
        self._windows = 0
        self._saved = False
        self._model, self._learn, self._state_file = model, learn, state_file
        self._unlearnt: deque[Heard] = deque(maxlen=KEPT_WINDOWS)
        self._worker = ThreadPoolExecutor(1)
        self._update: Future[None] | None = None
        self._due = 0.0

    def __enter__(self) -> DriftWatch:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._worker.shutdown()
        if error is None and self._idle() and self._unlearnt:
            self._adapt(list(self._unlearnt))

    def add(self, heard: Heard, familiar: bool = True) -> None:
        """A window that gave no position counts towards the alarm, and teaches nothing."""
        self._recent.append(heard)
        self._windows += 1
        if self._windows in FIRST_CHECKS or self._windows % CHECK_EVERY == 0 or self.learnt is not self._checked_from:
            self._check()
        if not (self._learn and familiar):
            return
        self._unlearnt.append(heard)
        if self._idle() and len(self._unlearnt) >= SESSION_WINDOWS and time.monotonic() >= self._due:
            self._update = self._worker.submit(self._adapt, list(self._unlearnt))
            self._unlearnt.clear()
            self._due = time.monotonic() + SESSION_S

    def _check(self) -> None:
        """Corrections carry over from the last check. Evidence does not, since the same windows are judged again."""
        learnt, start = self.learnt, self.state
        health = {link: replace(own, evidence=learnt.health_of(link).evidence) for link, own in start.health.items()}
        start = replace(start, health=health) if learnt is self._checked_from else learnt
        self.state, self._checked_from = check(self._model, start, self._recent), learnt
        # So that a device at rest does not push out what its walk showed.
        self._recent = deque(distinct(self._model, list(self._recent)[::-1])[::-1], CHECKED_WINDOWS)

    def _idle(self) -> bool:
        """Raises what the last update raised."""
        return self._update is None or (self._update.done() and self._update.result() is None)

    def _adapt(self, session: list[Heard]) -> None:
        self.learnt = adapt(self._model, self.learnt, session)
        if self._state_file:
            try:
                self._save(self._state_file, session)
            except (OSError, DriftlocError) as error:
                self._warn(f"{self._state_file} was not saved ({error}). Tracking goes on, and will try again.")

    def _save(self, path: Path, session: list[Heard]) -> None:
        with locked(path):
            found = load_state(path, self._model) if path.exists() else self._on_file
            if (found.sessions, found.seen) != (self._on_file.sessions, self._on_file.seen):  # By another process.
                self.learnt, self._saved = adapt(self._model, found, session), False
            save_state(path, self.learnt, self._model, amend=self._saved)  # One undo takes back the run.
        self._on_file, self._saved = self.learnt, True
