"""The radio map of access points that give RSSI alone: where each is heard, how often, and how loudly.

It is kept at nodes, which are an even sample of the cells. Each access point has only those where it may be heard.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.captures.packets import split_by
from driftloc.options import option
from driftloc.schema import stored
from driftloc.stats.kriging import distances, matern, near_groups, nearest

AROUND, USUAL_REACH_M = 4, 6.0
SMOOTHING_WIDTHS = 3.5
LAG_M, LAGS = 0.01, 30_000  # Of the table of covariances.
NODES_PER_REACH = 4.5, 2.5  # With fewer, answers would snap to the reference points, which flatters validation.
CHANCES, HEARD, TOTAL = range(3)
"""The columns of a tally: scans at a node, those that heard the access point, and the sum of their dBm."""
MEAN, VARIANCE, SHARE = range(3)
"""The columns of a field: a reading's dBm and dB², and the share of scans that hear it."""


@dataclass(frozen=True)
class ScanMapParams:
    node_spacing: float = option(1.3, "Metres between the nodes at which the map is kept, in a usual survey.", gt=0)
    node_budget: int = option(4000, "The most nodes. A larger site has them further apart.", ge=1000)
    scales: tuple[tuple[float, float], ...] = option(
        ((30.0, 6.0), (10.0, 7.0), (2.5, 3.0)), "The parts of a level's variation, each as metres and dB.", min_length=1
    )
    fading_db: float = option(2.0, "What a node's readings share with no neighbour.", gt=0)
    scatter_db: float = option(4.0, "Of one reading about the map.", gt=0)
    degrees: float = option(4.0, "Of freedom of the Student t. Few make the map tolerant of outliers.", gt=0)
    common_db: float = option(4.0, "How far all readings of a scan move together, by device, hand and body.", gt=0)
    silence: float = option(0.1, "What a scan that misses an access point is worth, as a reading at the floor.", ge=0)
    smoothing: tuple[tuple[float, float], ...] = option(
        ((5.0, 1.0), (1.2, 3.0)),
        "Being heard is averaged over these metres in turn, each time with the last average worth this many scans.",
        min_length=1,
    )
    surprise: float = option(0.02, "The least chance of hearing an access point, or of missing it.", gt=0, lt=0.25)
    most_nodes: int = option(200, "Of a floor, that one access point's levels are kriged from.", ge=3)
    most_candidates: int = option(600, "Nodes, chosen by what is heard, at which a scan's levels are compared.", ge=1)
    fewest_candidates: int = option(48, "The fewest of those.", ge=1)
    candidate_nats: float = option(40.0, "Beyond them, a node this far behind by what is heard is no candidate.", gt=0)


