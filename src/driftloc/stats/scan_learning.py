"""Keeps a map of scans right, from labelled scans and from unlabelled ones that the map itself has located.

Nothing assumes that traffic covers the site. An access point is judged by what was expected where the traffic was,
and a tally changes only at the nodes that were visited.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.options import option
from driftloc.stats.kriging import distances
from driftloc.stats.posterior import softmax
from driftloc.stats.scan_map import CHANCES, MEAN, SHARE, TOTAL, AccessPoint, ScanMap, ScanMapParams, mapped
from driftloc.stats.scan_sets import ScanSet

EXPECTED_SHARE, USUAL_SHARE = 0.5, 0.7  # Where it is heard less often, silence says little and readings are cut off.
SURVEY_REACHES = 2.0  # Of the widest average, beyond which an access point that was not heard surely is not.


@dataclass(frozen=True)
class LearningParams(ScanMapParams):
    box_db: float = option(2.2, "BSSIDs whose difference scatters by less than this are one box.", ge=0)
    repeat_db: float = option(2.5, "The scatter of a device at rest. Scans that differ no more are one visit.", gt=0)
    fewest_visits: float = option(4.0, "That must hear an access point before it is judged or mapped.", gt=0)
    gone_after: float = option(6.0, "Visits that should have heard an access point, after which it is gone.", gt=0)
    forget_after: float = option(200.0, "The same, after which one that the survey lacks is forgotten.", gt=0)
    turnover: float = option(8.0, "How fast, when others go, an unvisited one's silence stops counting.", ge=0)
    local_error: tuple[float, float] = option((3.0, 4.5), "The map's own error, as metres and dB. No offset is in it.")
    offset_sigmas: float = option(3.0, "Standard errors from which an offset is believed.", gt=0)
    least_offset_db: float = option(2.0, "Smaller offsets, of a device or an access point, are left to the map.", gt=0)
    changed_nats: float = option(3.0, "By which no map at all must beat an access point's for it to be changed.", gt=0)
    reach: float = option(25.0, "Metres beyond where a new access point was heard to which it may carry.", gt=0)
    rate: float = option(0.5, "What an unlabelled visit is worth, as a share of a labelled scan.", ge=0)
    node_weights: tuple[float, float] = option((4.0, 12.0), "The most that one session, and all, add to a node.")
    retake_weight: float = option(4.0, "What a retaken scan is worth, in scans of the survey.", gt=0)
    most_new: int = option(2000, "Access points that are learnt beside the survey's.", ge=0)


@dataclass(frozen=True)
class Located:
    """Scans with their posteriors over nodes [n, N], common offsets in dB [n], and what each is worth [n].

    misfits: as in `Match` [n], infinite for a scan that hears nothing mapped.
    """

    scans: ScanSet
    posteriors: Floats
    offsets: Floats
    weights: Floats
    misfits: Floats

    def about(self, device_db: float) -> Located:
        """With offsets that average `device_db`. Left free, they and the map would slide together."""
        return replace(self, offsets=self.offsets - np.average(self.offsets, weights=self.weights + 1e-9) + device_db)

    def readings(self, name: str) -> tuple[Floats, Floats, Floats]:
        """Of the scans that hear it and count: dBm less their offsets [m], weights [m] and posteriors [m, N]."""
        rows, rssi = self.scans.readings.get(name, (np.zeros(0, int), np.zeros(0)))
        rows, rssi = rows[self.weights[rows] > 0], rssi[self.weights[rows] > 0]
        return rssi - self.offsets[rows], self.weights[rows], self.posteriors[rows]


def locate(scan_map: ScanMap, scans: ScanSet, weights: Floats, params: ScanMapParams) -> Located:
    """An access point that none of them hears may be gone, so its silence has no say here."""
    scan_map = replace(scan_map, aps={name: scan_map.aps[name] for name in scans.names if name in scan_map.aps})
    posteriors = np.zeros((len(scans), len(scan_map.nodes)), np.float32)
    offsets, misfits = np.zeros(len(scans)), np.full(len(scans), np.inf)
    for row, rssi in enumerate(scans.rssi):
        if match := scan_map.match(scans.names, rssi, params):
            posteriors[row] = softmax(np.maximum(match.log_likelihood - match.log_likelihood.max(), -30))
            offsets[row], misfits[row] = posteriors[row] @ match.offset_db, match.misfit
    return Located(scans, posteriors, offsets, weights * np.isfinite(misfits), misfits)


def labelled(scan_map: ScanMap, scans: ScanSet, nodes: Ints, weights: Floats) -> Located:
    """Scans that are known to be at `nodes` [n]."""
    posteriors = np.zeros((len(scans), len(scan_map.nodes)), np.float32)
    posteriors[np.arange(len(scans)), nodes] = 1
    return Located(scans, posteriors, np.full(len(scans), scan_map.device_db), weights, np.zeros(len(scans)))


def device_offset(scan_map: ScanMap, found: Located, params: LearningParams) -> float:
    """dB: the median over the readings that are well above the floor, if that has clearly moved."""
    residuals = [np.zeros(0)]
    for name in found.scans.readings.keys() & scan_map.aps.keys():
        rows, rssi = found.scans.readings[name]
        mean, _, share = (found.posteriors[rows] @ scan_map.field_of(scan_map.aps[name], params)).T
        residuals.append((rssi - mean)[(share > USUAL_SHARE) & (found.weights[rows] > 0)])
    every = np.concatenate(residuals)
    if found.weights.sum() < params.fewest_visits or not len(every):
        return scan_map.device_db
    median = float(np.median(every))
    return median if abs(median - scan_map.device_db) >= params.least_offset_db else scan_map.device_db


def judge(scan_map: ScanMap, found: Located, params: LearningParams) -> ScanMap:
    """With each access point shifted, written off or set aside, as the scans show it to be."""
    chances, aps, confirmed, lost = found.weights @ found.posteriors, {}, set(), set()
    for name, ap in scan_map.aps.items():
        rssi, weights, posteriors = found.readings(name)
        share = ap.field[:, SHARE]
        expected = float(chances[ap.nodes] @ np.where(share > EXPECTED_SHARE, share**2, (share - params.surprise) / 10))
        if weights.sum() <= expected / 10:
            missed = ap.missed + expected
            if ap.missed <= params.gone_after < missed:
                lost.add(ap.box or name)
            aps[name] = replace(ap, missed=missed, presence=ap.presence * (missed <= params.gone_after))
        else:
            if expected > 1 + found.weights.sum() / 10:
                confirmed.add(ap.box or name)
            aps[name] = _judged(replace(ap, missed=0.0, presence=1.0), scan_map, rssi, weights, posteriors, params)
    # If several have gone, unvisited ones may have too. Their silence would push answers to where the traffic was.
    kept = (1 - (len(lost) - 1) / max(1, len(lost | confirmed))) ** params.turnover
    for name in aps.keys() - found.scans.readings.keys() if len(lost) > 1 else ():
        aps[name] = replace(aps[name], presence=aps[name].presence * kept)
    forgotten = {name for name, ap in aps.items() if ap.status == "new" and ap.missed > params.forget_after}
    return replace(scan_map, aps={name: ap for name, ap in aps.items() if name not in forgotten})


def _judged(
    ap: AccessPoint, scan_map: ScanMap, rssi: Floats, weights: Floats, posteriors: Floats, params: LearningParams
) -> AccessPoint:
    """From its readings [m] in dBm, with their weights [m] and posteriors [m, N]."""
    if weights.sum() < params.fewest_visits or not len(ap.nodes):
        return ap
    field = scan_map.field_of(ap, params)
    mean, _, share = (posteriors @ field).T
    places, (metres, local_db) = scan_map.nodes.places, params.local_error

    def correlation(mass: Floats) -> float:
        nodes = np.flatnonzero(np.abs(mass) > 1e-4)
        return float(mass[nodes] @ np.exp(-0.5 * (distances(places[nodes], places[nodes]) / metres) ** 2) @ mass[nodes])

    def cost(residual: Floats) -> float:
        squares = ((residual - _median(residual, weights)) / params.scatter_db) ** 2
        return float(np.average(np.log1p(squares / params.degrees), weights=weights)) * (params.degrees + 1) / 2

    if (excess := cost(rssi - mean) - cost(rssi)) > 0:
        independent = 1 / (correlation(weights @ posteriors / weights.sum()) + 1 / weights.sum())
        if excess * independent > params.changed_nats:
            return AccessPoint.unmapped("new" if ap.status == "new" else "changed")
    usual, usual_nodes = weights * (share > USUAL_SHARE), field[:, SHARE] > USUAL_SHARE
    if usual.sum() < params.fewest_visits or abs(offset := _median(rssi - mean, usual)) < params.least_offset_db:
        return ap
    # The traffic's mean differs from the whole area's by the map's local errors, the more so from one corner.
    uneven = correlation(usual @ posteriors / usual.sum() - usual_nodes / usual_nodes.sum())
    if offset**2 < params.offset_sigmas**2 * (local_db**2 * uneven + params.scatter_db**2 / usual.sum() + 1):
        return ap
    return _shifted(ap, offset)


def refined(scan_map: ScanMap, found: Located, names: Iterable[str], params: LearningParams) -> ScanMap:
    """With the offsets of `names` measured again. The scans that first showed them were misplaced to hide a part."""
    aps = dict(scan_map.aps)
    for name in names:
        rssi, weights, posteriors = found.readings(name)
        mean, _, share = (posteriors @ scan_map.field_of(aps[name], params)).T
        if (usual := weights * (share > USUAL_SHARE)).sum() >= params.fewest_visits:
            aps[name] = _shifted(aps[name], _median(rssi - mean, usual))
    return replace(scan_map, aps=aps)


def _shifted(ap: AccessPoint, offset: float) -> AccessPoint:
    table = ap.table.copy()
    table[:, [TOTAL, 3 + TOTAL]] += offset * table[:, [TOTAL - 1, 3 + TOTAL - 1]]
    table[:, 6 + MEAN] += offset
    return replace(ap, table=table, offset_db=ap.offset_db + offset)


def absorb(scan_map: ScanMap, found: Located, params: LearningParams, column: int, fresh: Collection[str]) -> ScanMap:
    """With the scans added to the labelled (`column` 0) or the traffic's (1) tallies. `fresh` ones start from them."""
    chances = found.weights @ found.posteriors
    of_session, of_all = params.node_weights
    scale = params.rate / (1 + params.rate * chances / of_session) if column else np.ones(len(chances))
    added, aps = chances * scale, dict(scan_map.aps)
    # The latest displaces what a node held: its traffic up to the limit, and after a retake nearly all of it.
    room = np.maximum(of_all - added, 0) if column else np.where(added > 0, of_session, np.inf)
    for name in sorted(found.scans.readings.keys() & {*aps, *fresh}):
        ap = aps.get(name) or AccessPoint.unmapped("new")
        rssi, weights, posteriors = found.readings(name)
        heard = weights @ posteriors * scale
        if ap.missed or heard.sum() < params.surprise or not (len(ap.nodes) or name in fresh):
            continue
        ap = _widened(ap, np.flatnonzero(heard >= min(0.05, heard.max())), scan_map, params)
        for tally in (ap.traffic,) if column else (ap.labelled, ap.traffic):
            tally *= np.minimum(room[ap.nodes] / (tally[:, CHANCES] + 1e-9), 1)[:, None]
        (ap.labelled, ap.traffic)[column][:] += np.column_stack([added, heard, (weights * rssi) @ posteriors * scale])[
            ap.nodes
        ]
        aps[name] = mapped(ap, scan_map.nodes, scan_map.floor_dbm, params)
    total = scan_map.chances.copy()
    total[:, column] = np.minimum(total[:, column], room) + added
    learnt = sorted((name for name, ap in aps.items() if ap.status == "new"), key=lambda name: aps[name].missed)
    surplus = set(learnt[params.most_new :])
    return replace(scan_map, aps={name: ap for name, ap in aps.items() if name not in surplus}, chances=total)


