"""The upkeep study's trials. True places pick takes and make faults, and no method ever sees one but as a retake."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from driftloc.arrays import Floats
from driftloc.evaluation.scores import mde, take_errors
from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.physics.multipath import with_noise
from driftloc.stats.kriging import distances
from driftloc.steps.bursts import Heard, strongest
from driftloc.surveys.survey import Place
from driftloc.upkeep.adaptation import adapt, check
from driftloc.upkeep.status import status
from studies import faults
from studies.faults import Take
from studies.paired import paired

GUARDS = {
    "as recorded": (),
    "from one corner": ("corner",),
    "from one spot": ("spot",),
    "after a gap": ("gap",),
    "half replaced": ("replaced",),
    "corner, gap and half replaced": ("corner", "gap", "replaced"),
}
FAULTS = ("noise", "swapped", "moved", "6 dB")
CORNER_SHARE, USUAL_SHARE = 0.15, 0.3
AS_GOOD = 1.1  # Of the error without the fault.
Observed = dict[str, Heard]
"""By take."""


@dataclass(frozen=True)
class Traffic:
    """sessions: the ids of each one's takes, oldest first. learnt: the state before each."""

    model: Model
    takes: Mapping[str, Take]
    places: Mapping[str, Place]
    sessions: Sequence[list[str]]
    learnt: Sequence[State]

    @cached_property
    def heard(self) -> Observed:
        return self.observed(self.takes)

    def observed(self, takes: Mapping[str, Take]) -> Observed:
        return {take: heard for take, own in takes.items() if (heard := self.model.observe(own.values()))}

    def at(self, takes: Iterable[str]) -> Floats:
        return self.model.area.apart([self.places[take] for take in takes])

    def nearest(self, takes: Sequence[str], place: Floats, count: int) -> list[str]:
        return [takes[row] for row in np.argsort(distances(place[None], self.at(takes))[0], kind="stable")[:count]]

    def scored(self, heard: Observed, state: State) -> pd.DataFrame:
        fixes = {take: self.model.fix(own, state) for take, own in heard.items()}
        rows = [
            (take, strongest(self.heard[take]), np.hypot(fix.x - x, fix.y - y), fix.radius_90)
            for take, fix in fixes.items()
            for _, x, y in [self.places[take]]
        ]
        return pd.DataFrame(rows, columns=["take", "ap", "error", "radius_90"])

    def error(self, heard: Observed, state: State) -> float:
        return mde(take_errors(self.scored(heard, state)))


def guard(traffic: Traffic, changes: Sequence[str], scored: set[str]) -> dict[str, Any]:
    """Learns from poor traffic, and answers the `scored` takes of the whole site live. A lone session goes first."""
    heard, sessions = traffic.heard, traffic.sessions
    if "replaced" in changes:
        aps = sorted({ap for take in traffic.takes.values() for ap in faults.access_points(take)})
        names = {ap: f"{ap} anew" for ap in aps[1::2]}
        heard = traffic.observed({take: faults.renamed(own, names) for take, own in traffic.takes.items()})
    corner, state, adapted, frozen = traffic.model.area.cells_apart[0], State(), [], []
    for number, takes in enumerate(sessions):
        share = CORNER_SHARE if "corner" in changes else 0 if "spot" in changes else 1
        seen = traffic.nearest([take for take in takes if take in heard], corner, max(1, round(share * len(takes))))
        missed = "gap" in changes and number < len(sessions) // 2
        after = state if missed else adapt(traffic.model, state, [heard[take] for take in seen])
        if asked := {take: heard[take] for take in takes if take in scored and take in heard}:
            adapted.append(traffic.scored(asked, state if len(sessions) > 1 else after))
            frozen.append(traffic.scored(asked, State()))
        state = after
    errors, unadapted = take_errors(pd.concat(adapted)), take_errors(pd.concat(frozen))
    return {"mde_m": mde(errors), "frozen_mde_m": mde(unadapted), **paired(errors - unadapted)}


def healthy(traffic: Traffic, trial: int) -> bool:
    """Whether a part of a session, scattered or close together, raises the alarm."""
    rng, number = np.random.default_rng(trial), trial % len(traffic.sessions)
    takes = traffic.sessions[number]
    count = int(rng.integers(1, len(takes) + 1))
    part = traffic.nearest(takes, rng.choice(traffic.at(takes)), count) if trial % 2 else rng.permutation(takes)[:count]
    return check(traffic.model, traffic.learnt[number], [traffic.heard[take] for take in part]).alarm