@stored("places", "of_cell", "around", "weights", "stretch")
@dataclass(frozen=True)
class Nodes:
    """places: metres [N, 3], as `Area.apart` gives them. of_cell: the nearest to each cell [C].

    around, weights [C, k]: the nodes that each cell is interpolated from.
    stretch: 1, or more where the survey is so sparse that averages must reach further.
    """

    places: Floats
    of_cell: Ints
    around: Ints
    weights: Floats
    stretch: float

    @classmethod
    def among(cls, cells: Floats, reach: float, spacing: float, most: int) -> Nodes:
        """Those of cells [C, 3] that are `spacing` metres apart, as far as the area's `reach` allows. The first win."""
        spacing = float(np.clip(spacing, *np.divide(reach, NODES_PER_REACH)))
        while len(places := cells[np.unique(near_groups(cells, spacing))]) > most:
            spacing *= 1.2
        gaps, around = nearest(places, cells, AROUND)
        weights = (gaps + 0.05) ** -2.0
        return cls(
            places, around[:, 0], around, weights / weights.sum(axis=1)[:, None], max(1.0, reach / USUAL_REACH_M)
        )

    def __len__(self) -> int:
        return len(self.places)

    def at_cells(self, values: Floats) -> Floats:
        """[n, C] from [n, N]."""
        return sum(values.take(around, axis=1) * weights for around, weights in self._by_rank)

    @cached_property
    def _by_rank(self) -> list[tuple[Ints, Floats]]:
        return list(zip(self.around.T.copy(), self.weights.T.copy(), strict=True))

    def smoothing(self, metres: float) -> tuple[Ints, Floats]:
        """Each node's neighbours [N, k], and their Gaussian weights over that many stretched metres."""
        if metres not in self._smoothing:
            places, width = self.places, metres * self.stretch
            pairs = []
            for rows in (
                own for _, floor in split_by(places[:, 2]) for own in np.array_split(floor, 1 + len(floor) // 256)
            ):
                floor = np.flatnonzero(places[:, 2] == places[rows[0], 2])
                gaps = distances(places[rows, :2], places[floor, :2]) / width
                row, column = np.nonzero(gaps < SMOOTHING_WIDTHS)
                pairs.append(
                    (rows[row], np.arange(len(row)) - np.searchsorted(row, row), floor[column], gaps[row, column])
                )
            row, rank, column, gaps = map(np.concatenate, zip(*pairs, strict=True))
            around, weights = (
                np.zeros((len(self), rank.max() + 1), np.intp),
                np.zeros((len(self), rank.max() + 1), np.float32),
            )
            around[row, rank], weights[row, rank] = column, np.exp(-0.5 * gaps**2)
            self._smoothing[metres] = around, weights
        return self._smoothing[metres]

    @cached_property
    def _smoothing(self) -> dict[float, tuple[Ints, Floats]]:
        return {}

    def within(self, nodes: Ints, metres: float) -> Ints:
        """Those near the box that holds `nodes`, on any floor."""
        flat = self.places[:, :2]
        beyond = np.maximum(np.maximum(flat[nodes].min(axis=0) - flat, flat - flat[nodes].max(axis=0)), 0)
        return np.flatnonzero(np.hypot(*beyond.T) <= metres)


@stored("nodes", "table", "box", "status", "offset_db", "missed", "presence")
@dataclass(frozen=True)
class AccessPoint:
    """nodes: ascending, where it may be heard. table [nodes, 9]: a labelled tally, a tally of traffic, and a field.

    box: the name that it shares with the other BSSIDs of one radio, or "".
    status: ok as surveyed, or new or changed, and then mapped since. offset_db: how much louder it has become.
    missed: how many visits should have heard it since it last was. presence: how much missing it counts, 0 if gone.
    """

    nodes: Ints
    table: Floats
    box: str = ""
    status: str = "ok"
    offset_db: float = 0.0
    missed: float = 0.0
    presence: float = 1.0

    @classmethod
    def unmapped(cls, status: str = "ok") -> AccessPoint:
        return cls(np.zeros(0, np.int32), np.zeros((0, 9), np.float32), status=status)

    @property
    def labelled(self) -> Floats:
        return self.table[:, :3]

    @property
    def traffic(self) -> Floats:
        return self.table[:, 3:6]

    @property
    def field(self) -> Floats:
        return self.table[:, 6:]


@dataclass(frozen=True)
class Match:
    """How well each node [N] explains one scan, in nats, and the dB that all its readings are then off by.

    misfit: how badly the best node explains what was heard, in nats for each two readings.
    """

    log_likelihood: Floats
    offset_db: Floats
    misfit: float


@dataclass(frozen=True)
class _Packed:
    """The mapped access points end to end. numbers: by name, each one's place in say, starts and sizes.

    nodes, gains, fields: a row for each node of each. Hearing it gains those nats on `silence` [N], of hearing nothing.
    """

    numbers: dict[str, int]
    say: Floats
    starts: Ints
    sizes: Ints
    nodes: Ints
    gains: Floats
    fields: Floats
    silence: Floats


@stored("nodes", "aps", "floor_dbm", "chances", "device_db")
@dataclass(frozen=True)
class ScanMap:
    """floor_dbm: below the weakest readings. chances: labelled and unlabelled scans at each node [N, 2].

    device_db: how much louder everything reads than in the survey.
    """

    nodes: Nodes
    aps: dict[str, AccessPoint]
    floor_dbm: float
    chances: Floats
    device_db: float = 0.0

    def match(self, names: Sequence[str], rssi: Floats, params: ScanMapParams) -> Match | None:
        """Of one scan, in dBm and NaN where not heard. None if it hears no access point that is mapped."""
        packed = self._packed.get(params.surprise) or self._pack(params.surprise)
        aps = np.array([packed.numbers.get(name, -1) for name in names], int)
        columns = np.flatnonzero((aps >= 0) & np.isfinite(rssi))
        if not len(columns):
            return None
        say, starts, sizes = (own[aps[columns]] for own in (packed.say, packed.starts, packed.sizes))
        spans, ends = list(map(slice, starts.tolist(), (starts + sizes).tolist(), strict=True)), sizes.cumsum()
        nodes, gains = (np.concatenate([own[span] for span in spans]) for own in (packed.nodes, packed.gains))
        nats = packed.silence + np.bincount(nodes, gains, len(self.nodes))

        count = max(params.fewest_candidates, np.count_nonzero(nats > nats.max() - params.candidate_nats))
        count = min(count, params.most_candidates, len(nats))
        candidates = np.argpartition(-nats, count - 1)[:count]
        slot = np.full(len(nats), count)  # The last stands for all other nodes.
        slot[candidates] = np.arange(count)
        used = np.flatnonzero((slot < count).take(nodes))
        row = np.repeat(np.arange(len(say)), np.diff(used.searchsorted(ends), prepend=0))
        at, field = (
            row * (count + 1) + slot[nodes[used]],
            packed.fields.take(used + (starts + sizes - ends)[row], axis=0),
        )
        mean, variance, share = np.empty((3, len(say), count + 1), np.float32)
        mean[:], variance[:], share[:] = self.floor_dbm, params.scatter_db**2, params.surprise
        mean.ravel()[at], variance.ravel()[at], share.ravel()[at] = field.T
        readings = (rssi[columns, None] - self.device_db).astype(np.float32)
        levels, offset = _levels(readings - mean, variance, say, params)
        levels[-1] = levels[:-1].min()
        best = np.argmax(levels[:-1] + nats[candidates])
        misfit = -2 * (levels[best] + say @ np.log(share[:, best])) / say.sum()
        return Match(nats + levels[slot], offset[slot] + self.device_db, float(misfit))

    def field_of(self, ap: AccessPoint, params: ScanMapParams) -> Floats:
        """At every node [N, 3]."""
        field = np.tile(np.array([self.floor_dbm, params.scatter_db**2, params.surprise]), (len(self.nodes), 1))
        field[ap.nodes] = ap.field
        return field

    @cached_property
    def _packed(self) -> dict[float, _Packed]:
        return {}

    def _pack(self, surprise: float) -> _Packed:
        """The BSSIDs of one box err together, and so share a say."""
        aps = {name: ap for name, ap in self.aps.items() if len(ap.nodes)}
        boxes = Counter(ap.box or name for name, ap in aps.items() if ap.presence)
        say = np.array([max(1, boxes[ap.box or name]) ** -0.5 for name, ap in aps.items()], np.float32)
        every, sizes = [AccessPoint.unmapped(), *aps.values()], np.array([len(ap.nodes) for ap in aps.values()], int)
        nodes, fields = np.concatenate([ap.nodes for ap in every], dtype=np.intp), np.vstack([ap.field for ap in every])
        missed = np.repeat(say * [ap.presence for ap in aps.values()], sizes) * np.log1p(-fields[:, SHARE])
        gains = np.repeat(say, sizes) * np.log(fields[:, SHARE] / surprise) - missed
        numbers, silence = dict(zip(aps, range(len(aps)), strict=True)), np.bincount(nodes, missed, len(self.nodes))
        packed = _Packed(numbers, say, sizes.cumsum() - sizes, sizes, nodes, gains, fields, silence)
        return self._packed.setdefault(surprise, packed)


def _levels(residual: Floats, variance: Floats, say: Floats, params: ScanMapParams) -> tuple[Floats, Floats]:
    """Nats and the common offset in dB, each [c], of residuals [readings, c] in dB."""
    degrees, precision = params.degrees, 1 / variance
    for _ in range(2):  # Reweighted least squares, so that one wild reading cannot move the offset.
        offset = say @ (precision * residual) / (say @ precision + params.common_db**-2)
        precision = (degrees + 1) / (degrees * variance + (residual - offset) ** 2)
    student = (degrees + 1) * np.log(precision * variance * (degrees / (degrees + 1)))
    return (say @ (student - np.log(variance / params.scatter_db**2)) - (offset / params.common_db) ** 2) / 2, offset


def mapped(ap: AccessPoint, nodes: Nodes, floor_dbm: float, params: ScanMapParams) -> AccessPoint:
    """With the field that its tallies give, and without the nodes where it is surely not heard."""
    tally, table = (ap.labelled + ap.traffic).astype(float), ap.table.copy()
    missed = params.silence * np.maximum(tally[:, CHANCES] - tally[:, HEARD], 0)
    weight = tally[:, HEARD] + missed + 1e-9
    level = (tally[:, TOTAL] + missed * floor_dbm) / weight
    # Where nothing is known, it is like its own average, so that unvisited places neither attract nor repel.
    usual_share = min(0.5, tally[:, HEARD].sum() / tally[:, CHANCES].sum())
    usual_level = tally[:, TOTAL].sum() / tally[:, HEARD].sum()
    share = _share(tally, ap.nodes, nodes, usual_share, params)
    near = (share > 2 * params.surprise) | (tally[:, HEARD] > params.surprise)
    table, level, weight, places = table[near], level[near], weight[near], nodes.places[ap.nodes[near]]
    table[:, 6 + SHARE] = share[near]
    for _, rows in split_by(places[:, 2]):
        flat = (places[rows, :2] - places[rows[0], :2]).astype(np.float32)
        # Kriging's variance is largest where points are held out, so in validation it would point to the truth.
        mean, doubt = _kriged(level[rows], weight[rows], flat, usual_level, ap.status != "ok", params)
        table[rows, 6 + MEAN], table[rows, 6 + VARIANCE] = mean, params.scatter_db**2 + doubt
    return replace(ap, nodes=ap.nodes[near].astype(np.int32), table=table)


def _share(tally: Floats, own: Ints, nodes: Nodes, usual: float, params: ScanMapParams) -> Floats:
    """Of the scans at its `own` nodes [n] that hear it [n]."""
    both, share = np.zeros(len(nodes), np.complex64), np.full(len(own), usual)
    both[own] = tally[:, CHANCES] + 1j * tally[:, HEARD]  # So that one pass smooths the two.
    for metres, prior in params.smoothing:
        around, weights = nodes.smoothing(metres)
        chances, heard = (weights[own, None] @ both[around[own]].view(np.float32).reshape(len(own), -1, 2))[:, 0].T
        share = (heard + prior * share) / (chances + prior)
    return params.surprise + (1 - 2 * params.surprise) * np.minimum(share, 1)


def _kriged(
    level: Floats, weight: Floats, places: Floats, usual: float, with_doubt: bool, params: ScanMapParams
) -> tuple[Floats, Floats]:
    """The mean in dBm and its variance or 0, each [n], from the `level` [n] of `weight` [n] readings at [n, 2]."""
    used = np.argsort(-weight, kind="stable")[: min(params.most_nodes, int(np.sum(weight > 1e-3)))]
    level, weight, table = level[used], weight[used], _covariances(params.scales)
    covariance = table.take((distances(places, places[used]) / np.float32(LAG_M) + 0.5).astype(np.intp), mode="clip")
    trust = np.minimum(weight, 1)
    centre = (trust @ level + usual) / (trust.sum() + 1)
    among = covariance[used] + np.diag(params.fading_db**2 + params.scatter_db**2 / weight)
    doubt = table[0] - (np.linalg.solve(among, covariance.T).T * covariance).sum(axis=1) if with_doubt else 0
    return centre + covariance @ np.linalg.solve(among, level - centre), np.maximum(doubt, np.zeros(len(places)))


@cache
def _covariances(scales: tuple[tuple[float, float], ...]) -> Floats:
    """dB² at each lag."""
    return np.sum([spread**2 * matern(LAG_M * np.arange(LAGS) / metres) for metres, spread in scales], axis=0)
