import re
import runpy

import pytest
import results
from projects import ROOT

from driftloc.surveys.simulator.site import TINY, write_site
from driftloc.terms import term

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("name", ["README.md", "docs/results.md"])
def test_the_tables_match_the_metrics_files(name):
    assert (ROOT / name).read_text("utf-8") == results.documents()[name], "run `make results`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("page", ["python.md", "extending.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(term, "_KNOWN", dict(term.known_terms()))
    write_site(TINY, tmp_path / "office")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert examples
    (tmp_path / "examples.py").write_text("\n".join(examples))
    runpy.run_path("examples.py")
