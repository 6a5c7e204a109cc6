"""The captures that a user gives a model as one take, and why they may give no position."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from driftloc.captures.capture import Capture
from driftloc.captures.reader import read_capture
from driftloc.captures.scans import ScanCapture, ap_name
from driftloc.captures.stream import Stream
from driftloc.errors import DriftlocError
from driftloc.model.model import Model
from driftloc.steps.bursts import Bursts
from driftloc.surveys.recordings import Recording, busiest_device, link_of, take_streams

AnyCapture = Capture | str | Path


@dataclass(frozen=True)
class Take:
    """name: for messages. device: the transmitter that its fixed receivers hear, if they hear one that is known."""

    name: str
    recordings: list[Recording]
    device: str | None
    streams: list[Stream]

    @classmethod
    def read(
        cls, model: Model, files: Sequence[tuple[AnyCapture, str, float | None]], devices: Collection[str]
    ) -> Take:
        """From each capture with its receiver and dBm. The `devices` that the user names come before the survey's.

        A receiver whose file holds nothing is left out, with a warning.
        """
        recordings, errors = [], []
        for (file, _, rssi), receiver in zip(files, receivers_of(model, [own[1] for own in files]), strict=True):
            try:
                recordings.append(Recording(file if isinstance(file, Capture) else read_capture(file), receiver, rssi))
            except DriftlocError as error:
                if not Path(str(file)).is_file():
                    raise
                errors.append(error)
        if not recordings:
            raise errors[0] if errors else DriftlocError("A take needs a capture. Name one.")
        for failure in errors:
            warnings.warn(f"{failure} The take's other files are used.", stacklevel=4)
        device = busiest_device(recordings, set(map(ap_name, devices))) or busiest_device(recordings, model.devices)
        name = "The capture" if isinstance(files[0][0], Capture) else str(files[0][0])
        return cls(name, recordings, device, take_streams(recordings, device))

    def heard(self, model: Model, rssi: float | None) -> dict[str, Bursts]:
        if heard := model.observe(self.streams, rssi):
            return heard
        raise DriftlocError(f"{self.name} {self._why_unknown(model)}")

    def _why_unknown(self, model: Model) -> str:
        capture = self.recordings[0].capture
        if not capture.frame_counts():
            return capture.why_no_frames()
        if self.recordings[0].receiver and self.device is None:
            return "hears no device that the survey used. Name another with --device."
        if isinstance(capture, ScanCapture) or not model.csi_links:
            has, lacks = ("scans", "CSI") if model.csi_links else ("CSI", "scans")
            return f"holds {has}, but the survey has only {lacks}. Capture as the survey did."
        for stream in self.streams:
            if link := model.links.get(stream.transmitter):
                return (
                    f"hears {link.name} as {stream.layout}, but the survey recorded {link.layout}. "
                    "Capture with the survey's hardware and settings."
                )
        return "hears none of the model's access points. Check the channel and address filter with `driftloc info`."


def receivers_of(model: Model, names: Sequence[str]) -> list[str]:
    """The model's spelling of the name that each file of a take has. Without fixed receivers, a name is a remark."""
    known = {name.casefold(): name for name in model.receivers}
    if not known or (len(known) == len(names) == 1 and not names[0]):
        return list(model.receivers) or [""] * len(names)
    if unknown := [name for name in names if name and name.casefold() not in known]:
        raise DriftlocError(f"The survey has no receiver {unknown[0]!r}. Its own are {', '.join(model.receivers)}.")
    if not any(names) and model.csi_links.keys() <= set(map(link_of, known)) and len(model.links) <= len(known):
        raise DriftlocError(
            f"The survey had fixed receivers. Say which made each capture, as {model.receivers[0]}=FILE or in a "
            "column named receiver."
        )
    return [known.get(name.casefold(), "") for name in names]
