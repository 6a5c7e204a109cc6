"""A user's own DVC project, which runs the pipeline definition and the code of the installed package.

`src/driftloc` and `stages` are links into the installation, so DVC hashes the code that really runs.
"""

import hashlib
import logging
import os
import shutil
import subprocess
from io import StringIO
from pathlib import Path

import yaml
from dvc.repo import Repo
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from driftloc.atomic import replacing, write_text
from driftloc.errors import DriftlocError

SITE = "site"
MARKER = ".driftloc"  # Holds the hash of dvc.yaml as it was last written, which tells a user's edit from an upgrade.
SITES_HEADING = "# Sites\n"
UNHASHED = ("__pycache__", ".partial-*")  # What Python and a killed stage leave in folders that DVC hashes.
PACKAGE = Path(__file__).resolve().parents[1]
CREATED = (MARKER, ".dvc", ".gitignore", "dvc.yaml", "dvc.lock", "params.yaml", "stages", "src/driftloc")
IGNORED = """
# Links to the installed package, which `driftloc repro` makes.
/src/driftloc
/stages
# Raw captures hold the addresses of passing devices.
*.pcap
*.pcapng
*.pcap.gz
*.dat
"""


def shipped(name: str) -> Path:
    """A file or folder of the repository's root: a wheel's copy of it, or in a checkout the original."""
    copy = PACKAGE / "template" / f"{name}.in"
    return copy if copy.exists() else PACKAGE.parents[1] / name


def params_text(table: str | None) -> str:
    """The documented defaults, then one site, from `table` or else simulated."""
    text = shipped("params.yaml").read_text("utf-8")
    # Copies, or YAML would write the shared empty sections as aliases.
    site = {section: dict(values) for section, values in yaml.safe_load(text)["sites"]["demo"].items()}
    if table is not None:
        site = {section: {} for section in site}
        site["collect"] = {"source": "table", "table": table, "watch": f"data/{SITE}/checksums.txt"}
    rest = {"sites": {SITE: site}, "own_surveys": [SITE] * (table is not None)}
    return text[: text.index(SITES_HEADING)] + SITES_HEADING + yaml.safe_dump(rest, sort_keys=False)


def complete_params(path: Path) -> None:
    """Adds the sections that an upgrade has brought, since DVC needs each to be listed. All else is left as it is."""
    text, defaults = path.read_text("utf-8"), shipped("params.yaml").read_text("utf-8")
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 120
    try:
        document = editor.load(text)
        sections = list(yaml.safe_load(defaults)["sites"]["demo"])
        lacking = [(site, name) for site in document["sites"].values() for name in sections if name not in site]
    except (YAMLError, KeyError, TypeError, AttributeError) as error:
        raise DriftlocError(
            f"Cannot read the sites in {path} ({error}). Correct it, or restore it from git."
        ) from error
    # Each section of the defaults is a paragraph, which is copied with its comments.
    paragraphs = {paragraph.partition(":")[0]: paragraph for paragraph in defaults.split("\n\n")}
    added = "".join(f"\n{paragraphs[name]}\n" for name in sections if name not in document)
    if lacking or added:
        for site, name in lacking:
            site[name] = {}
        edited = StringIO()
        editor.dump(document, edited)
        write_text(path, edited.getvalue() + added)


def create(folder: Path, table: Path | None) -> None:
    """Makes `folder` a git and DVC project. Whatever it already holds is left alone."""
    taken = [name for name in (*CREATED, f"data/{SITE}", f"reports/{SITE}") if os.path.lexists(folder / name)]
    if taken:
        raise DriftlocError(f"{folder} already has {', '.join(taken)}. Name a new folder.")
    if shutil.which("git") is None:
        raise DriftlocError("A project needs git, which is not on the PATH. Install it.")
    folder.mkdir(parents=True, exist_ok=True)
    root = folder.resolve()
    if table is not None:
        table = table.parent.resolve() / table.name  # Captures lie beside the name given, even if it is a link.
        table = table.relative_to(root) if table.is_relative_to(root) else table
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    logging.getLogger("dvc.repo.init").setLevel(logging.WARNING)  # Its advice is not our next step.
    with Repo.init(str(root)) as repo, repo.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)
    (root / ".gitignore").write_bytes(shipped(".gitignore").read_bytes() + IGNORED.encode())
    (root / "params.yaml").write_bytes(params_text(table.as_posix() if table else None).encode())
    refresh(root)


def find_root(start: Path) -> Path:
    for folder in (start, *start.parents):
        if (folder / ".dvc").is_dir():
            return folder
    raise DriftlocError(f"{start} is not in a project. Change to one, or make one with `driftloc init`.")


def refresh(root: Path) -> None:
    """Brings the links, dvc.yaml and params.yaml in line with this installation."""
    for name, target in {"src/driftloc": PACKAGE, "stages": shipped("stages")}.items():
        link = root / name
        if link.exists() and not link.is_symlink():
            raise DriftlocError(f"{link} should be a link to the installed package. Move it away and run again.")
        if link.resolve() != target:
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(target, target_is_directory=True)

    ignored = root / ".dvcignore"
    rules = ignored.read_text("utf-8") if ignored.exists() else ""
    if missing := [rule for rule in UNHASHED if rule not in rules.split()]:
        write_text(ignored, "\n".join([rules, *missing, ""]))
    complete_params(root / "params.yaml")

    pipeline, marker, current = root / "dvc.yaml", root / MARKER, digest(shipped("dvc.yaml"))
    if pipeline.exists():
        written = marker.read_text("utf-8").strip()
        if written == current:
            return
        if digest(pipeline) not in (written, current):
            raise DriftlocError(
                f"{pipeline} was edited, and this version of driftloc has another pipeline. "
                "Move the file away, run again, and repeat your edits."
            )
    for path, content in ((pipeline, shipped("dvc.yaml").read_bytes()), (marker, f"{current}\n".encode())):
        with replacing(path) as draft:
            draft.write_bytes(content)


def digest(path: Path) -> str:
    """Of the text, so that git's line endings do not count as an edit."""
    return hashlib.sha256(path.read_text("utf-8").encode()).hexdigest()
