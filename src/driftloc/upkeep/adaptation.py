"""Follows a site's drift from unlabelled sessions."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from driftloc.model.model import Model
from driftloc.model.state import State
from driftloc.steps.bursts import Heard
from driftloc.steps.coral import Alignment

REMEMBERED_TAKES = 10_000


def adapt(model: Model, state: State, session: Iterable[Heard]) -> State:
    """The state after one more session. By `coral.method`, the terms learn from it, an aligner does, or nothing."""
    new = unseen(state, session)
    if not new:
        return state
    takes, terms, alignments = list(new.values()), dict(state.terms), dict(state.alignments)
    aligners = {address: link.aligner for address, link in model.links.items()}
    for link, aligner in aligners.items():
        if aligner.params.method not in ("auto", "none") and (own := [heard[link] for heard in takes if link in heard]):
            alignments[link] = aligner.update(alignments.get(link, Alignment()), own)
    if all(aligner.params.method == "auto" for aligner in aligners.values()):
        for name, term in (model.terms | state.terms).items():
            if (updated := term.update(takes)) is not term:
                terms[name] = updated
    seen = (*state.seen, *new)[-REMEMBERED_TAKES:]
    return replace(state, terms=terms, alignments=alignments, seen=seen, sessions=state.sessions + 1)


def unseen(state: State, session: Iterable[Heard]) -> dict[str, Heard]:
    """The takes not yet learnt from, once each, by digest, in an order that depends on their content alone."""
    seen = set(state.seen)
    ordered = sorted(
        session, key=lambda heard: [(link, heard[link].spectra.mean(dtype=float)) for link in sorted(heard)]
    )
    return {digest: heard for heard in ordered if heard and (digest := _digest(heard)) not in seen}


def _digest(heard: Heard) -> str:
    return hashlib.sha256(b"".join(heard[link].spectra.tobytes() for link in sorted(heard))).hexdigest()[:16]
