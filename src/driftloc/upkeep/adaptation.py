"""Follows a site's drift, a session at a time: it judges each link first, and then lets the terms learn."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from driftloc.captures.stream import SCANS
from driftloc.model.model import Model
from driftloc.model.state import MOST_EVIDENCE, Health, State
from driftloc.steps.bursts import Heard, strongest, with_csi
from driftloc.steps.coral import Alignment
from driftloc.terms.maps import RssiMap
from driftloc.terms.scans import Scans
from driftloc.terms.term import Session
from driftloc.upkeep.evidence import Visit
from driftloc.upkeep.health import judge_links
from driftloc.upkeep.sightings import missed_links, sightings

REMEMBERED_TAKES = 10_000
TAKES_PER_STAY = 4
Retaken = Sequence[tuple[int, Heard]]
"""Takes with the cell that each is known to be in."""


def adapt(model: Model, state: State, session: Iterable[Heard], retaken: Retaken = ()) -> State:
    """The state after one more session. By `coral.method`, the terms learn from it, an aligner does, or nothing."""
    new, cells = unseen(state, session), {_digest(heard, cell): (cell, heard) for cell, heard in retaken}
    cells = {digest: cells[digest] for digest in sorted(cells.keys() - set(state.seen))}
    if not new and not cells:
        return state
    takes, alignments = list(new.values()), dict(state.alignments)
    for address, link in model.csi_links.items():
        own = [heard[address] for heard in takes if address in heard]
        if own and link.aligner.params.method not in ("auto", "none"):
            alignments[address] = link.aligner.update(alignments.get(address, Alignment()), own)
    after = _followed(model, replace(state, alignments=alignments), takes, list(cells.values()), learn=True)
    return replace(after, seen=(*state.seen, *new, *cells)[-REMEMBERED_TAKES:], sessions=state.sessions + 1)


def check(model: Model, state: State, session: Iterable[Heard]) -> State:
    """With each link corrected or set aside as `session` shows it to be, but with no map or spot moved."""
    return _followed(model, state, list(unseen(state, session).values()), (), learn=False)


def unseen(state: State, session: Iterable[Heard]) -> dict[str, Heard]:
    """The takes not yet learnt from, once each, by digest, in an order that depends on their content alone."""

    def order(item: tuple[str, Heard]) -> tuple[list[tuple[str, float]], str]:
        return [(link, own.spectra.mean(dtype=float)) for link, own in sorted(with_csi(item[1]).items())], item[0]

    seen = set(state.seen)
    return dict(
        sorted(((digest, heard) for heard in session if heard and (digest := _digest(heard)) not in seen), key=order)
    )


def _followed(model: Model, before: State, takes: Sequence[Heard], retaken: Retaken, learn: bool) -> State:
    automatic = all(link.aligner.params.method == "auto" for link in model.csi_links.values())
    before, visits, health = _judged(model, before, takes, retaken, swaps=len(model.csi_links) // 2 * automatic)
    if not automatic:  # An aligner corrects offsets itself, and `none` means none.
        health = {link: replace(own, offset_db=0.0, noise_db=0.0) for link, own in health.items()}
    state = replace(before, health=health)
    if automatic:
        state = _with_terms(model, state, before, takes, retaken, visits if learn else None)
    health = state.health | missed_links(model, state, visits) if learn else dict(state.health)
    if isinstance(scans := state.terms.get(Scans.name), Scans) and scans is not before.terms.get(Scans.name):
        health[SCANS] = _scans_health(model, before.health_of(SCANS), scans)
    drift = max((own.evidence for own in health.values()), default=before.drift)
    return replace(state, health=health, drift=min(drift, 1.0))


def _judged(
    model: Model, state: State, takes: Sequence[Heard], retaken: Retaken, swaps: int
) -> tuple[State, list[Visit], dict[str, Health]]:
    """The state with up to `swaps` pairs of links read as each other, the visits so read, and each link's health."""
    visits = _visits(model, state, takes, retaken)
    health, pair = judge_links(model, state, visits) if visits else ({}, ())
    if pair and swaps:
        tried = _judged(model, state.swapping(*pair), takes, retaken, swaps - 1)
        if not any(tried[2][link].suspect for link in pair):
            return tried
    return state, visits, state.health | health


