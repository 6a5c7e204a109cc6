"""The account that every stage keeps of its packets."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tally:
    """Packets kept, and by reason those repaired (which are among the kept) and rejected."""

    kept: int = 0
    repaired: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.kept + other.kept, self.repaired + other.repaired, self.rejected + other.rejected)

    def then(self, later: Tally) -> Tally:
        """The account of the same packets through this step and a later one."""
        return Tally(later.kept, self.repaired + later.repaired, self.rejected + later.rejected)

    def figures(self) -> dict[str, object]:
        return {
            "kept": self.kept,
            "repaired": self.repaired.total(),
            "rejected": self.rejected.total(),
            "why": dict(sorted((self.repaired + self.rejected).items())),
        }

    def __str__(self) -> str:
        return f"kept {self.kept:,} packets, repaired {_why(self.repaired)}, left out {_why(self.rejected)}"


def _why(reasons: Counter[str]) -> str:
    parts = ", ".join(f"{reason} {count:,}" for reason, count in (+reasons).most_common())
    return f"{reasons.total():,} ({parts})" if parts else "0"
