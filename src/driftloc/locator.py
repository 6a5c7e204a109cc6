"""Captures in, positions out: a model as Python and the command use it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from driftloc.captures.stream import SCANS, check_rssi
from driftloc.errors import DriftlocError
from driftloc.live.following import is_moving, located
from driftloc.live.replay import windows_of
from driftloc.live.takes import AnyCapture, Take
from driftloc.model.files import load_model, load_state, locked, save_model, save_state
from driftloc.model.model import NO_POSITION, Fix, Model
from driftloc.model.state import State
from driftloc.steps.bursts import Bursts, Heard
from driftloc.terms.scans import Scans
from driftloc.upkeep.adaptation import Retaken, adapt
from driftloc.upkeep.devices import DeviceOffset
from driftloc.upkeep.status import status

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from driftloc.surveys.entries import Entry
    from driftloc.surveys.sheets import Table

AnyTake = AnyCapture | Mapping[str, AnyCapture]


class Locator:
    """A fitted model, and what it has learnt since the survey.

    devices: by address, the names of the transmitters that fixed receivers are to locate beside the survey's own.
    """

    def __init__(self, model: Model, state: State | None = None) -> None:
        self.devices: dict[str, str] = {}
        self.model = model
        self.state = state or State()

    @classmethod
    def load(cls, path: str | Path, state: str | Path | None = None) -> Locator:
        """From a model file, and optionally a state file that was written for it."""
        model = load_model(path)
        return cls(model, None if state is None else load_state(Path(state), model))

    def save(self, path: str | Path, state: str | Path | None = None) -> None:
        """Writes the model, and to `state` what `adapt` has learnt. An earlier state there can be had back by undo."""
        if state is not None:
            with locked(Path(state)):
                save_state(Path(state), self.state, self.model)
        save_model(path, self.model)

    @property
    def validation(self) -> dict[str, Any]:
        """The scores on held-out reference points, keyed as validation.json. A format 1 model has none."""
        return self.model.validation

    def locate(self, capture: AnyTake, rssi: float | None = None) -> Fix:
        """One position from all of a take's packets. `rssi` (dBm) stands in where they carry none.

        The take is one capture or, with fixed receivers, each one's by its name.
        """
        return self._located(self._take(capture, rssi), rssi)[0]

    def locate_table(self, table: Table, rssi: float | None = None) -> Iterator[dict[str, Any]]:
        """For each take in turn, what `driftloc locate --json` prints. A row's own RSSI comes before `rssi`."""
        from driftloc.surveys.entries import read_entries

        check_rssi(rssi)
        for entry in read_entries(table):
            line = self._line(entry.files[0][0], partial(self._entry, entry, rssi), entry.rssi or rssi)
            yield line | ({"take": entry.name} if entry.name else {})

    def line(self, file: str, capture: AnyTake, rssi: float | None = None) -> dict[str, Any]:
        """What `driftloc locate --json` prints."""
        return self._line(file, partial(self._take, capture, rssi), rssi)

    def _line(self, file: str, read: Callable[[], Take], rssi: float | None) -> dict[str, Any]:
        try:
            fix, device = self._located(read(), rssi)
            answer = {
                **fix.figures(),
                "device": self.devices.get(device or "", device),
                "familiar": fix.familiar,
                "reason": None,
            }
        except DriftlocError as error:
            answer = {**NO_POSITION, "device": None, "familiar": False, "reason": str(error)}
        return {"file": file, **answer, "alarm": self.state.alarm, "simulated": self.model.simulated}

    def adapt(self, session: Iterable[AnyTake] | Table, rssi: float | None = None) -> Self:
        """Learns from one session: a list of unlabelled takes, or a table, whose rows with a place are retaken.

        On an error it learns nothing.
        """
        self.state = adapt(self.model, self.state, *self.observe_session(session, rssi))
        return self

    def status(self) -> dict[str, Any]:
        """Each link's health and the points to retake, as `driftloc status --json` prints them."""
        return status(self.model, self.state)

    def plot(self, *fixes: Fix) -> Figure:
        """The surveyed area, its points coloured by their validation error, and any `fixes` with their radii."""
        from driftloc.report.floor import model_figure

        return model_figure(self.model, fixes)

    def observe(self, capture: AnyTake, rssi: float | None = None) -> dict[str, Bursts]:
        """The take's features by link. Raises DriftlocError if it hears none of the model's."""
        return self._take(capture, rssi).heard(self.model, rssi)

    def observe_session(
        self, session: Iterable[AnyTake] | Table, rssi: float | None = None
    ) -> tuple[list[Heard], Retaken]:
        if not isinstance(session, str | Path) and not hasattr(session, "columns"):
            return [own for capture in session for own in self._visits(self._take(capture, rssi), rssi)], []
        from driftloc.surveys.entries import read_session
        from driftloc.surveys.retaken import retaken_parts

        unlabelled, retaken = [], []
        for entry in read_session(session):
            take, own_rssi = self._entry(entry, rssi), entry.rssi or rssi
            if parts := retaken_parts(session, entry, take.streams, self.model.area, self.model.params.decode):
                heard = [(cell, self.model.observe(streams, own_rssi)) for cell, streams in parts]
                retaken += [own for own in heard if own[1]] or [(parts[0][0], take.heard(self.model, own_rssi))]
            else:
                unlabelled += self._visits(take, own_rssi)
        return unlabelled, retaken

    def _visits(self, take: Take, rssi: float | None) -> list[Heard]:
        """A take on the move is at many places, so each of its windows is a visit."""
        model, heard = self.model, take.heard(self.model, rssi)
        visits = [heard]
        if is_moving(model, heard) and max(map(len, heard.values())) > 1:
            visits = [model.observe(own.streams, rssi) for own in windows_of(model, take.streams)]
        offset = DeviceOffset(model, None if take.device in model.devices else take.device)
        return [offset.removed(own, self.state) for own in visits]

    def _located(self, take: Take, rssi: float | None) -> tuple[Fix, str | None]:
        heard = take.heard(self.model, rssi)
        scans = self.model.weighted_terms(self.state).get(Scans.name)
        if SCANS in heard and isinstance(scans, Scans) and scans.scan_map.aps.keys().isdisjoint(heard[SCANS].aps):
            raise DriftlocError(f"{take.name} hears none of the model's access points. Was it taken at this site?")
        return located(self.model, heard, self.state, take.device), take.device

    def _take(self, capture: AnyTake, rssi: float | None) -> Take:
        check_rssi(rssi)
        files = capture.items() if isinstance(capture, Mapping) else [("", capture)]
        return Take.read(self.model, [(own, receiver, rssi) for receiver, own in files], self.devices)

    def _entry(self, entry: Entry, rssi: float | None) -> Take:
        files = [(entry.finder.find(file), receiver, own or rssi) for file, receiver, own in entry.files]
        return Take.read(self.model, files, self.devices)
