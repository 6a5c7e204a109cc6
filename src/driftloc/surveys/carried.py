"""Finds transmitters that went along with the surveyor, such as a phone, and so say nothing of the place."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from driftloc.captures.stream import SCANS, Layout
from driftloc.physics.spectra import evenly_sampled
from driftloc.stats.kriging import distances
from driftloc.surveys.area import APART_M
from driftloc.surveys.links import DecodeParams, find_links
from driftloc.surveys.survey import Place

AT_ONE_METRE_DBM = -30.0  # A strong AP. Free space takes 20 dB more for each tenfold distance.
FLAT_DB, FADING_DB = 1.5, 2.5
ECHO_REACH = 4.5
NARROWEST_M = 8.0
FEWEST_POINTS, MOST_POINTS, NEIGHBOURS = 15, 1000, 4


def fixed_links(
    heard: Sequence[tuple[Place, str, Layout, int, float]], params: DecodeParams
) -> tuple[dict[str, Layout], set[str]]:
    """The links, less any that were carried along, and those.

    heard: (place, transmitter, layout, frames, dBm or NaN) for each stream of each reference capture.
    """
    layouts = find_links((each[:4] for each in heard), params)
    levels: dict[str, defaultdict[Place, list[float]]] = {link: defaultdict(list) for link in layouts}
    for place, link, _, _, rssi in heard:
        if link in layouts and link != SCANS and np.isfinite(rssi):
            levels[link][place].append(rssi)
    fixed = {link: layout for link, layout in layouts.items() if not _follows(levels[link])} or layouts
    return fixed, layouts.keys() - fixed.keys()


def carried_note(carried: set[str]) -> list[str]:
    """They are counted and not listed, since they are somebody's."""
    return [f"Transmitters left out, as they went along with the receiver: {len(carried)}."] * bool(carried)


def shared_variance(levels: Mapping[Place, list[float]]) -> tuple[float, float]:
    """dB² of the mean dBm from place to place, and what a place shares with its neighbours. A hand's shadow is not."""
    floors = sorted({floor for floor, _, _ in levels})
    rows = [(x, y, APART_M * floors.index(floor), np.mean(own)) for (floor, x, y), own in sorted(levels.items())]
    places, rssi = np.hsplit(evenly_sampled(np.array(rows), MOST_POINTS), [3])
    centred = rssi[:, 0] - rssi.mean()
    nearest = np.argsort(distances(places, places), axis=1, kind="stable")[:, len(places) > 1 : NEIGHBOURS + 1]
    return float(centred.var()), float(np.mean(centred * centred[nearest].mean(axis=1)))


def _follows(levels: dict[Place, list[float]]) -> bool:
    """A fixed radio that is heard loudly is near, so its RSSI changes across a survey that is wider."""
    if len(levels) < FEWEST_POINTS:
        return False
    (whole, shared), width = shared_variance(levels), np.hypot(*np.ptp([place[1:] for place in levels], axis=0))
    farthest = 10 ** ((AT_ONE_METRE_DBM - np.median([np.mean(own) for own in levels.values()])) / 20)
    # Echoes can keep a fixed radio loud across a room, but then it fades from point to point.
    widths = 1 if whole < FADING_DB**2 else ECHO_REACH
    return bool(width > max(NARROWEST_M, widths * farthest) and shared < FLAT_DB**2)
