"""What has been learnt since the survey."""

from dataclasses import dataclass, field, replace

import numpy as np

from driftloc.physics.multipath import with_noise
from driftloc.schema import stored
from driftloc.steps.bursts import Bursts
from driftloc.steps.coral import Alignment
from driftloc.terms.term import Term

MOST_EVIDENCE = 3.0  # So that one session which says nothing does not clear a link, and a healthy one does.
ALARM = "the survey no longer explains this traffic. `driftloc status` says what has changed and what to retake."


@stored("offset_db", "noise_db", "evidence", "missed", "remapped", "broken")
@dataclass(frozen=True)
class Health:
    """Of one link. offset_db, noise_db: how much higher its RSSI and its noise floor read than in the survey.

    evidence: that its maps no longer hold, as a share of what makes it suspect.
    missed: visits that should have heard it since one did. remapped: whether it has been mapped afresh.
    broken: whether its CSI is like nothing in the survey, and so is not to be learnt from.
    """

    offset_db: float = 0.0
    noise_db: float = 0.0
    evidence: float = 0.0
    missed: float = 0.0
    remapped: bool = False
    broken: bool = False

    @property
    def suspect(self) -> bool:
        return self.evidence >= 1

    @property
    def changed(self) -> bool:
        return self.suspect or self.remapped

    def applied(self, bursts: Bursts) -> Bursts:
        """As the survey would have read them."""
        if not self.offset_db and not self.noise_db:
            return bursts
        rssi = bursts.blocks["rssi"] - np.float32(self.offset_db)
        return bursts.with_blocks(**with_noise(bursts.blocks, -self.noise_db) | {"rssi": rssi})


@stored("terms", "alignments", "seen", "sessions", "drift", "health", "read_as")
@dataclass(frozen=True)
class State:
    """`State()` corrects nothing.

    terms: those that have learnt, which stand in for the model's. alignments: by link, what an aligner has learnt.
    seen: digests of the latest takes learnt from. health: by link. drift: the most evidence against any, up to 1.
    read_as: for the address of each fixed radio that has been swapped with another, the link whose place it has taken.
    """

    terms: dict[str, Term] = field(default_factory=dict)
    alignments: dict[str, Alignment] = field(default_factory=dict)
    seen: tuple[str, ...] = ()
    sessions: int = 0
    drift: float = 0.0
    health: dict[str, Health] = field(default_factory=dict)
    read_as: dict[str, str] = field(default_factory=dict)

    @property
    def alarm(self) -> bool:
        return self.drift >= 1

    def health_of(self, link: str) -> Health:
        return self.health.get(link) or Health()

    def swapping(self, first: str, second: str) -> State:
        """With what was read as either link read as the other. Each radio takes its offsets along."""
        other = {first: second, second: first}
        read_as = {
            address: other.get(link, link) for address, link in ({first: first, second: second} | self.read_as).items()
        }
        health = {other[link]: Health(self.health_of(link).offset_db, self.health_of(link).noise_db) for link in other}
        swapped = {address: link for address, link in sorted(read_as.items()) if address != link}
        return replace(self, read_as=swapped, health=self.health | health)
