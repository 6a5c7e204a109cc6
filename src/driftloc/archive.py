"""Stores a tree of `driftloc.schema` in a zip file, without pickle.

`manifest.json` holds the kind, the format version, the values, and the SHA-256 of each other member. Those are raw
little-endian arrays or opaque bytes.
"""

import hashlib
import json
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from driftloc.atomic import replacing
from driftloc.errors import DriftlocError
from driftloc.schema import Migration, Tree, UnknownRecordError, from_tree, to_tree

MANIFEST = "manifest.json"
# Damage surfaces as any of these, depending on the byte that it hits.
DAMAGE = (zipfile.BadZipFile, LookupError, ValueError, TypeError, AttributeError, EOFError, OSError, RuntimeError)


def save(path: Path, value: object, kind: str = "fit", version: int = 1) -> None:
    """Writes atomically. Equal values give equal bytes."""
    members: dict[str, bytes] = {}
    manifest = json.dumps({"kind": kind, "version": version, "content": _pack(to_tree(value), members)})
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, data in {MANIFEST: manifest.encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), data)


def load[T](path: Path, cls: type[T], kind: str = "fit", migrations: Sequence[Migration] = ()) -> T:
    """Reads what `save` wrote, as `cls`. Refuses another kind, a newer version or any damage.

    Each of `migrations` takes the content to its next version, the first from version 1.
    """
    try:
        with path.open("rb") as file:
            try:
                return from_tree(_read(zipfile.ZipFile(file), path, kind, migrations), cls)
            except UnknownRecordError as error:
                raise DriftlocError(
                    f"{path} holds {error}, which is unknown here. Upgrade driftloc, or install what added it."
                ) from None
            except DAMAGE as error:
                raise DriftlocError(
                    f"{path} is damaged or is not a driftloc {kind} file. Copy or create it again."
                ) from error
    except OSError as error:
        raise DriftlocError(f"Cannot read the {kind} file {path}: {error.strerror}. Check the path.") from error


def kind_of(path: Path) -> str | None:
    try:
        with zipfile.ZipFile(path) as archive:
            return str(_manifest(archive)["kind"])
    except DAMAGE:
        return None


def digest(value: object) -> str:
    """SHA-256 of a storable value's content."""
    return hashlib.sha256(json.dumps(_pack(to_tree(value), {})).encode()).hexdigest()


def _manifest(archive: zipfile.ZipFile) -> Any:
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
        raise ValueError("a compressed member could expand without bound")
    return json.loads(archive.read(MANIFEST))


def _read(archive: zipfile.ZipFile, path: Path, kind: str, migrations: Sequence[Migration]) -> Tree:
    manifest, newest = _manifest(archive), len(migrations) + 1
    if manifest["kind"] != kind:
        raise DriftlocError(f"{path} is a driftloc {manifest['kind']} file, but a {kind} file is needed here.")
    if manifest["version"] > newest:
        raise DriftlocError(
            f"{path} has {kind} format {manifest['version']}; this driftloc reads up to {newest}. Upgrade driftloc."
        )
    members = {name: archive.read(name) for name in archive.namelist() if name != MANIFEST}
    if any(hashlib.sha256(data).hexdigest() != name for name, data in members.items()):
        raise ValueError("checksum mismatch")
    content = _unpack(manifest["content"], members.__getitem__)
    for migrate in migrations[manifest["version"] - 1 :]:
        content = migrate(content)
    return content


def _pack(node: Tree, members: dict[str, bytes]) -> Any:
    if isinstance(node, dict):
        return {key: _pack(item, members) for key, item in node.items()}
    if isinstance(node, list):
        return [_pack(item, members) for item in node]
    if isinstance(node, bytes):
        checksum = hashlib.sha256(node).hexdigest()
        members[checksum] = node
        return {"sha256": checksum}
    if isinstance(node, np.ndarray):
        little = node.astype(node.dtype.newbyteorder("<"), copy=False)
        return {"dtype": little.dtype.str, "shape": node.shape, **_pack(little.tobytes(), members)}
    return node


def _unpack(node: Any, member: Callable[[str], bytes]) -> Tree:
    if isinstance(node, list):
        return [_unpack(item, member) for item in node]
    if not isinstance(node, dict):
        return node
    if isinstance(node.get("sha256"), str):
        data = member(node["sha256"])
        return np.frombuffer(data, node["dtype"]).reshape(node["shape"]) if "dtype" in node else data
    return {key: _unpack(item, member) for key, item in node.items()}
