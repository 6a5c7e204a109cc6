import hashlib
import shutil
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from driftloc.errors import DriftlocError
from driftloc.surveys.collect import read_dataset, store
from driftloc.surveys.datasets.csu import CSU
from driftloc.surveys.datasets.fetch import fetch
from driftloc.surveys.datasets.polyu import POLYU
from driftloc.surveys.simulator.site import TINY, write_site
from driftloc.surveys.table import read_survey

FILES = {"data/a.pcap": b"first", "data/b.pcap": b"second", "data/c.pcap": b"third"}


def quietly(items, description):
    return items


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    """A small dataset whose host is a loopback port on which nothing listens."""
    monkeypatch.delenv("DRIFTLOC_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "published/csu/data").mkdir(parents=True)
    for name, content in FILES.items():
        (tmp_path / "published/csu" / name).write_bytes(content)
    checksums = tmp_path / "list.sha256"
    checksums.write_text("".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in FILES.items()))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield replace(CSU, url=f"http://127.0.0.1:{closed.getsockname()[1]}/", checksums=checksums)


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Serves the published files on loopback, notes each request, and hangs up half-way through those in `cut`."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not server.refusals:
                return super().do_GET()
            self.send_response(server.refusals.pop(0))
            self.send_header("Retry-After", "7")
            return self.end_headers()

        def copyfile(self, source, target):
            server.requests.append(self.path[1:])
            target.write(source.read(2 if self.path[1:] in server.cut else -1))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "published/csu")) as server:
        server.requests, server.cut, server.url = [], set(), f"http://127.0.0.1:{server.server_port}/"
        server.refusals, server.waits = [], []
        monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=server.waits.append))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_broken_download_resumes(dataset, host, tmp_path):
    dataset = replace(dataset, url=host.url)
    host.cut = {"data/b.pcap"}
    with pytest.raises(DriftlocError, match=r"b\.pcap.* resume"):
        fetch(dataset, tmp_path / "downloads", quietly)
    assert [path.name for path in (tmp_path / "downloads/csu/data").iterdir()] == ["a.pcap"]

    host.cut, host.requests = set(), []
    folder = fetch(dataset, tmp_path / "downloads", quietly)
    assert host.requests == ["data/b.pcap", "data/c.pcap"]
    assert {name: (folder / name).read_bytes() for name in FILES} == FILES


def test_a_busy_server_is_waited_for_as_it_asks(dataset, host, tmp_path):
    host.refusals = [429, 503, 429, 429]
    folder = fetch(replace(dataset, url=host.url), tmp_path / "downloads", quietly)
    assert host.waits == [7] * 4
    assert {name: (folder / name).read_bytes() for name in FILES} == FILES


@pytest.mark.parametrize(("status", "words"), [(404, "404 Not Found. .* moved"), (503, "503 .* later")])
def test_a_refusal_is_named(dataset, host, tmp_path, status, words):
    host.refusals = [status] * 99
    with pytest.raises(DriftlocError, match=words):
        fetch(replace(dataset, url=host.url), tmp_path / "downloads", quietly)


def test_a_changed_file_is_not_kept(dataset, host, tmp_path):
    (tmp_path / "published/csu/data/a.pcap").write_bytes(b"other")
    with pytest.raises(DriftlocError, match="wrong checksum"):
        fetch(replace(dataset, url=host.url), tmp_path / "downloads", quietly)
    assert not list((tmp_path / "downloads/csu/data").iterdir())


def test_offline_the_error_names_every_way_on(dataset, tmp_path):
    with pytest.raises(DriftlocError, match=r"when online.*DRIFTLOC_DATA.*make demo"):
        fetch(dataset, tmp_path / "downloads", quietly)


