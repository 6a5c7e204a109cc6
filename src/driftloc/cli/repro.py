"""driftloc repro: `dvc repro` with this installation's Python."""

import os
import sys
from contextlib import chdir
from pathlib import Path

import typer

# Register the command with these, so that DVC's own options reach it.
PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True}


def repro(context: typer.Context) -> None:
    """Run whatever is out of date in this project. Further arguments go to `dvc repro`."""
    from dvc.cli import main as dvc
    from dvc.config import Config

    from driftloc.pipeline.project import MARKER, SITE, find_root, refresh

    root = find_root(Path.cwd())
    if (root / MARKER).exists():  # The repository itself has the real files.
        refresh(root)
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    with chdir(root):
        status = dvc(["repro", *context.args])
    report = root / "reports" / SITE / "report.html"
    if status == 0 and not context.args and report.exists():
        if not Config(str(root / ".dvc"))["remote"]:
            typer.echo("This project has no remote, so skip `dvc push`: everything is on this machine.")
        typer.echo(f"Open {os.path.relpath(report)}")
    raise typer.Exit(status)
