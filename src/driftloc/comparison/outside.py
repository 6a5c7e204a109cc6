"""Loads an outside model, and takes it through trials."""

import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from driftloc.arrays import Floats
from driftloc.comparison.trials import UNSCORED, Take, Trial
from driftloc.errors import DriftlocError

ASKED_ALONE = 8  # Takes of each session that show whether its other takes matter.
SAME_M = 1e-3


class Localizer(Protocol):
    """Positions are metres [takes, 2]. One may also have `adapt(takes)`, which gets each session without labels."""

    def fit(self, takes: list[Take], positions: Floats) -> object: ...

    def predict(self, takes: list[Take]) -> Floats: ...


@dataclass(frozen=True)
class Answers:
    """Metres [rows, 2]. Of a model that adapts, afterwards: with each take's own session learnt too.

    peeked: whether an answer depended on the takes that were asked with it. Each was then asked alone.
    """

    live: Floats
    afterwards: Floats | None
    peeked: bool


def load_class(name: str) -> type[Localizer]:
    """From FILE.py:CLASS. The file may import those beside it."""
    file, _, wanted = name.rpartition(":")
    if not Path(file).is_file():
        raise DriftlocError(f"Cannot find the model {name}. Write FILE.py:CLASS, such as forest.py:Forest.")
    sys.path.append(str(Path(file).resolve().parent))
    with blaming(file):
        defined = runpy.run_path(file, run_name=Path(file).stem)
    found = defined.get(wanted)
    if not isinstance(found, type) or not all(hasattr(found, own) for own in ("fit", "predict")):
        raise DriftlocError(f"{file} has no class {wanted} with fit(takes, positions) and predict(takes). Add one.")
    return found


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Says where in the user's `file` something failed, and keeps what it prints out of the results."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except Exception as error:
        lines = [own.lineno for own in traceback.extract_tb(error.__traceback__) if own.filename == file]
        where = f"{file}, line {lines[-1]}" if lines else file
        kind = "" if isinstance(error, DriftlocError) else f"{type(error).__name__}: "
        raise DriftlocError(f"{where}: {kind}{error}") from error


def answers_of(make: Callable[[], Localizer], trials: Sequence[Trial], rows: int, adapting: bool = True) -> Answers:
    """From a new model for each trial. It gets copies, which it may change."""
    # A spare row takes the answers that are not scored.
    live, afterwards = np.full((2, rows - UNSCORED, 2), np.nan)
    peeked = adapts = False
    for trial in trials:
        (model := make()).fit(deepcopy(trial.takes), trial.positions.copy())
        for session in trial.sessions:
            if not peeked:
                alone = _one_by_one(model, session.takes[:ASKED_ALONE])
                live[session.rows] = together = _predicted(model, session.takes)
                peeked = not np.allclose(alone, together[:ASKED_ALONE], rtol=0, atol=SAME_M)
            if peeked:
                live[session.rows] = _one_by_one(model, session.takes)
            if adapting and (adapt := getattr(model, "adapt", None)):
                adapt(deepcopy(session.takes))
                afterwards[session.rows], adapts = _predicted(model, session.takes), True
    return Answers(live[:rows], afterwards[:rows] if adapts else None, peeked)


def _one_by_one(model: Localizer, takes: list[Take]) -> Floats:
    return np.vstack([_predicted(model, [take]) for take in takes])


def _predicted(model: Localizer, takes: list[Take]) -> Floats:
    positions = np.asarray(model.predict(deepcopy(takes)), float)
    if positions.shape != (len(takes), 2):
        raise DriftlocError(f"predict gave {list(positions.shape)} for {len(takes)} takes. Give x and y for each.")
    if not np.isfinite(positions).all():
        raise DriftlocError("predict gave NaN or infinity. Give a position for every take, if only a guess.")
    return positions