def test_a_local_copy_is_found_from_the_projects_root_and_checked(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "project"))
    monkeypatch.setenv("DRIFTLOC_DATA", "../published")
    folder = fetch(dataset, tmp_path / "downloads", quietly)
    assert folder == tmp_path / "published/csu"
    (folder / "data/c.pcap").write_bytes(b"other")
    with pytest.raises(DriftlocError, match=r"c\.pcap is not the published file"):
        fetch(dataset, tmp_path / "downloads", quietly)
    (folder / "data/a.pcap").unlink()
    with pytest.raises(DriftlocError, match=r"a\.pcap is missing"):
        fetch(dataset, tmp_path / "downloads", quietly)


def test_an_archive_is_checked_file_by_file_wherever_it_comes_from(dataset, host, tmp_path, monkeypatch):
    dataset = replace(dataset, url=host.url + "all.zip", zipped=True)
    shutil.make_archive(tmp_path / "all", "zip", tmp_path / "published")  # Under a folder, as a server packs it.
    (tmp_path / "published/csu/all.zip").write_bytes(b"an error page")
    with pytest.raises(DriftlocError, match=r"wrong checksum.*csu\.zip"):
        fetch(dataset, tmp_path / "downloads", quietly)
    shutil.move(tmp_path / "all.zip", tmp_path / "published/csu/all.zip")
    for _ in range(2):
        folder = fetch(dataset, tmp_path / "downloads", quietly)
        assert {name: (folder / name).read_bytes() for name in FILES} == FILES
    assert host.requests == ["all.zip"] * 2

    monkeypatch.setenv("DRIFTLOC_DATA", str(tmp_path / "downloads"))
    assert (fetch(dataset, tmp_path / "unused", quietly) / "data/a.pcap").read_bytes() == b"first"
    (tmp_path / "published/csu/data/a.pcap").write_bytes(b"other")
    shutil.make_archive(tmp_path / "downloads/csu", "zip", tmp_path / "published/csu/data/..")
    with pytest.raises(DriftlocError, match="does not hold the published files"):
        fetch(dataset, tmp_path / "unused", quietly)


def test_csu_matches_the_joined_table(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTLOC_DATA", str(shared / "datasets"))
    survey, left_out = read_dataset(CSU, tmp_path, tmp_path, quietly)
    expected = pd.read_csv(shared / "datasets/csu-points.csv").set_index("file").sort_index()
    survey = survey.set_index("file").sort_index()
    assert survey.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(survey[["x", "y", "rssi"]], expected[["x", "y", "rssi"]], atol=0.001)
    assert survey["point"].tolist() == expected["point"].tolist()
    assert survey["role"].tolist() == expected["role"].replace("ref", "reference").tolist()
    assert len(left_out) == 3


def test_polyu_has_its_days_and_dates(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTLOC_DATA", str(shared / "datasets"))
    survey, _ = read_dataset(POLYU, tmp_path, tmp_path, quietly)
    assert survey.groupby("role")["session"].agg(["min", "max", "size"]).to_numpy().tolist() == [
        ["d02", "d18", 136],
        ["d19", "d26", 112],
    ]
    assert survey["date"].is_monotonic_increasing
    assert survey["date"].iloc[[0, -1]].tolist() == ["2020-11-17", "2021-03-19"]


def test_what_is_stored_does_not_depend_on_where_the_survey_lies(tmp_path):
    def stored(name):
        (tmp_path / name).mkdir()
        store(read_survey(write_site(TINY, tmp_path / f"raw-{name}")), "survey.csv", tmp_path / name)
        return {path.name: path.read_bytes() for path in (tmp_path / name).rglob("*") if path.is_file()}

    files = stored("here")
    assert files == stored("there")
    row = pd.read_parquet(tmp_path / "here/survey.parquet").iloc[-1]
    assert files[row["take"]] == (tmp_path / "raw-here" / row["file"]).read_bytes()


def test_copies_and_empty_files_are_refused_by_row(tmp_path):
    survey = read_survey(write_site(TINY, tmp_path))
    shutil.copyfile(survey["capture"][0], survey["capture"][12])
    (tmp_path / survey["file"][1]).write_bytes(b"")
    with pytest.raises(DriftlocError, match=r"row 3: .* is empty.*\nrow 14: .* in row 2, so it would be both"):
        store(survey, "survey.csv", tmp_path)
