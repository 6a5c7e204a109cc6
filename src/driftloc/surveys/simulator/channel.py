"""Multipath in a building, by the image method.

Walls and slabs span the whole building, so a specular ray's motion along x, y and z is independent: each axis is
solved alone, and a path is one route per axis. A path of length d with coefficient c adds
c * wavelength / (4 pi d) * exp(-2j pi f d / speed of light). Furniture and people are point scatterers.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from driftloc.arrays import Complexes, Floats
from driftloc.captures.stream import SUBCARRIER_SPACING_HZ

LIGHT_M_PER_S = 299_792_458.0
CARRIER_HZ = 5.24e9  # Channel 48.
WAVELENGTH_M = LIGHT_M_PER_S / CARRIER_HZ
SUBCARRIERS = np.fft.fftfreq(64, 1 / 64).astype(int)  # k of each stored bin.

ROOM_M = 7.0
CEILING_M = 3.0
SLAB_DB = 12.0
MAX_BOUNCES = 3  # Along one axis.
ROUTES_PER_AXIS = 12
MAX_PATHS = 200
FURNITURE_PER_M2 = 0.25
CROSS_SECTION_M2 = 1.0  # About that of a person or a cabinet at 5 GHz.
MOVED_PER_DAY = 0.02  # Chance that a piece of furniture is moved, so half stay put for five weeks.
MOVE_M = 0.5


@dataclass(frozen=True)
class Walls:
    """The parallel planes across one axis: ascending positions in metres, and amplitude coefficients."""

    position: Floats
    reflection: Floats
    transmission: Floats

    def passage(self, start: Floats, end: Floats) -> Floats:
        """The amplitude left after the walls strictly between `start` and `end`, which broadcast."""
        low, high = np.minimum(start, end)[..., None], np.maximum(start, end)[..., None]
        return np.where((low < self.position) & (self.position < high), self.transmission, 1.0).prod(-1)

    def routes(self, start: float, end: float) -> tuple[Floats, Floats]:
        """Unfolded length in metres and coefficient of the strongest ways from `start` to `end` along this axis.

        The length is negative for a way that arrives from beyond `end`.
        """
        near = np.flatnonzero(np.abs(self.position - (start + end) / 2) < abs(end - start) / 2 + 2 * ROOM_M)
        lengths, coefficients = [], []
        for bounces in range(MAX_BOUNCES + 1):
            walls = np.array(list(product(near, repeat=bounces)), dtype=int)
            stops = np.column_stack([np.full(len(walls), start), self.position[walls], np.full(len(walls), end)])
            legs = np.diff(stops)
            turns_back = (legs[:, 1:] * legs[:, :-1] < 0).all(1)
            stops, walls = stops[turns_back], walls[turns_back]
            lengths.append(np.copysign(np.abs(legs[turns_back]).sum(1), legs[turns_back, -1]))
            coefficients.append(self.passage(stops[:, :-1], stops[:, 1:]).prod(1) * self.reflection[walls].prod(1))
        length, coefficient = np.concatenate(lengths), np.concatenate(coefficients)
        strongest = np.argsort(-np.abs(coefficient) / (np.abs(length) + ROOM_M), kind="stable")[:ROUTES_PER_AXIS]
        return length[strongest], coefficient[strongest]


@dataclass(frozen=True)
class Building:
    """walls: across x, y and z (the slabs). furniture: [pieces, 3] metres."""

    walls: tuple[Walls, ...]
    furniture: Floats

    @property
    def size(self) -> Floats:
        return np.array([walls.position[-1] for walls in self.walls])

    def spread(self, start: Floats, end: Floats) -> Floats:
        """Amplitude along straight lines between points [..., 3]: 1 / distance, less the walls crossed."""
        passage = np.prod([w.passage(start[..., i], end[..., i]) for i, w in enumerate(self.walls)], axis=0)
        return passage / np.maximum(np.linalg.norm(end - start, axis=-1), 0.5)  # Far-field laws fail closer in.


def random_building(
    width: float, depth: float, rng: np.random.Generator, floors: int = 1, room_m: float = ROOM_M
) -> Building:
    """Rooms of uneven size: concrete outside, light partitions that cost 3 to 6 dB inside."""

    def walls(length: float) -> Walls:
        position = np.linspace(0, length, max(1, round(length / room_m)) + 1)
        position[1:-1] += rng.uniform(-1, 1, len(position) - 2)
        reflection = -rng.uniform(0.3, 0.5, len(position))
        reflection[[0, -1]] = -rng.uniform(0.5, 0.75, 2)
        return Walls(position, reflection, 10 ** (-rng.uniform(3, 6, len(position)) / 20))

    through = np.pad(np.full(floors - 1, 10 ** (-SLAB_DB / 20)), 1)
    slabs = Walls(CEILING_M * np.arange(floors + 1), np.append(np.full(floors, -0.45), -0.35), through)
    furniture = rng.uniform(0, [width, depth, 2.0], (round(width * depth * FURNITURE_PER_M2) * floors, 3))
    furniture[:, 2] += CEILING_M * (np.arange(len(furniture)) % floors)
    return Building((walls(width), walls(depth), slabs), furniture)


def aged(building: Building, days: int, rng: np.random.Generator) -> Building:
    """The building `days` later: some furniture has moved, and doors and damp have changed each wall's loss."""
    moved = rng.random(len(building.furniture)) > (1 - MOVED_PER_DAY) ** days
    shift = rng.normal(0, [MOVE_M, MOVE_M, 0], building.furniture.shape) * moved[:, None]
    loss_db = 0.7 * np.sqrt(1 - np.exp(-days / 14))
    walls = tuple(
        replace(w, transmission=np.minimum(1, w.transmission * 10 ** (rng.normal(0, loss_db, len(w.position)) / 20)))
        for w in building.walls
    )
    return Building(walls, np.clip(building.furniture + shift, 0, building.size))


