"""The channel along a walk. Paths are traced to a lattice of anchors, and each then has its exact length nearby."""

import numpy as np

from driftloc.arrays import Complexes, Floats, Ints
from driftloc.captures.packets import split_by
from driftloc.captures.stream import SUBCARRIER_SPACING_HZ
from driftloc.surveys.simulator.channel import (
    LIGHT_M_PER_S,
    MAX_PATHS,
    SUBCARRIERS,
    WAVELENGTH_M,
    Building,
    crowds_about,
    furniture_near,
    mirror_images,
    scattered_paths,
)

ANCHOR_M = 0.75
WITHIN_WALL_M = 0.01


def channel_along(building: Building, fixed: Floats, route: Floats, state: Ints, rng: np.random.Generator) -> Complexes:
    """Voltage gain [n, 64] between a point [3] and each of `route` [n, 3]. People move when `state` [n] goes up."""
    firsts = np.searchsorted(state, np.arange(state[-1] + 1))
    crowds = crowds_about(building, route[firsts, None], len(firsts), rng)
    anchors, which = np.unique(_anchors(building, route), axis=0, return_inverse=True)
    channel = np.empty((len(route), len(SUBCARRIERS)), complex)
    for index, rows in split_by(which.ravel()):
        anchor = anchors[index]
        offsets, factor = mirror_images(building, fixed, anchor)
        length, furniture = np.linalg.norm(offsets, axis=1), furniture_near(building, fixed, anchor)
        reflected = length, factor * WAVELENGTH_M / (4 * np.pi * length)
        channel[rows] = _near(fixed, anchor, route[rows], anchor + offsets, *reflected)
        for sources, own in [(furniture, rows), *((crowds[at], rows[own]) for at, own in split_by(state[rows]))]:
            channel[own] += _near(
                fixed, anchor, route[own], sources, *scattered_paths(building, sources, fixed, anchor)
            )
    return channel


def _anchors(building: Building, route: Floats) -> Floats:
    """The nearest to each position [n, 3] that is in its room."""
    anchors = route.copy()
    for axis, walls in enumerate(building.walls[:2]):
        beyond = np.searchsorted(walls.position, route[:, axis]).clip(1, len(walls.position) - 1)
        room = walls.position[beyond - 1] + WITHIN_WALL_M, walls.position[beyond] - WITHIN_WALL_M
        anchors[:, axis] = np.clip((route[:, axis] // ANCHOR_M + 0.5) * ANCHOR_M, *room)
    return anchors


def _near(
    fixed: Floats, anchor: Floats, route: Floats, sources: Floats, length: Floats, amplitude: Floats
) -> Complexes:
    """[n, 64] at `route` [n, 3], of the strongest paths that reach the anchor from `sources` [paths, 3]."""
    strongest = np.argsort(-np.abs(amplitude), kind="stable")[:MAX_PATHS]
    sources, length, amplitude = sources[strongest], length[strongest], amplitude[strongest]
    places, place = np.unique(route, axis=0, return_inverse=True)
    further = np.linalg.norm(places[:, None] - sources, axis=2) - np.linalg.norm(anchor - sources, axis=1)
    cycles = np.outer(length - np.linalg.norm(anchor - fixed), SUBCARRIERS * SUBCARRIER_SPACING_HZ / LIGHT_M_PER_S)
    at_carrier = amplitude * np.exp(-2j * np.pi * (length + further) / WAVELENGTH_M)
    return (at_carrier @ np.exp(-2j * np.pi * cycles))[place.ravel()]
