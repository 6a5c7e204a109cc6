"""The driftloc command. Each subcommand imports what it needs when it runs, so that start-up stays quick."""

import os
import sys
import warnings
from typing import Annotated

import typer

from driftloc.cli.adapt import adapt
from driftloc.cli.bench import bench
from driftloc.cli.check import check
from driftloc.cli.compare import compare
from driftloc.cli.convert import convert
from driftloc.cli.fit import fit
from driftloc.cli.info import info
from driftloc.cli.init import init
from driftloc.cli.locate import locate
from driftloc.cli.repro import PASS_THROUGH, repro
from driftloc.cli.status import status
from driftloc.cli.survey import survey
from driftloc.cli.track import track
from driftloc.errors import DriftlocError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (info, convert, survey, check, fit, compare, init, adapt, status, locate, track, bench):
    app.command()(command)
app.command(context_settings=PASS_THROUGH)(repro)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("driftloc"))
        raise typer.Exit


@app.callback()
def driftloc(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Wi-Fi CSI indoor positioning that keeps working as the building drifts."""


def main() -> None:
    # The matrices are too small for threads to pay for starting them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    warnings.showwarning = lambda message, *_, **__: typer.echo(f"warning: {message}", err=True)
    try:
        app()
    except DriftlocError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error}. Check the path, its permissions and the free space.")
    except ModuleNotFoundError as error:
        sys.exit(
            f"error: this command needs {error.name}, which a device install lacks. Use a full install of driftloc."
        )
