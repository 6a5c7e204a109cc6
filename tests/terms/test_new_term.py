"""A term is one file."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from projects import ROOT

from driftloc import DriftlocError, Locator


@pytest.mark.slow
def test_the_documented_term_works_from_one_file_with_no_other_changed(table, tmp_path):
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "extending.md").read_text("utf-8"), re.DOTALL)[1]
    assert source.count("\n") < 50
    package = shutil.copytree(ROOT / "src" / "driftloc", tmp_path / "driftloc")
    (package / "terms" / "nearest.py").write_text(source)
    table.to_csv(tmp_path / "survey.csv", index=False)

    def driftloc(*arguments):
        command = [sys.executable, "-c", "from driftloc.cli.main import main; main()", *arguments, "--json"]
        output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)})
        return list(map(json.loads, output.splitlines()))

    (scores,) = driftloc("fit", "survey.csv", "-o", "model", "-S", "train.sources=[nearest]")
    assert list(scores["validation"]["weights"]) == ["nearest"]
    assert scores["validation"]["weights"]["nearest"] > 0
    assert scores["test"]["mde_m"] == scores["test"]["nearest"]["mde_m"] < 0.8 * scores["test"]["centroid_mde_m"]
    assert len({line["x"] for line in driftloc("locate", "model", "--table", "survey.csv")}) > 10
    with pytest.raises(DriftlocError, match="the term 'nearest'"):
        Locator.load(tmp_path / "model")
