"""What a stored file holds of each class. Nothing else of a class, not even its name, reaches a file.

A *tree* is JSON whose leaves may also be arrays and bytes. The type that the caller asks for drives reading, so a
file cannot name code to run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from functools import cache
from types import NoneType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Tree = Any
Migration = Callable[[dict[str, Tree]], dict[str, Tree]]
KIND, VERSION = "@kind", "@version"
_field_types: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


class UnknownRecordError(Exception):
    """A record holds something that this installation does not know. The message says what."""


@dataclass(frozen=True)
class Schema:
    """attributes: by stored key. migrations: each takes a record to its next version, the first from version 1."""

    attributes: dict[str, str]
    migrations: Sequence[Migration]

    @property
    def version(self) -> int:
        return len(self.migrations) + 1


def stored[T](*keys: str, migrations: Sequence[Migration] = (), **renamed: str) -> Callable[[type[T]], type[T]]:
    """Declares the keys of a dataclass's record. `renamed` gives the attribute of a key that has another name.

    A key that an older record lacks gets its field's default. Any other change needs one more of `migrations`.
    A family of classes has a `name` on each member, and `named` on its base to find one by it.
    """

    def declare(cls: Any) -> Any:
        cls.schema = Schema({key: key for key in keys} | renamed, migrations)
        return cls

    return declare


def to_tree(value: Any) -> Tree:
    if is_dataclass(value):
        record: Any = value
        head = {KIND: record.name} if hasattr(value, "named") else {}
        head |= {VERSION: record.schema.version} if record.schema.migrations else {}
        return head | {key: to_tree(getattr(value, name)) for key, name in record.schema.attributes.items()}
    if isinstance(value, dict):
        return {key: to_tree(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_tree(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_tree(node: Tree, hint: Any) -> Any:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Union:
        arms = [arm for arm in arguments if arm is not NoneType]
        return None if node is None else from_tree(node, _arm_for(node, arms))
    if hasattr(origin, "named"):
        return _record({key: item for key, item in node.items() if key != KIND}, origin.named(node[KIND]))
    if is_dataclass(origin):
        return _record(node, origin)
    if origin is dict:
        return {key: from_tree(item, arguments[1]) for key, item in node.items()}
    if origin in (tuple, list):
        hints = [arguments[0]] * len(node) if origin is list or arguments[-1] is ... else arguments
        return origin(from_tree(item, inner) for item, inner in zip(node, hints, strict=True))
    if origin in (bytes, NDArray) and not isinstance(node, bytes if origin is bytes else np.ndarray):
        raise TypeError(f"expected {origin.__name__}")
    return node


def _arm_for(node: Tree, arms: list[Any]) -> Any:
    """Their keys tell the records of a union apart."""
    return arms[0] if len(arms) == 1 else max(arms, key=lambda arm: len(arm.schema.attributes.keys() & node.keys()))


def _record(node: dict[str, Tree], cls: Any) -> Any:
    schema: Schema = cls.schema
    version, node = node.get(VERSION, 1), {key: item for key, item in node.items() if key != VERSION}
    for migrate in schema.migrations[version - 1 :]:
        node = migrate(node)
    if version > schema.version:
        raise UnknownRecordError(f"version {version} of a record")
    if unknown := node.keys() - schema.attributes.keys():
        raise UnknownRecordError(f"the key {min(unknown)!r}")
    names, types = schema.attributes, _field_types(cls)
    return cls(**{names[key]: from_tree(item, types[names[key]]) for key, item in node.items()})
