"""What every term is, and how one is found by its name."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, ClassVar, Self

from driftloc import terms
from driftloc.arrays import Floats
from driftloc.captures.stream import SCANS, STRANGERS
from driftloc.schema import UnknownRecordError
from driftloc.steps.bursts import Bursts, Heard
from driftloc.surveys.area import Area
from driftloc.surveys.survey import Survey

_KNOWN: dict[str, type[Term]] = {}


@dataclass(frozen=True)
class Sighting:
    """One link's bursts in a visit, and where that was [the link's cells], by its label or by the other links.

    still: whether the device was at rest for long enough to measure the noise floor.
    """

    bursts: Bursts
    posterior: Floats
    labelled: bool
    still: bool


@dataclass(frozen=True)
class Session:
    """What terms learn from, with each link's offset taken out.

    takes: the unlabelled ones, without links that are suspect. retaken: takes with the cell that each is in.
    sightings: by link. changed: the links whose surveyed maps may be worthless. newly_changed: those that were
    sound until now. recovered: those that turn out to be as surveyed after all. misfit_limits: the model's.
    """

    area: Area
    takes: Sequence[Heard]
    retaken: Sequence[tuple[int, Heard]] = ()
    sightings: Mapping[str, Sequence[Sighting]] = field(default_factory=dict)
    changed: Collection[str] = ()
    newly_changed: Collection[str] = ()
    recovered: Collection[str] = ()
    misfit_limits: Mapping[str, float] = field(default_factory=dict)

    @property
    def moves_maps(self) -> bool:
        return bool(self.sightings or self.recovered)


class Term(ABC):
    """One source of evidence over cells. Validation gives it a weight.

    A subclass is a stored dataclass with a `name`. If it has options, its field `params` holds them.
    """

    name: ClassVar[str]
    source: ClassVar[str]
    """What `train.sources` calls it: its name, unless it comes with another term."""
    judges_familiarity: ClassVar[bool] = False
    """Whether a take that it cannot place anywhere is unfamiliar."""
    usual_weight: ClassVar[float] = 0.0
    """What it is worth on most sites, which stands until a survey is large enough to say otherwise."""
    stand_in: ClassVar[str] = ""
    """The term that speaks in its place for a link that it cannot judge."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            cls.source = vars(cls).get("source", cls.name)
            _KNOWN[cls.name] = cls

    @staticmethod
    def named(name: str) -> type[Term]:
        if name not in _KNOWN and name not in known_terms():
            raise UnknownRecordError(f"the term {name!r}")
        return _KNOWN[name]

    @staticmethod
    def reads(link: str) -> bool:
        """It is given no other link. By default, those with CSI that the survey heard."""
        return link not in (SCANS, STRANGERS)

    @classmethod
    @abstractmethod
    def fit(cls, survey: Survey[Bursts], area: Area, params: Any) -> Self:
        """From the reference takes, which during validation lack those that are held out."""

    @abstractmethod
    def needs(self) -> Collection[str]:
        """The names of the blocks that it reads."""

    @abstractmethod
    def log_likelihood(self, link: str, bursts: Bursts) -> Floats | None:
        """Nats [bursts, cells] over `area.cells_of(link)`, up to a constant per burst. None if it cannot judge."""

    def jointly(self, heard: Heard, ignored: Collection[str]) -> Floats | None:
        """Nats [C] over all cells, if it reads links together. Of the `ignored`, not even silence says anything."""
        return None

    def weight(self, validated: float) -> float:
        """Its weight, from the one that gave held-out places the most probability."""
        return validated

    def update(self, session: Session) -> Self:
        """The term after one more session, or the very same object if it learns nothing."""
        return self

    def check(self, session: Session) -> Self:
        """With whatever `update` would correct or set aside at once, but with nothing learnt."""
        return self

    def derive(self, link: str, bursts: Bursts) -> Bursts:
        """Adds blocks that only this term reads. It is called only when the term has a say."""
        return bursts

    def own_answer(self, bursts: Bursts) -> Floats | None:
        """Metres [bursts, 2], if the term names a position itself. That stands when nothing else has a say."""
        return None


def known_terms() -> dict[str, type[Term]]:
    """Those of this package, and any other that has been imported."""
    for module in pkgutil.iter_modules(terms.__path__):
        import_module(f"{terms.__name__}.{module.name}")
    return _KNOWN