def fault(traffic: Traffic, kind: str, trial: int) -> dict[str, Any] | None:
    """One session with a fault, after healthy ones. None if the site has too few access points for it."""
    rng, number, model = np.random.default_rng(trial), trial % len(traffic.sessions), traffic.model
    takes, before = traffic.sessions[number], traffic.learnt[number]
    links = status(model, before)["links"]
    names = {address: link.name for address, link in model.csi_links.items()}
    counts = Counter(ap for take in takes for ap in faults.access_points(traffic.takes[take]))
    usual = [ap for ap in sorted(counts) if ap in names or counts[ap] > USUAL_SHARE * len(takes)]
    aps = [ap for ap in usual if links.get(names.get(ap, ap), {}).get("status") in ("ok", "offset")]
    if len(aps) < 1 + (kind == "swapped"):
        return None
    chosen = rng.permutation(aps)[: 1 + (kind == "swapped")].tolist()
    struck = _struck(traffic, takes, kind, chosen, rng)
    heard = traffic.observed(struck)
    state = adapt(model, before, [*heard.values(), *(traffic.heard[take] for take in takes if take not in struck)])
    after = status(model, state)
    said = [(links[name], after["links"][name]) for name in (names.get(ap, ap) for ap in chosen)]
    flagged = after["alarm"] or any(
        now["status"] == "changed" or abs(now["offset_db"] - then["offset_db"]) >= model.params.alarm.notable_db
        for then, now in said
    )
    sound = traffic.error({take: traffic.heard[take] for take in heard}, before)
    errors = {"sound_m": sound, "unadapted_m": traffic.error(heard, before), "adapted_m": traffic.error(heard, state)}
    found = {"flagged": flagged, "handled": flagged or errors["adapted_m"] <= AS_GOOD * sound, **errors}
    return found | (_repair(traffic, heard, state, after["retake"], rng) if kind == "swapped" else {})


def _struck(
    traffic: Traffic, takes: Sequence[str], kind: str, aps: Sequence[str], rng: np.random.Generator
) -> dict[str, Take]:
    """The takes that a fault changes. A moved access point sounds at each place as it did at the opposite one."""
    hearing = [take for take in takes if not set(aps).isdisjoint(faults.access_points(traffic.takes[take]))]
    if kind == "moved":
        pool = hearing if traffic.model.csi_links else takes
        places = traffic.at(pool)
        opposite = np.column_stack(
            [places[:, :2].min(axis=0) + places[:, :2].max(axis=0) - places[:, :2], places[:, 2]]
        )
        donors = distances(opposite, places).argmin(axis=1)
        return {
            take: faults.moved(traffic.takes[take], aps[0], traffic.takes[pool[row]])
            for take, row in zip(pool, donors, strict=True)
        }
    if kind == "noise":
        return {
            take: faults.garbled(traffic.takes[take], aps[0], rng)
            for take in (hearing if traffic.model.csi_links else takes)
        }
    if kind == "swapped":
        return {take: faults.renamed(traffic.takes[take], dict(zip(aps, aps[::-1], strict=True))) for take in hearing}
    decibels = {aps[0]: float(rng.choice([-6, 6]))}
    return {take: faults.shifted(traffic.takes[take], decibels) for take in hearing}


def _repair(
    traffic: Traffic, heard: Observed, state: State, advised: Sequence[Mapping[str, Any]], rng: np.random.Generator
) -> dict[str, float]:
    """The error of the other takes after retaking those nearest to the `advised` points, or as many at random."""
    area, takes = traffic.model.area, list(heard)
    if not advised or len(takes) < 3 * len(advised):
        return {}
    points = area.apart([(own["floor"] or "", own["x"], own["y"]) for own in advised])
    choices = {"advised_m": {traffic.nearest(takes, point, 1)[0] for point in points}}
    choices["random_m"] = set(rng.permutation(takes)[: len(choices["advised_m"])].tolist())
    rest = {take: own for take, own in heard.items() if not any(take in chosen for chosen in choices.values())}
    errors = {"unrepaired_m": traffic.error(rest, state)}
    for name, chosen in choices.items():
        retaken = [(area.nearest_cell(traffic.places[take])[0], heard[take]) for take in chosen]
        errors[name] = traffic.error(rest, adapt(traffic.model, state, [], retaken))
    return errors


def offsets(traffic: Traffic, largest_db: float, noisy: bool, trial: int) -> dict[str, float]:
    """The first session with each link shifted by its own amount, answered after it has been learnt."""
    rng, model = np.random.default_rng(trial), traffic.model
    shifts = {link: float(rng.uniform(-largest_db, largest_db)) for link in model.csi_links}
    takes = {take: dict(faults.shifted(traffic.takes[take], shifts)) for take in traffic.sessions[0]}
    for streams in takes.values() if noisy else ():
        for link in (link for link in streams if shifts[link] < 0):
            streams[link] = faults.noisier(streams[link], model.links[link], -shifts[link], rng)
    heard = traffic.observed(takes)
    for take, own in heard.items() if noisy else ():  # Noise cannot be taken out of packets, so it leaves the features.
        heard[take] = {
            link: replace(bursts, blocks=with_noise(bursts.blocks, min(0.0, -shifts[link])))
            for link, bursts in own.items()
        }
    scored = traffic.scored(heard, adapt(model, State(), heard.values()))
    coverage = float((scored["error"] <= scored["radius_90"]).mean())
    return {"frozen_mde_m": traffic.error(heard, State()), "mde_m": mde(take_errors(scored)), "coverage_90": coverage}
