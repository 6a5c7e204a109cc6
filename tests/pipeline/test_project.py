"""A user's project under real DVC and git. The whole chain runs once, and each test works on a copy."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from projects import shrink

from driftloc.surveys.simulator.site import TINY, write_site

pytestmark = pytest.mark.slow

BIN = Path(sys.executable).parent
KEY, SECRET = "test-key", "test-secret"
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "GIT_"))},
    "AWS_EC2_METADATA_DISABLED": "true",
    "DRIFTLOC_JOBS": "1",
    "DVC_NO_ANALYTICS": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,  # So no identity.
    "no_proxy": "127.0.0.1",
}


def run(folder, program, *arguments):
    command = [program if program == "git" else BIN / program, *arguments]
    result = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def repro(folder, *arguments):
    """The stages that ran, apart from the one that always does."""
    output = run(folder, "driftloc", "repro", *arguments)
    return set(re.findall(r"Running stage '(\w+)@site'", output)) - {"checksum"}


def commit(folder):
    run(folder, "git", "add", ".")
    run(folder, "git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Run")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A committed project. Its table lies outside it and omits the last capture; spare.csv has that row."""
    folder = tmp_path_factory.mktemp("finished")
    table = write_site(TINY, folder / "my survey")
    *rows, spare = table.read_text().splitlines(keepends=True)
    table.write_text("".join(rows))
    table.with_name("spare.csv").write_text(spare)
    run(folder, "driftloc", "init", "site", "--survey", "my survey/survey.csv")
    shrink(folder / "site/params.yaml")
    assert {"collect", "train", "report"} <= repro(folder / "site")
    commit(folder / "site")
    shutil.copytree(table.parent, folder / "original")
    return folder


@pytest.fixture
def survey(finished):
    """The survey's folder, which is put back after the test."""
    yield finished / "my survey"
    shutil.copytree(finished / "original", finished / "my survey", dirs_exist_ok=True)


@pytest.fixture
def site(finished, tmp_path):
    return shutil.copytree(finished / "site", tmp_path / "site", symlinks=True)


def test_a_new_test_capture_retrains_nothing(site, survey):
    with (survey / "survey.csv").open("a") as table:
        table.write((survey / "spare.csv").read_text())
    ran = repro(site)
    assert {"predict", "evaluate", "report"} <= ran
    assert not ran & {"forensics", "mfsd", "esc", "features", "coral", "augment", "train", "export", "gradcam"}
    assert len(pd.read_parquet(site / "reports/site/predictions.parquet")) == 8


def test_a_capture_retaken_under_the_same_name_is_noticed(site, survey):
    shutil.copyfile(survey / (survey / "spare.csv").read_text().split(",")[0], survey / "day00/reference_P1.pcap")
    assert repro(site, "forensics@site") == {"collect", "decode", "forensics"}


def test_metrics_diff_shows_a_changed_parameter(site):
    params = site / "params.yaml"
    params.write_text(params.read_text().replace("  - rssi\n", ""))
    assert "train" in (ran := repro(site, "train@site"))
    assert "features" not in ran
    commit(site)
    change = json.loads(run(site, "dvc", "metrics", "diff", "HEAD~1", "HEAD", "--json"))
    assert change["reports/site/validation.json"]["mde_m"]["diff"] != 0


@pytest.fixture
def folder_remote(tmp_path):
    return {"url": str(tmp_path / "remote")}


@pytest.fixture
def s3_remote(tmp_path):
    """A bucket on a real S3 server that listens on loopback only."""
    s3fs = pytest.importorskip("s3fs")
    if shutil.which("weed") is None:
        pytest.skip("SeaweedFS's `weed` is not on the PATH")
    listeners = [f"{part}.port{grpc}" for part in ("s3", "master", "volume", "filer") for grpc in ("", ".grpc")]
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in listeners]
    user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    home = tmp_path / "weed"
    home.mkdir()
    (home / "s3.json").write_text(json.dumps({"identities": [user]}))
    options = "-s3 -s3.config=s3.json -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false"
    options += " -s3.port.iceberg=0 -master.volumeSizeLimitMB=64 -filer.localSocket=filer -s3.localSocket=s3"
    options += "".join(f" -{name}={port}" for name, port in zip(listeners, ports, strict=True))
    with (home / "log").open("wb") as log:
        server = subprocess.Popen(["weed", "server", *options.split()], cwd=home, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 90
        while not answers(ports[0]):
            assert server.poll() is None and time.monotonic() < deadline, (home / "log").read_text()  # noqa: PT018
            time.sleep(0.2)
        endpoint = f"http://127.0.0.1:{ports[0]}"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "environ", ENVIRONMENT)
            s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=endpoint).mkdir("team")
        yield {"url": "s3://team/driftloc", "endpointurl": endpoint, "access_key_id": KEY, "secret_access_key": SECRET}
    finally:
        server.kill()
        server.wait()


def answers(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("kind", ["folder_remote", "s3_remote"])
def test_a_fresh_clone_pulls_and_recomputes_nothing(site, survey, tmp_path, request, kind):
    settings = "".join(f"{name} = {value}\n" for name, value in request.getfixturevalue(kind).items())
    remote = f"[core]\nremote = team\n['remote \"team\"']\n{settings}"
    clone = tmp_path / "clone"
    run(tmp_path, "git", "clone", site, clone)
    for folder in (site, clone):
        (folder / ".dvc/config.local").write_text(remote)
    run(site, "dvc", "push")
    run(clone, "dvc", "pull")
    assert repro(clone) == set()
    assert run(clone, "git", "status", "--short") == ""
    for output in ("data/site/model.driftloc", "reports/site/report.html"):
        assert (clone / output).read_bytes() == (site / output).read_bytes()

    shutil.rmtree(survey)  # As on a machine that never had the raw files.
    assert repro(clone, "--downstream", "decode@site") == set()
