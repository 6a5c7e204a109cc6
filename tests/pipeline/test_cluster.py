"""Where a job runs does not change what it writes."""

import os
import subprocess
import sys

import pytest
from distributed import LocalCluster
from projects import ROOT, TOP_ROW, make_site, run_stages

from driftloc import DriftlocError
from driftloc.parallel import parallel_map

pytestmark = pytest.mark.slow

PARALLEL = ("decode", "forensics", "mfsd", "esc", "features", "coral", "train", "predict", "gradcam")
STAGES = (*TOP_ROW, "adapt", "predict", "gradcam")


def test_dask_gives_the_same_tables_as_one_process(tiny_site, tmp_path, monkeypatch):
    site = make_site(tmp_path)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        monkeypatch.setenv("DRIFTLOC_SCHEDULER", cluster.scheduler_address)
        workers = parallel_map(lambda _: os.getpid(), range(8), "workers")
        run_stages(site, STAGES)
        assert cluster.scheduler.n_tasks >= 8 + 3 * (len(PARALLEL) - 1)
    assert os.getpid() not in workers
    tables = [path.relative_to(site.data) for path in site.data.rglob("*.parquet")]
    assert len(tables) > 30
    assert [name for name in tables if (site.data / name).read_bytes() != (tiny_site.data / name).read_bytes()] == []


def test_two_local_workers_give_the_same_tables_as_one(tiny_site, tmp_path):
    site = make_site(tmp_path)
    run_stages(site, ["collect"])
    for stage in ("decode", "forensics"):
        command = [sys.executable, ROOT / "stages" / f"{stage}.py", site.name]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"DRIFTLOC_JOBS": "2"}, check=True)
    ours, theirs = (
        {path.name: path.read_bytes() for path in (each.data / "steps" / "repair").iterdir()}
        for each in (site, tiny_site)
    )
    assert ours == theirs


def test_a_mistyped_scheduler_address_gives_the_remedy(monkeypatch):
    monkeypatch.setenv("DRIFTLOC_SCHEDULER", "tpc://127.0.0.1:1")
    with pytest.raises(DriftlocError, match="unset DRIFTLOC_SCHEDULER"):
        parallel_map(abs, [1], "job")
