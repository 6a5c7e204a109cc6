"""Declares options as plain dataclasses. Only checking them needs pydantic, which is slow to load."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, dataclass_transform

from driftloc.schema import stored


def option[T](default: T, description: str, **bounds: float) -> T:
    """A documented field. `bounds` are pydantic's: gt, ge, lt, le, min_length."""
    return field(default_factory=lambda: default, metadata={"description": description, **bounds})


@dataclass_transform(frozen_default=True)
def section[T](name: str) -> Callable[[type[T]], type[T]]:
    """Makes a frozen dataclass of the options under `name` in params.yaml. Files store them by those public names."""

    def declare(cls: Any) -> Any:
        cls = dataclass(frozen=True)(cls)
        cls.section = name
        return stored(*(each.name for each in fields(cls)))(cls)

    return declare
