"""Captures in, positions out: a model as Python and the command use it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from driftloc.captures.capture import Capture
from driftloc.captures.reader import read_capture
from driftloc.captures.scans import ScanCapture
from driftloc.captures.stream import SCANS, check_rssi
from driftloc.errors import DriftlocError
from driftloc.model.files import load_model, load_state, locked, save_model, save_state
from driftloc.model.model import Fix, Model
from driftloc.model.state import State
from driftloc.steps.bursts import Bursts, Heard
from driftloc.terms.scans import Scans
from driftloc.upkeep.adaptation import Retaken, adapt
from driftloc.upkeep.status import status

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from driftloc.surveys.sheets import Table

AnyCapture = Capture | str | Path


class Locator:
    """A fitted model, and what it has learnt since the survey."""

    def __init__(self, model: Model, state: State | None = None) -> None:
        self.model = model
        self.state = state or State()

    @classmethod
    def load(cls, path: str | Path, state: str | Path | None = None) -> "Locator":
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

    def locate(self, capture: AnyCapture, rssi: float | None = None) -> Fix:
        """One position from all of a capture's packets. `rssi` (dBm) stands in where they carry none."""
        heard = self.observe(capture, rssi)
        scans = self.model.weighted_terms(self.state).get(Scans.name)
        if SCANS in heard and isinstance(scans, Scans) and scans.scan_map.aps.keys().isdisjoint(heard[SCANS].aps):
            raise DriftlocError(f"{_name(capture)} hears none of the model's access points. Was it taken at this site?")
        return self.model.fix(heard, self.state)

    def locate_table(self, table: "Table", rssi: float | None = None) -> Iterator[dict[str, Any]]:
        """For each row in turn, what `driftloc locate --json` prints. A row's own RSSI comes before `rssi`."""
        from driftloc.surveys.entries import read_entries

        check_rssi(rssi)
        for entry in read_entries(table):
            try:
                yield self.describe(entry.file, self.locate(entry.capture(), entry.rssi or rssi))
            except DriftlocError as error:
                yield self.describe(entry.file, None, str(error))

    def describe(self, file: str, fix: Fix | None, reason: str | None = None) -> dict[str, Any]:
        metres = {name: fix and round(getattr(fix, name), 4) for name in ("x", "y", "radius_90")}
        answer = {
            **metres,
            "floor": fix and fix.floor,
            "ap": fix and fix.ap,
            "familiar": bool(fix and fix.familiar),
            "reason": reason,
        }
        return {"file": file, **answer, "alarm": self.state.alarm, "simulated": self.model.simulated}

    def adapt(self, session: "Iterable[AnyCapture] | Table", rssi: float | None = None) -> Self:
        """Learns from one session: a list of unlabelled captures, or a table, whose rows with x and y are retaken.

        On an error it learns nothing.
        """
        self.state = adapt(self.model, self.state, *self.observe_session(session, rssi))
        return self

    def status(self) -> dict[str, Any]:
        """Each link's health and the points to retake, as `driftloc status --json` prints them."""
        return status(self.model, self.state)

    def plot(self, *fixes: Fix) -> "Figure":
        """The surveyed area, its points coloured by their validation error, and any `fixes` with their radii."""
        from driftloc.report.floor import model_figure

        return model_figure(self.model, fixes)

    def observe(self, capture: AnyCapture, rssi: float | None = None) -> dict[str, Bursts]:
        """The capture's features by link. Raises DriftlocError if it hears none of the model's."""
        check_rssi(rssi)
        decoded = capture if isinstance(capture, Capture) else read_capture(capture)
        heard = self.model.observe(decoded.streams(), rssi)
        if not heard:
            raise DriftlocError(f"{_name(capture)} {self._why_unknown(decoded)}")
        return heard

    def observe_session(
        self, session: "Iterable[AnyCapture] | Table", rssi: float | None = None
    ) -> tuple[list[Heard], Retaken]:
        if not isinstance(session, str | Path) and not hasattr(session, "columns"):
            return [self.observe(capture, rssi) for capture in session], []
        from driftloc.surveys.entries import read_session, retaken_cells

        entries = read_session(session)
        cells = retaken_cells(session, entries, self.model.area)
        takes = [(cells.get(own.row), self.observe(own.capture(), own.rssi or rssi)) for own in entries]
        return [own for cell, own in takes if cell is None], [(cell, own) for cell, own in takes if cell is not None]

    def _why_unknown(self, capture: Capture) -> str:
        if not capture.frame_counts():
            reasons = "; ".join(f"{count} {reason}" for reason, count in capture.unframed.items())
            if isinstance(capture, ScanCapture):
                return f"has only {reasons.partition(' ')[2]}. Scan again, and not from the system's cache."
            return f"has no usable CSI in its packets ({reasons}). Restart the radio's CSI extraction, and retake it."
        if isinstance(capture, ScanCapture) or not self.model.csi_links:
            has, lacks = ("scans", "CSI") if self.model.csi_links else ("CSI", "scans")
            return f"holds {has}, but the survey has only {lacks}. Capture as the survey did."
        for transmitter, layout in capture.frame_counts():
            if link := self.model.links.get(transmitter):
                return (
                    f"hears {link.name} as {layout}, but the survey recorded {link.layout}. "
                    "Capture with the survey's hardware and settings."
                )
        return "hears none of the model's access points. Check the channel and address filter with `driftloc info`."


def _name(capture: AnyCapture) -> str:
    return "The capture" if isinstance(capture, Capture) else str(capture)