def surveyed(empty: ScanMap, scans: ScanSet, nodes: Ints, trust: Floats, params: LearningParams) -> ScanMap:
    """The map of a survey's scans, each at one of `nodes` [n] and worth its `trust` [n]. `empty` maps nothing."""
    count, boxes, aps = len(empty.nodes), scans.boxes(params.box_db), {}
    empty = replace(empty, chances=np.column_stack([np.bincount(nodes, trust, count), np.zeros(count)]))
    for name, (rows, rssi) in scans.readings.items():
        if len(rows) >= min(params.fewest_visits, len(scans) / 4):
            ap = _widened(replace(AccessPoint.unmapped(), box=boxes.get(name, "")), nodes[rows], empty, params)
            tally = [np.bincount(nodes[rows], trust[rows] * values, count) for values in (1, rssi)]
            ap.labelled[:, 1:] = np.column_stack(tally)[ap.nodes]
            aps[name] = mapped(ap, empty.nodes, empty.floor_dbm, params)
    return replace(empty, aps=aps)


def _widened(ap: AccessPoint, heard: Ints, scan_map: ScanMap, params: LearningParams) -> AccessPoint:
    """A copy with the nodes round those where it is `heard`. It was silent at them, unless it is only now mapped."""
    places, fresh = scan_map.nodes.places, ap.status != "ok" and not len(ap.nodes)
    widest = SURVEY_REACHES * scan_map.nodes.stretch * max(metres for metres, _ in params.smoothing)
    around = scan_map.nodes.within(heard, max(params.reach, widest) if fresh else widest)
    nodes = np.union1d(ap.nodes, around if fresh else around[np.isin(places[around, 2], places[heard, 2])])
    table = np.zeros((len(nodes), 9), np.float32)
    if not fresh:
        table[:, [CHANCES, 3 + CHANCES]] = scan_map.chances[nodes]
    table[np.searchsorted(nodes, ap.nodes)] = ap.table
    return replace(ap, nodes=nodes, table=table)


def _median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)])
