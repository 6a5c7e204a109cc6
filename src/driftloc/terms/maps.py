"""The terms that are radio maps: of the multipath, of the multipath without the noise floor, and of RSSI."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from driftloc.arrays import Floats
from driftloc.options import option, section
from driftloc.physics.multipath import MULTIPATH_BLOCKS, NOISE_FLOOR_BLOCKS
from driftloc.schema import stored
from driftloc.stats.radio_map import MapData, RadioMap, RadioMapParams, RssiMapParams, fit_radio_maps, fit_rssi_maps
from driftloc.steps.bursts import Bursts
from driftloc.surveys.area import Area
from driftloc.surveys.survey import Survey
from driftloc.terms.term import Term


@stored("blocks", "radio_map")
@dataclass(frozen=True)
class LinkMap:
    """One link's map of the named blocks, side by side."""

    blocks: tuple[str, ...]
    radio_map: RadioMap


@dataclass(frozen=True)
class MapTerm(Term):
    maps: dict[str, LinkMap]

    def needs(self) -> Collection[str]:
        return {name for own in self.maps.values() for name in own.blocks}

    def log_likelihood(self, link: str, bursts: Bursts) -> Floats | None:
        own = self.maps.get(link)
        if own is None or not bursts.blocks.keys() >= set(own.blocks):
            return None
        values = own.radio_map.log_likelihood(bursts.side_by_side(own.blocks))
        return values if values.any() else None


def fit_maps(
    survey: Survey[Bursts],
    area: Area,
    blocks: Sequence[str],
    fit: Callable[[Mapping[str, MapData]], dict[str, RadioMap]],
) -> dict[str, LinkMap]:
    """A map for each link that has any of `blocks`."""
    names, data = {}, {}
    for link, by_take in survey.links.items():
        takes = survey.by_point(link)
        bursts = [by_take[take] for take in takes]
        if own := tuple(name for name in blocks if name in bursts[0].blocks):
            features = np.hstack([np.concatenate([each.blocks[name] for each in bursts]) for name in own])
            positions = np.repeat(area.apart(list(map(survey.place, takes))), list(map(len, bursts)), axis=0)
            names[link], data[link] = own, MapData(features, positions, area.cells_of(link))
    return {link: LinkMap(names[link], radio_map) for link, radio_map in fit(data).items()}


@section("terms.map")
class MultipathMapParams(RadioMapParams):
    blocks: tuple[str, ...] = option(MULTIPATH_BLOCKS, "The blocks of features that are mapped.", min_length=1)
    fewest_packets: tuple[int, int] = option(
        (15, 5), "Of a link in a take, after the filters, to be mapped with the noise floor and without it."
    )


@stored("maps", "params")
@dataclass(frozen=True)
class MultipathMap(MapTerm):
    name = "map"
    judges_familiarity = True
    stand_in = "quiet_map"

    params: MultipathMapParams

    @classmethod
    def fit(cls, survey: Survey[Bursts], area: Area, params: MultipathMapParams) -> Self:
        mapped = survey.where(lambda bursts: bursts.packets.sum() >= cls.fewest(params))
        return cls(fit_maps(mapped, area, cls.mapped(params), lambda data: fit_radio_maps(data, params)), params)

    def log_likelihood(self, link: str, bursts: Bursts) -> Floats | None:
        return super().log_likelihood(link, bursts) if bursts.packets.sum() >= self.fewest(self.params) else None

    @staticmethod
    def fewest(params: MultipathMapParams) -> int:
        return params.fewest_packets[0]

    @staticmethod
    def mapped(params: MultipathMapParams) -> Sequence[str]:
        return params.blocks


class QuietMap(MultipathMap):
    """For takes too brief to measure the noise floor, for a device that moves, and for sites where it is fickle."""

    name = "quiet_map"
    source = "map"
    stand_in = ""

    @staticmethod
    def fewest(params: MultipathMapParams) -> int:
        return params.fewest_packets[1]

    @staticmethod
    def mapped(params: MultipathMapParams) -> Sequence[str]:
        return [name for name in params.blocks if name not in NOISE_FLOOR_BLOCKS]


@section("terms.rssi")
class RssiParams(RssiMapParams):
    pass


@stored("maps", "params")
@dataclass(frozen=True)
class RssiMap(MapTerm):
    name = "rssi"
    judges_familiarity = True

    params: RssiParams

    @classmethod
    def fit(cls, survey: Survey[Bursts], area: Area, params: RssiParams) -> Self:
        return cls(fit_maps(survey, area, ["rssi"], lambda data: fit_rssi_maps(data, params)), params)
