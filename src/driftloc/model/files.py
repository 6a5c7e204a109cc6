"""The model file, and the state file, which holds what has been learnt for one model and the states before that."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from driftloc import archive
from driftloc.errors import DriftlocError
from driftloc.model import format_1
from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.schema import stored

FORMAT_VERSION = 2
UNDO_STEPS = 5


@stored("model", "states")
@dataclass(frozen=True)
class History:
    """model: its id. states: the current one first. One file holds them all, so one rename changes them all."""

    model: str
    states: tuple[State, ...]


def load_model(path: str | Path) -> Model:
    return archive.load(Path(path), Model, "model", [format_1.migrate_model])


def is_model_file(path: Path) -> bool:
    """Of any version, and even if some of it is damaged."""
    return archive.kind_of(path) == "model"


def save_model(path: str | Path, model: Model) -> None:
    archive.save(Path(path), model, "model", FORMAT_VERSION)


def load_state(path: Path, model: Model) -> State:
    return _read(path, model)[0]


def save_state(path: Path, state: State, model: Model, amend: bool = False) -> None:
    """Writes atomically. `undo_state` brings back what this replaces, unless `amend` makes it part of the last step."""
    earlier = _read(path, model) if path.exists() else (State(),)
    _write(path, model, (state, *earlier[int(amend) :][:UNDO_STEPS]))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Held from reading a state file to writing it, so that two processes cannot lose each other's update."""
    from filelock import FileLock  # It loads asyncio, which locating does without.

    target = path.resolve()
    with FileLock(target.with_name(f".{target.name}.lock")):
        yield


def undo_state(path: Path, model: Model) -> State:
    """Goes back one step, and returns the state that is then current."""
    _, *earlier = _read(path, model)
    if not earlier:
        raise DriftlocError(
            f"{path} has nothing more to undo: it keeps {UNDO_STEPS} steps. Delete it to go back to the survey alone."
        )
    _write(path, model, tuple(earlier))
    return earlier[0]


def _read(path: Path, model: Model) -> tuple[State, ...]:
    history = archive.load(path, History, "state", [partial(format_1.migrate_history, spots=model.spots())])
    if history.model != model.id:
        raise DriftlocError(
            f"{path} was learnt for another model, or for this one before it was retrained. "
            "Run `driftloc adapt` with a new state file."
        )
    return history.states


def _write(path: Path, model: Model, states: tuple[State, ...]) -> None:
    archive.save(path, History(model.id, states), "state", FORMAT_VERSION)
