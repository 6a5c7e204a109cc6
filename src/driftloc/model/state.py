"""What has been learnt since the survey."""

from dataclasses import dataclass, field

from driftloc.schema import stored
from driftloc.steps.coral import Alignment
from driftloc.terms.term import Term

ALARM = "the survey no longer explains this traffic, and adaptation cannot make up for it. Survey the site again."


@stored("terms", "alignments", "seen", "sessions", "drift")
@dataclass(frozen=True)
class State:
    """`State()` corrects nothing.

    terms: those that have learnt, which stand in for the model's. alignments: by link, what an aligner has learnt.
    seen: digests of the latest takes learnt from. drift: the score of `upkeep.alarm`.
    """

    terms: dict[str, Term] = field(default_factory=dict)
    alignments: dict[str, Alignment] = field(default_factory=dict)
    seen: tuple[str, ...] = ()
    sessions: int = 0
    drift: float = 0.0

    @property
    def alarm(self) -> bool:
        return self.drift >= 1
