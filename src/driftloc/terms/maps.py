"""The terms that are radio maps: of the multipath, of the multipath without the noise floor, and of RSSI."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import SCANS, STRANGERS
from driftloc.options import option, section
from driftloc.physics.multipath import MULTIPATH_BLOCKS, NOISE_FLOOR_BLOCKS, motion
from driftloc.schema import stored
from driftloc.stats.following import FollowingParams, Sightings, followed
from driftloc.stats.radio_map import MapData, RadioMap, RadioMapParams, RssiMapParams, fit_radio_maps, fit_rssi_maps
from driftloc.steps.bursts import Blocks, Bursts, scan_set
from driftloc.surveys.area import Area
from driftloc.surveys.survey import Survey
from driftloc.terms.term import Session, Sighting, Term

UNKNOWN_SCATTER_DB, UNKNOWN_FIELD_DB = 4.0, 8.0
FADING_DB = 3.0  # Of RSSI over a band of 20 MHz, indoors.
WALKING_DB, CALMER_DB = 26.0, 8.0


@stored("blocks", "radio_map", "surveyed", "seen", "rest_below_db")
@dataclass(frozen=True)
class LinkMap:
    """One link's map of the named blocks, side by side. If it has learnt: the `surveyed` one, and what was `seen`.

    rest_below_db: of a map that was surveyed on the move, the `motion` under which a burst is unlike those.
    """

    blocks: tuple[str, ...]
    radio_map: RadioMap
    surveyed: RadioMap | None = None
    seen: Sightings | None = None
    rest_below_db: float | None = None

    def log_likelihood(self, blocks: Blocks) -> Floats:
        """Nats [bursts, cells]. A walk averages fading and noise otherwise than a pause does.

        So RSSI at rest scatters more than its survey showed, and other features at rest say nothing.
        """
        features = np.hstack([blocks[name] for name in self.blocks])
        nats = self.radio_map.log_likelihood(features)
        if self.rest_below_db is not None and (resting := _motion(blocks) < self.rest_below_db).any():
            faded = replace(self.radio_map, variance=self.radio_map.variance + FADING_DB**2)
            nats[resting] = faded.log_likelihood(features[resting]) if self.blocks == ("rssi",) else 0
        return nats

    @property
    def has_moved(self) -> bool:
        return self.surveyed is not None and not np.array_equal(self.radio_map.mean, self.surveyed.mean)

    @property
    def has_say(self) -> bool:
        """Whether it tells any places apart."""
        return bool(np.ptp(self.radio_map.mean))

    def following(
        self, features: Floats, seen_at: Sequence[Sighting], cells: Floats, changed: bool, params: FollowingParams
    ) -> LinkMap:
        """After features [n, width] were seen at n places among its cells [c, 3]."""
        surveyed, known = self.surveyed or self.radio_map, np.isfinite(features).all(axis=1)
        if not known.any() or not surveyed.mean.size:
            return self
        posteriors, labelled = np.array([own.posterior for own in seen_at]), np.array([own.labelled for own in seen_at])
        new = Sightings.of(surveyed, cells, features[known], posteriors[known], labelled[known])
        seen = Sightings.latest([self.seen, new] if self.seen else [new], params.most_sightings)
        spread = np.where(np.ptp(surveyed.mean, axis=0), surveyed.mean.var(axis=0), UNKNOWN_FIELD_DB**2)
        learnt = followed(surveyed, seen, cells, spread if changed else None, params) or surveyed
        return replace(self, radio_map=learnt, surveyed=surveyed, seen=seen)


def _motion(blocks: Blocks) -> Floats:
    return blocks["motion"][:, 0] if "motion" in blocks else motion(blocks["variation"])


@dataclass(frozen=True)
class MapTerm(Term):
    maps: dict[str, LinkMap]

    def needs(self) -> Collection[str]:
        return {name for own in self.maps.values() for name in own.blocks}

    def log_likelihood(self, link: str, bursts: Bursts) -> Floats | None:
        own = self.maps.get(link)
        if own is None or not bursts.blocks.keys() >= set(own.blocks):
            return None
        values = own.log_likelihood(bursts.blocks)
        return values if values.any() else None

    def followed(self, session: Session, params: FollowingParams, at_rest: bool) -> dict[str, LinkMap]:
        """The maps after the session's sightings, or after only those of a device `at_rest`."""
        maps = dict(self.maps)
        for link, own in self.maps.items():
            if link in session.newly_changed:
                maps[link] = own = replace(own, seen=None)
            if link in session.recovered:
                maps[link] = own = replace(own, radio_map=own.surveyed or own.radio_map, surveyed=None, seen=None)
            if seen := [each for each in session.sightings.get(link, ()) if each.still or not at_rest]:
                features = np.array([each.bursts.side_by_side(own.blocks).mean(axis=0) for each in seen])
                maps[link] = own.following(features, seen, session.area.cells_of(link), link in session.changed, params)
        return maps


