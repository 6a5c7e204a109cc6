import json
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftloc import DriftlocError, Locator, archive
from driftloc.arrays import Floats
from driftloc.atomic import replacing
from driftloc.model.files import FORMAT_VERSION
from driftloc.schema import stored


@stored("values", "graph", "nested", "absent")
@dataclass(frozen=True)
class Sample:
    values: Floats
    graph: bytes
    nested: dict[str, tuple[int, ...]]
    absent: Floats | None


SAMPLE = Sample(np.arange(6, dtype=np.float32).reshape(2, 3), b"graph", {"a": (1, 2)}, None)


@given(st.data())
def test_any_damage_is_refused_or_harmless(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("damage") / "sample"
    archive.save(path, SAMPLE)
    content = bytearray(path.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    content[at] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[: data.draw(st.sampled_from([at, len(content)]))])
    try:
        outcome = archive.digest(archive.load(path, Sample))
    except DriftlocError as error:
        outcome = "refused" if str(path) in str(error) else error
    assert outcome in ("refused", archive.digest(SAMPLE))


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_a_model_round_trips_byte_for_byte(tiny_site, tmp_path):
    Locator.load(tiny_site.model).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == tiny_site.model.read_bytes()


def test_an_altered_member_fails_its_checksum(tiny_site, tmp_path):
    path = rewritten(
        tiny_site.model, tmp_path / "altered", lambda name, data: data if name == archive.MANIFEST else data[::-1]
    )
    with pytest.raises(DriftlocError, match="damaged"):
        Locator.load(path)


def test_a_newer_model_asks_for_an_upgrade(tiny_site, tmp_path):
    def newer(name, data):
        return json.dumps(json.loads(data) | {"version": FORMAT_VERSION + 1}) if name == archive.MANIFEST else data

    with pytest.raises(DriftlocError, match="Upgrade driftloc"):
        Locator.load(rewritten(tiny_site.model, tmp_path / "newer", newer))


def test_an_array_of_objects_is_never_unpickled(tmp_path):
    archive.save(tmp_path / "sample", SAMPLE)
    path = rewritten(tmp_path / "sample", tmp_path / "objects", lambda name, data: data.replace(b"<f4", b"|O"))
    with pytest.raises(DriftlocError, match="damaged"):
        archive.load(path, Sample)


def test_another_kind_of_file_is_named(tiny_site, tmp_path):
    with pytest.raises(DriftlocError, match="a model file is needed"):
        Locator.load(next((tiny_site.data / "state").iterdir()))
    with pytest.raises(DriftlocError, match="No such file"):
        Locator.load(tmp_path / "absent")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def fail():
        with replacing(tmp_path / "file") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@stored(
    "nested",
    "graph",
    "absent",
    "unit",
    migrations=[lambda old: old | {"values": old["values"] * 100}],
    values="centimetres",
)
@dataclass(frozen=True)
class Rewritten:
    """Sample, a release later: renamed, reordered, with another unit and two more fields."""

    nested: dict[str, tuple[int, ...]]
    centimetres: Floats
    graph: bytes
    absent: Floats | None
    unit: str = "cm"
    unstored: int = 7


def test_a_record_outlives_its_class_and_is_migrated_once(tmp_path):
    archive.save(tmp_path / "old", SAMPLE)
    archive.save(tmp_path / "new", archive.load(tmp_path / "old", Rewritten))
    found = archive.load(tmp_path / "new", Rewritten)
    assert (found.centimetres.max(), found.nested, found.unit) == (500, SAMPLE.nested, "cm")
    assert b"unstored" not in (tmp_path / "new").read_bytes()
    with pytest.raises(DriftlocError, match=r"version 2 of a record.*Upgrade driftloc"):
        archive.load(tmp_path / "new", Sample)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"@kind": "rssi"', b'"@kind": "sonar"', "the term 'sonar'"),
        (b'"@kind": "esc"', b'"@kind": "os"', "the step 'os'"),
        (b'"map_say"', b'"novel"', "the key 'novel'"),
    ],
)
def test_what_this_release_does_not_know_is_named_and_never_skipped(tiny_site, tmp_path, old, new, message):
    path = rewritten(
        tiny_site.model,
        tmp_path / "later",
        lambda name, data: data.replace(old, new) if name == archive.MANIFEST else data,
    )
    with pytest.raises(DriftlocError, match=f"later holds {message}"):
        Locator.load(path)
