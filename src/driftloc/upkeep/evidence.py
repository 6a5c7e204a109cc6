"""What a session's visits say of each link with CSI, for any offset of its RSSI and of its noise floor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.model.fusion import gather_spots
from driftloc.model.model import Model
from driftloc.model.state import Health, State
from driftloc.physics.multipath import shows_motion, with_noise
from driftloc.physics.spectra import evenly_sampled
from driftloc.stats.kriging import distances
from driftloc.steps.bursts import Blocks, Bursts, Heard, with_csi
from driftloc.terms.maps import LinkMap, MapTerm

FEWEST_CELLS, MOST_CELLS = 100, 900
MOVED_GRID, MOVED_SHIFTS_DB, NEAR_FIELD_M = 5, (-3.0, 0.0, 3.0), 2.0
LIKELY_SHARE = 0.5  # Of visits that are to a spot, from which a fingerprint says where each was.
ELSEWHERE = 0.5  # A field that correlates with the map by less than this is of another place.
REGION_REACHES, REGION_CENTRES = (0.75, 1.5, 3.0), 24


@dataclass(frozen=True)
class Visit:
    """A take, and the cell of a retaken point."""

    heard: Heard
    cell: int | None = None


class LinkMaps:
    """One link's maps, at those `columns` of a session's cells that it has, which lie at `places` [c, 3].

    Links whose maps have one `shape` can be read by each other's.
    """

    def __init__(self, model: Model, state: State, link: str, cells: Ints) -> None:
        self.link, support = link, model.area.support[link]
        self.columns = np.flatnonzero(np.isin(cells, support))
        self.places, self._reach = model.area.cells_apart[cells[self.columns]], model.area.reach
        own, self._maps = np.searchsorted(support, cells[self.columns]), dict[str, LinkMap]()
        for name, term in model.weighted_terms(state).items():
            if isinstance(term, MapTerm) and (found := term.maps.get(link)) and found.radio_map.mean.size:
                whole = found.radio_map
                part = replace(whole, mean=whole.mean[own], variance=whole.variance[own])
                self._maps[name] = replace(found, radio_map=part)

        self.centre = self.places.mean(axis=0)
        self.shape = model.layouts[link], {name: each.radio_map.projection.shape for name, each in self._maps.items()}

    def nats(self, term: str, variants: Sequence[Blocks]) -> Floats:
        """[variants, n, c] of blocks that are each [n, width]. It is 0 if the link has no such map."""
        if (own := self._maps.get(term)) is None:
            return np.zeros((len(variants), len(variants[0]["rssi"]), len(self.places)))
        stacked = {name: np.vstack([blocks[name] for blocks in variants]) for name in {*own.blocks, "variation"}}
        return own.log_likelihood(stacked).reshape(len(variants), -1, len(self.places))

    def if_moved(self, rssi: Floats) -> Floats:
        """Nats [hypotheses, n, c] of dBm [n, antennas], if the fixed radio stood elsewhere and fell off as before."""
        if (own := self._maps.get("rssi")) is None or not own.has_say:
            return np.zeros((0, len(rssi), len(self.places)))
        flat, before = self.places[:, :2], own.radio_map.mean.mean(axis=1)
        grid = np.array(list(np.ndindex(MOVED_GRID, MOVED_GRID))) / (MOVED_GRID - 1) * np.ptp(flat, axis=0) + flat.min(
            axis=0
        )
        fields = -np.log(distances(grid, flat) + NEAR_FIELD_M)
        fields = (fields - fields.mean(axis=1, keepdims=True)) / (fields.std(axis=1, keepdims=True) + 1e-9)
        elsewhere = fields[fields @ (before - before.mean()) < ELSEWHERE * len(before) * before.std()]
        level, readings = own.radio_map.mean.mean(axis=0), np.vstack([rssi - shift for shift in MOVED_SHIFTS_DB])
        maps = (replace(own.radio_map, mean=level + before.std() * field[:, None]) for field in elsewhere)
        return np.reshape([each.log_likelihood(readings) for each in maps], (-1, len(rssi), len(self.places)))

    @cached_property
    def regions(self) -> tuple[Floats, Floats]:
        """Where traffic may keep to: distributions [c, R], the first being everywhere, and their log prior [R]."""
        gaps = distances(self.places, evenly_sampled(self.places, REGION_CENTRES))
        inside = np.hstack([np.ones((len(gaps), 1)), *(gaps <= own * self._reach for own in REGION_REACHES)])
        prior = np.append(0.5, np.full(inside.shape[1] - 1, 0.5 / (inside.shape[1] - 1)))
        return inside / inside.sum(axis=0), np.log(prior)


class LinkEvidence:
    """Of the n visits that hear one link, which are `rows` of the session's, with the mean of their `blocks`.

    rssi: nats [offsets, n, c]. multipath: the same for each noise floor, or without it where a visit is not `still`.
    junk: whether a visit's CSI is like nothing in the survey [n].
    """

    def __init__(self, model: Model, maps: LinkMaps, link: str, visits: Sequence[Visit]) -> None:
        self._model, self.maps, largest = model, maps, model.params.alarm.largest_offset_db
        self.rows = np.array([row for row, visit in enumerate(visits) if link in visit.heard])
        takes = [visits[row].heard[link] for row in self.rows]
        self._takes, self._adopted = takes, dict[str, Blocks]()
        self.blocks = blocks = _means(takes)
        self.offsets = np.arange(-largest, largest + 1.0)
        self.rssi = maps.nats("rssi", [blocks | {"rssi": blocks["rssi"] - offset} for offset in self.offsets])
        loud = maps.nats("map", [with_noise(blocks, -offset) for offset in self.offsets])
        quiet, limits, fusion = maps.nats("quiet_map", [blocks]), model.misfit_limits, model.params.fusion
        enough = np.array([bursts.packets.sum() for bursts in takes]) >= fusion.fewest_packets
        self.still = (-loud.max(axis=(0, 2)) <= limits.get("map", np.inf)) & enough
        self.multipath = np.where(self.still[:, None], loud, quiet)
        moving = np.array([shows_motion(bursts.blocks["variation"], fusion.motion_db) for bursts in takes])
        allowed = limits.get("quiet_map", np.inf) + moving * fusion.motion_margin
        self.junk = ~self.still & (-quiet[0].max(axis=1) > allowed) & enough

    def index(self, decibels: float) -> int:
        return int(np.abs(self.offsets - decibels).argmin())

    def misfits(self, offset: int, noise: int) -> Floats:
        """Nats [n] by which each visit is further from its best cell than makes a take unfamiliar."""
        limits = self._model.misfit_limits
        rssi = -self.rssi[offset].max(axis=1) - limits.get("rssi", np.inf)
        multipath = np.where(self.still, -self.multipath[noise].max(axis=1) - limits.get("map", np.inf), -np.inf)
        return np.maximum(np.maximum(rssi, multipath), 0)

    def read_by(self, maps: LinkMaps, health: Health, exactly: bool) -> tuple[Floats, Floats]:
        """The nats [n, c] of the RSSI and of the multipath, if they were those of the link that has these.

        Features are corrected for each link's own radio. To be read `exactly`, they are made again, which is slow.
        """
        if exactly and maps.link not in self._adopted:
            self._adopted[maps.link] = _means(list(map(self._model.links[maps.link].adopting, self._takes)))
        blocks = self._adopted[maps.link] if exactly else self.blocks
        blocks = with_noise(blocks, -health.noise_db) | {"rssi": blocks["rssi"] - health.offset_db}
        rssi, loud, quiet = (maps.nats(term, [blocks])[0] for term in ("rssi", "map", "quiet_map"))
        return rssi, np.where(self.still[:, None], loud, quiet)


def session_cells(model: Model, state: State, visits: Sequence[Visit]) -> tuple[Ints, Floats]:
    """A sample of each link's cells, and each visit's log prior [visits, cells] from its label or its fingerprint."""
    area, share = model.area, max(FEWEST_CELLS, MOST_CELLS // len(model.csi_links))
    corrected = (
        {link: state.health_of(link).applied(own) for link, own in with_csi(each.heard).items()} for each in visits
    )
    on_spots = [gather_spots(heard, model.spots(state)) for heard in corrected]
    known = [np.array([visit.cell], int) for visit in visits if visit.cell is not None]
    known += [own.points for own in on_spots if own.share > LIKELY_SHARE]
    cells = np.unique(
        np.concatenate([*known, *(evenly_sampled(area.support[link], share) for link in model.csi_links)])
    )
    prior = np.zeros((len(visits), len(cells)))
    for row, (visit, spots) in enumerate(zip(visits, on_spots, strict=True)):
        if visit.cell is not None:
            prior[row, cells != visit.cell] = -100.0
        elif spots.share > LIKELY_SHARE:
            odds = np.log(spots.share / (1 - spots.share) * len(cells) / len(spots.points)) + spots.odds[0]
            prior[row, np.searchsorted(cells, spots.points)] = np.logaddexp(0, odds)
    return cells, prior


def _means(takes: Sequence[Bursts]) -> Blocks:
    return {name: np.array([_mean(own.blocks[name]) for own in takes]) for name in takes[0].blocks}


def _mean(block: Floats) -> Floats:
    known = np.isfinite(block)
    return np.where(known.any(axis=0), np.where(known, block, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1), np.nan)