def mirror_images(building: Building, transmitter: Floats, receiver: Floats) -> tuple[Floats, Floats]:
    """Where the direct path and each wall reflection seem to come from, less `receiver` [n, 3], and its factor."""
    routes = [walls.routes(transmitter[i], receiver[i]) for i, walls in enumerate(building.walls)]
    (x, along_x), (y, along_y), (z, along_z) = routes
    offsets = -np.stack(np.meshgrid(x, y, z, indexing="ij"), axis=-1).reshape(-1, 3)
    return offsets, (along_x[:, None, None] * along_y[:, None] * along_z).ravel()


def specular_paths(building: Building, transmitter: Floats, receiver: Floats) -> tuple[Floats, Floats]:
    """Length in metres and signed amplitude of the direct path and the wall reflections between two points [3]."""
    offsets, coefficient = mirror_images(building, transmitter, receiver)
    length = np.linalg.norm(offsets, axis=1)
    return length, coefficient * WAVELENGTH_M / (4 * np.pi * length)


def scattered_paths(
    building: Building, scatterers: Floats, transmitter: Floats, receiver: Floats
) -> tuple[Floats, Floats]:
    """Length in metres and amplitude of one bounce off each of `scatterers` [n, 3], by the bistatic radar equation."""
    length = np.linalg.norm(scatterers - transmitter, axis=1) + np.linalg.norm(scatterers - receiver, axis=1)
    spread = building.spread(transmitter, scatterers) * building.spread(scatterers, receiver)
    return length, spread * WAVELENGTH_M * np.sqrt(CROSS_SECTION_M2 / (4 * np.pi) ** 3)


def frequency_response(length: Floats, amplitude: Floats, first_arrival_m: float = 0.0) -> Complexes:
    """The sum [64] of the strongest paths, with delays counted from `first_arrival_m`, as a receiver's timing does."""
    strongest = np.argsort(-np.abs(amplitude), kind="stable")[:MAX_PATHS]
    length, amplitude = length[strongest], amplitude[strongest]
    cycles = np.outer(SUBCARRIERS * SUBCARRIER_SPACING_HZ / LIGHT_M_PER_S, length - first_arrival_m)
    return np.exp(-2j * np.pi * (cycles + length / WAVELENGTH_M)).dot(amplitude)


def furniture_near(building: Building, transmitter: Floats, receiver: Floats) -> Floats:
    """The pieces [n, 3] whose echoes matter between two points [3]."""
    reach = np.linalg.norm(receiver - transmitter) / 2 + 2 * ROOM_M
    return building.furniture[np.linalg.norm(building.furniture - (transmitter + receiver) / 2, axis=1) < reach]


def crowds_about(building: Building, centres: Floats, states: int, rng: np.random.Generator) -> Floats:
    """Metres [states, 3 people, 3], about one point [3] or one for each state [states, 1, 3]."""
    return np.clip(centres + rng.normal(0, [3.0, 3.0, 0.1], (states, 3, 3)), 0, building.size)


def channel_states(
    building: Building, transmitter: Floats, receiver: Floats, states: int, rng: np.random.Generator
) -> Complexes:
    """Voltage gain [states, 64] between two points [3]. From one state to the next, three people nearby move."""
    direct = float(np.linalg.norm(receiver - transmitter))
    still = frequency_response(*specular_paths(building, transmitter, receiver), direct)
    still += frequency_response(
        *scattered_paths(building, furniture_near(building, transmitter, receiver), transmitter, receiver), direct
    )
    crowds = crowds_about(building, receiver, states, rng)
    people = [frequency_response(*scattered_paths(building, crowd, transmitter, receiver), direct) for crowd in crowds]
    return still + np.array(people)
