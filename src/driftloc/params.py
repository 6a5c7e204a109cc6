"""The options of a run, by section as in params.yaml, checked against the class of whoever asks for them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from difflib import get_close_matches
from typing import Any, get_type_hints

from driftloc.errors import DriftlocError


class Params:
    """Each of `layers` overrides the classes' defaults and the layers before it. Errors name `source`."""

    def __init__(self, *layers: Mapping[str, Any], source: str = "options") -> None:
        self.layers, self.source = layers, source
        self._checked: dict[type, Any] = {}

    def __getitem__[T](self, cls: type[T]) -> T:
        options: Any = cls
        name, values = options.section, self.values(options.section)
        if not values:
            return cls()
        if cls not in self._checked:
            self._checked[cls] = self._check(cls, name, values)
        return self._checked[cls]

    def _check(self, cls: Any, name: str, values: dict[str, Any]) -> Any:
        from pydantic import TypeAdapter, ValidationError  # It takes a tenth of a second to load.

        require_known(values, [field.name for field in fields(cls)], f"{self.source}: in {name}, option")
        try:
            return TypeAdapter(cls).validate_python(values)
        except ValidationError as error:
            problems = (
                f"{'.'.join(map(str, (name, *problem['loc'])))} is {problem['input']!r}. {problem['msg']}."
                for problem in error.errors()
            )
            raise DriftlocError(f"{self.source}: {' '.join(problems)}") from error

    def of(self, component: type) -> Any:
        """The options of a step or term, whose field `params` gives their class. None if it has none."""
        cls = get_type_hints(component).get("params")
        return None if cls is None else self[cls]

    def values(self, section: str) -> dict[str, Any]:
        """What the layers set in `section`, which may be nested, as `terms.map` is."""
        values: dict[str, Any] = {}
        for layer in self.layers:
            for name in section.split("."):
                layer = layer.get(name) or {}
                if not isinstance(layer, Mapping):
                    raise DriftlocError(f"{self.source}: {name} is a section. Name an option in it.")
            values |= layer
        return values

    def changing(self, cls: Any, **values: Any) -> Params:
        """With some options of `cls` set. It equals these params if that changes nothing."""
        if replace(self[cls], **values) == self[cls]:
            return self
        return Params(*self.layers, nested(cls.section, values), source=self.source)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Params) and self.layers == other.layers

    def __hash__(self) -> int:
        return hash(json.dumps(self.layers, sort_keys=True, default=str))


def nested(path: str, value: Any) -> Any:
    """{"a": {"b": value}} from the path "a.b"."""
    for name in reversed(path.split(".")):
        value = {name: value}
    return value


def require_known(names: Iterable[str], known: Iterable[str], what: str) -> None:
    choices = list(known)
    for name in names:
        if name not in choices:
            nearest = get_close_matches(str(name), choices, n=1)
            hint = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from {', '.join(choices)}."
            raise DriftlocError(f"{what} '{name}' is unknown. {hint}")