def fit_maps(
    survey: Survey[Bursts],
    area: Area,
    blocks: Sequence[str],
    fit: Callable[[Mapping[str, MapData]], dict[str, RadioMap]],
) -> dict[str, LinkMap]:
    """A map for each link that has any of `blocks`."""
    names, data, rest_below = {}, {}, {}
    for link, by_take in survey.links.items():
        takes = survey.by_point(link)
        bursts = [by_take[take] for take in takes]
        if own := tuple(name for name in blocks if name in bursts[0].blocks):
            features = np.hstack([np.concatenate([each.blocks[name] for each in bursts]) for name in own])
            each = np.repeat(np.arange(len(takes)), list(map(len, bursts)))
            positions = area.apart(list(map(survey.place, takes)))[each]
            trust = np.array([survey.labels[take].trust for take in takes])[each]
            names[link], data[link] = own, MapData(features, positions, area.cells_of(link), trust)
            if not area.placed or 2 * sum(survey.labels[take].moving for take in takes) > len(takes):
                usual = float(np.median(motion(np.concatenate([each.blocks["variation"] for each in bursts]))))
                rest_below[link] = usual - CALMER_DB if usual > WALKING_DB else None
    return {link: LinkMap(names[link], own, rest_below_db=rest_below.get(link)) for link, own in fit(data).items()}


@section("terms.map")
class MultipathMapParams(FollowingParams, RadioMapParams):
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
        if not set(cls.mapped(params)).isdisjoint(NOISE_FLOOR_BLOCKS):  # Motion hides it.
            still = mapped.at_rest()
            mapped = still.select(
                links=[link for link, own in still.links.items() if 2 * len(own) > len(mapped.links[link])]
            )
        return cls(fit_maps(mapped, area, cls.mapped(params), lambda data: fit_radio_maps(data, params)), params)

    def log_likelihood(self, link: str, bursts: Bursts) -> Floats | None:
        return super().log_likelihood(link, bursts) if bursts.packets.sum() >= self.fewest(self.params) else None

    def update(self, session: Session) -> Self:
        return replace(self, maps=self.followed(session, self.params, at_rest=True)) if session.moves_maps else self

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
class RssiParams(FollowingParams, RssiMapParams):
    fewest_visits: int = option(6, "Of one session, that must hear a new transmitter of CSI for it to be mapped.", ge=1)
    most_adopted: int = option(32, "New transmitters of CSI that are mapped, by their RSSI alone.", ge=0)


@stored("maps", "params", "adopted")
@dataclass(frozen=True)
class RssiMap(MapTerm):
    """adopted: by address, the maps over all cells of transmitters that came after the survey, the latest last."""

    name = "rssi"
    usual_weight = 0.8
    judges_familiarity = True

    params: RssiParams
    adopted: dict[str, LinkMap] = field(default_factory=dict)

    @staticmethod
    def reads(link: str) -> bool:
        return link != SCANS

    @classmethod
    def fit(cls, survey: Survey[Bursts], area: Area, params: RssiParams) -> Self:
        return cls(fit_maps(survey, area, ["rssi"], lambda data: fit_rssi_maps(data, params)), params)

    def log_likelihood(self, link: str, bursts: Bursts) -> Floats | None:
        if link != STRANGERS:
            return super().log_likelihood(link, bursts)
        said = [
            own.radio_map.log_likelihood(rssi[:, None])
            for name, rssi in zip(bursts.aps, bursts.blocks["scan"].T, strict=True)
            if (own := self.adopted.get(name)) and own.has_say
        ]
        return np.sum(said, axis=0) if said else None

    def update(self, session: Session) -> Self:
        if not session.moves_maps:
            return self
        return replace(self, maps=self.followed(session, self.params, at_rest=False), adopted=self._adopting(session))

    def _adopting(self, session: Session) -> dict[str, LinkMap]:
        """A transmitter whose RSSI does not depend on the place, such as a phone, never gets a say."""
        seen, cells, adopted = session.sightings.get(STRANGERS, ()), session.area.cells_apart, dict(self.adopted)
        scans = scan_set(each.bursts for each in seen)
        for name, (rows, rssi) in scans.readings.items():
            if name in adopted or len(rows) >= self.params.fewest_visits:
                scatter = np.full((len(cells), 1), UNKNOWN_SCATTER_DB**2)
                flat = LinkMap(
                    ("scan",), RadioMap(rssi.mean()[None], np.eye(1), 0 * scatter, scatter, self.params.degrees)
                )
                seen_at = [seen[row] for row in rows]
                adopted[name] = adopted.pop(name, flat).following(rssi[:, None], seen_at, cells, True, self.params)
        return dict(list(adopted.items())[max(0, len(adopted) - self.params.most_adopted) :])
