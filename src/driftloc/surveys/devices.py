"""Finds the moving device among all that a survey's fixed receivers hear."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from driftloc.captures.scans import ap_name
from driftloc.surveys.carried import FADING_DB, shared_variance
from driftloc.surveys.links import DecodeParams
from driftloc.surveys.paths import Waypoints
from driftloc.surveys.recordings import Recording, on_one_clock
from driftloc.surveys.survey import Place

LEVEL_S = 2.0  # Of a walk, over which fading averages out.


@dataclass(frozen=True)
class Level:
    """What one receiver heard of one transmitter, while the device was at `place`. rssi: dBm or NaN."""

    take: str
    place: Place
    receiver: str
    transmitter: str
    frames: int
    rssi: float


def levels_of(take: str, recordings: Sequence[Recording], place: Place, path: Waypoints | None) -> Iterator[Level]:
    for own in (own for own in on_one_clock(recordings) if own.receiver):
        for transmitter, time_ns, rssi in own.readings():
            moments = (time_ns - time_ns[0]) // int(LEVEL_S * 1e9) * (path is not None)
            for rows in np.split(np.arange(len(rssi)), np.flatnonzero(np.diff(moments)) + 1):
                x, y = place[1:] if path is None else path.at(time_ns[rows[:1]] / 1e9)[0].tolist()
                yield Level(
                    take, (place[0], x, y), own.receiver, transmitter, len(rows), float(np.fmax.reduce(rssi[rows]))
                )


def moving_devices(levels: Iterable[Level], params: DecodeParams) -> tuple[str, ...]:
    """The transmitter whose signal best follows the surveyed places, and likewise for the takes that lack it.

    There is none if a lone receiver hears several that do: it was the receiver that moved.
    """
    heard, ignored = defaultdict(list), set(map(ap_name, params.ignore))
    for level in levels:
        heard[level.transmitter].append(level)
    if params.devices and heard:
        return tuple(map(ap_name, params.devices))
    takes = {name: Counter(own.take for own in heard[name]) for name in sorted(heard.keys() - ignored)}
    variances = {name: _variances(heard[name]) for name in takes}

    def merit(name: str) -> tuple[float, int]:
        whole, shared = np.nan_to_num(variances[name])
        places = sum(count for take, count in takes[name].items() if take in left)
        return places * (max(shared, 0) + (whole + 1) / 10), sum(own.frames for own in heard[name])

    chosen, left = list[str](), {take for own in takes.values() for take in own}
    moving = [name for name in takes if len({own.place for own in heard[name]}) >= params.min_points]
    varying = [name for name in moving if not variances[name][0] < FADING_DB**2]  # So too without any RSSI.
    if len({own.receiver for each in heard.values() for own in each}) == 1 and len(varying) > 1:
        return ()
    while (best := max(varying if chosen else moving or takes, key=merit, default=None)) and merit(best)[0]:
        chosen.append(best)
        left -= takes[best].keys()
    return tuple(chosen)


def _variances(levels: Sequence[Level]) -> tuple[float, float]:
    """dB² from place to place, and the part of it that neighbours share, as means over the receivers."""
    by_receiver: dict[str, dict[Place, list[float]]] = defaultdict(lambda: defaultdict(list))
    for own in (own for own in levels if np.isfinite(own.rssi)):
        by_receiver[own.receiver][own.place].append(own.rssi)
    each = [shared_variance(own) for own in by_receiver.values()] or [(np.nan, np.nan)]
    whole, shared = np.mean(each, axis=0).tolist()
    return whole, shared
