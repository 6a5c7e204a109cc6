import shutil

import pytest
import yaml
from typer.testing import CliRunner

from driftloc.cli.main import app
from driftloc.errors import DriftlocError
from driftloc.pipeline import project


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """Stands in for installing, in another place, a version whose pipeline differs."""

    def upgrade():
        package = tmp_path / "new" / "driftloc"
        (package / "template/stages.in").mkdir(parents=True)
        (package / "template/dvc.yaml.in").write_text("stages: {}\n")
        params = project.shipped("params.yaml").read_text().replace("    esc: {}\n", "    esc: {}\n    novel: {}\n")
        (package / "template/params.yaml.in").write_text(
            params.replace("\nesc:", "\nnovel:\n  # New.\n  size: 3\n\nesc:")
        )
        monkeypatch.setattr(project, "PACKAGE", package)
        return package

    return upgrade


def test_init_keeps_what_the_folder_holds(tmp_path):
    (tmp_path / "survey.csv").write_text("mine")
    project.create(tmp_path, tmp_path / "survey.csv")
    params = yaml.safe_load((tmp_path / "params.yaml").read_bytes())
    assert list(params["sites"]) == params["own_surveys"] == ["site"]
    assert params["sites"]["site"]["collect"]["table"] == "survey.csv"
    assert (tmp_path / "survey.csv").read_text() == "mine"


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(DriftlocError, match=r"already has params\.yaml"):
        project.create(tmp_path, None)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "either"), (["--demo", "--survey", "a.csv"], "either"), (["--survey", "gone.csv"], "no such table")],
)
def test_a_bad_command_makes_no_folder(tmp_path, arguments, message):
    with pytest.raises(DriftlocError, match=message):
        CliRunner().invoke(app, ["init", str(tmp_path / "site"), *arguments], catch_exceptions=False)
    assert not (tmp_path / "site").exists()


def test_an_upgrade_reaches_the_project(tmp_path, upgrade):
    root = tmp_path / "site"
    project.create(root, None)
    package = upgrade()
    project.refresh(root)
    assert (root / "src/driftloc").resolve() == package
    assert (root / "stages").resolve() == package / "template/stages.in"
    assert (root / "dvc.yaml").read_text() == "stages: {}\n"


def test_an_edited_pipeline_is_never_overwritten(tmp_path, upgrade):
    root = tmp_path / "site"
    project.create(root, None)
    (root / "dvc.yaml").write_text("mine")
    project.refresh(root)
    upgrade()
    with pytest.raises(DriftlocError, match="was edited"):
        project.refresh(root)
    assert (root / "dvc.yaml").read_text() == "mine"


def test_a_copy_of_the_code_is_refused_since_it_is_not_what_runs(tmp_path):
    project.create(tmp_path, None)
    (tmp_path / "stages").unlink()
    shutil.copytree(project.shipped("stages"), tmp_path / "stages")
    with pytest.raises(DriftlocError, match="should be a link"):
        project.refresh(tmp_path)


def test_an_upgrade_adds_its_sections_and_keeps_the_users_values_and_comments(tmp_path, upgrade):
    path = tmp_path / "site" / "params.yaml"
    project.create(path.parent, None)
    path.write_text(path.read_text().replace("  run: 12\n", "  run: 31  # Mine.\n"))
    before = yaml.safe_load(path.read_text())
    upgrade()
    project.refresh(path.parent)
    before["sites"]["site"]["novel"] = {}
    assert yaml.safe_load(path.read_text()) == before | {"novel": {"size": 3}}
    assert "run: 31  # Mine." in path.read_text()
    assert "# New." in path.read_text()