def _with_terms(
    model: Model, state: State, before: State, takes: Sequence[Heard], retaken: Retaken, visits: Sequence[Visit] | None
) -> State:
    """The terms learn from the links that are not suspect. Without `visits`, they only check themselves."""
    suspects = {link for link, own in state.health.items() if own.suspect and link != SCANS}
    corrected, rssi = [model.corrected(heard, state) for heard in takes], (model.terms | state.terms)[RssiMap.name]
    assert isinstance(rssi, RssiMap)
    remapped = {link for link, own in state.health.items() if own.remapped}
    recovered = {link for link in remapped - suspects if link in rssi.maps and not rssi.maps[link].has_moved}
    state = replace(
        state, health=state.health | {link: replace(state.health[link], remapped=False) for link in sorted(recovered)}
    )
    seen = sightings(model, state, visits or ())
    session = Session(
        model.area,
        takes=[own for heard in corrected if (own := {link: heard[link] for link in heard if link not in suspects})],
        retaken=[(cell, model.corrected(heard, state)) for cell, heard in retaken],
        sightings=seen,
        changed=(suspects & seen.keys()) | (remapped - recovered),
        newly_changed={link for link in suspects if not before.health_of(link).suspect},
        recovered=recovered,
        misfit_limits=model.misfit_limits,
    )
    terms = dict(state.terms)
    for name, term in (model.terms | state.terms).items():
        if (updated := term.check(session) if visits is None else term.update(session)) is not term:
            terms[name] = updated
    return replace(state, terms=terms, health=state.health | _repaired(model, state, session))


def _repaired(model: Model, state: State, session: Session) -> dict[str, Health]:
    """A suspect link has its say again once it has been mapped afresh from enough retaken points."""
    health = {}
    for link in sorted(session.changed):
        points = {own.posterior.argmax() for own in session.sightings.get(link, ()) if own.labelled}
        own = state.health_of(link)
        health[link] = replace(
            own, evidence=own.evidence * (len(points) < model.params.alarm.fewest_retaken), remapped=True
        )
    return health


def distinct(model: Model, takes: Sequence[Heard]) -> list[Heard]:
    """In their order: a few takes from each stay, so that dwelling crowds nothing out, and all those without CSI."""
    by_link: dict[str, list[int]] = {}
    for index, heard in enumerate(takes):
        by_link.setdefault(strongest(heard), []).append(index)
    kept = by_link.pop(SCANS, [])
    for link, own in by_link.items():
        stays = model.spots().stays(link, [takes[index][link] for index in own])
        in_turn = [own[stay[turn]] for turn in range(TAKES_PER_STAY) for stay in stays if turn < len(stay)]
        kept += in_turn[: model.params.alarm.most_visits]
    return [takes[index] for index in sorted(kept)]


def _visits(model: Model, state: State, takes: Sequence[Heard], retaken: Retaken) -> list[Visit]:
    """Of the takes with CSI."""
    every = [*retaken, *((None, heard) for heard in distinct(model, takes))]
    return [Visit(model.aligned(heard, state), cell) for cell, heard in every if with_csi(heard)]


def _scans_health(model: Model, before: Health, scans: Scans) -> Health:
    """A visit that fits nowhere adds to the evidence, and one that fits takes as much from it."""
    params, (unexplained, visits) = model.params.alarm, scans.unexplained
    against = params.most_per_visit * (2 * unexplained - visits)
    return Health(evidence=float(np.clip(params.memory * before.evidence + against / params.limit, 0, MOST_EVIDENCE)))


def _digest(heard: Heard, cell: int | None = None) -> str:
    parts = [heard[link].spectra.tobytes() for link in sorted(heard)]
    if SCANS in heard:
        parts += ["\n".join(heard[SCANS].aps).encode(), heard[SCANS].blocks["scan"].tobytes()]
    return hashlib.sha256(b"".join(parts) + (b"" if cell is None else b"%d" % cell)).hexdigest()[:16]
