"""What every step is, and their order."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, ClassVar, Self

from numpy.typing import NDArray

from driftloc.schema import UnknownRecordError
from driftloc.surveys.survey import Survey
from driftloc.tally import Tally

STEPS = ("repair", "mfsd", "esc", "features", "coral")
"""The order of steps. Each name is a module of this package, with the class of that name."""

Columns = dict[str, NDArray[Any]]
Tables = Mapping[str, Columns]
"""Named tables, each of named arrays [rows, ...]. A table without rows is left out."""


class Step[In, Out](ABC):
    """Takes one link's packets towards features. It is fitted on the link's reference takes, and then applied.

    A subclass is a stored dataclass whose field `params` holds its options.
    """

    name: ClassVar[str]
    reads_input: ClassVar[bool] = True
    """Whether `apply` needs the step's input, or only what was measured."""

    @staticmethod
    def named(name: str) -> type[Step[Any, Any]]:
        if name not in STEPS:
            raise UnknownRecordError(f"the step {name!r}")
        return getattr(import_module(f"driftloc.steps.{name}"), name.capitalize())

    @classmethod
    @abstractmethod
    def fit(cls, survey: Survey[In], link: str, params: Any) -> Self: ...

    @abstractmethod
    def measure(self, data: In, session: int | None = None) -> Tables:
        """The costly half of the step, and all that its stage stores. `session` is that of a reference take."""

    @abstractmethod
    def apply(self, data: In, measured: Tables) -> Out:
        """The cheap half: the step's output, from its input and what was measured of that."""

    @abstractmethod
    def tally(self, data: In, measured: Tables) -> Tally: ...

    @classmethod
    def fit_measure(cls, survey: Survey[In], link: str, params: Any) -> tuple[Self, Iterator[tuple[str, In, Tables]]]:
        """The fitted step, and each reference take's id, input and measurements."""
        step, takes = cls.fit(survey, link, params), survey.links[link]
        return step, ((take, data, step.measure(data, survey.labels[take].session)) for take, data in takes.items())

    def __call__(self, data: In) -> Out:
        return self.apply(data, self.measure(data))
