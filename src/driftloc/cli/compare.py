"""driftloc compare: a model of your own beside ours and the baselines."""

import json
from pathlib import Path
from typing import Annotated

import typer

from driftloc.errors import DriftlocError


def compare(
    model: Annotated[
        str | None, typer.Argument(metavar="[FILE.py:CLASS]", help="A class with fit and predict.", show_default=False)
    ] = None,
    site: Annotated[str | None, typer.Option(metavar="NAME", help="demo, or a public dataset such as csu.")] = None,
    survey: Annotated[Path | None, typer.Option(metavar="TABLE", help="A survey table of your own.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="SESSION", help="End the survey with this session, and test the later ones.")
    ] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="SESSION", help="Leave out the test sessions before this one, as a pause.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as one JSON object.")] = False,
) -> None:
    """Score driftloc, the baselines and any model of your own, blind and on the same takes."""
    if (site is None) == (survey is None):
        raise DriftlocError("Give either --site NAME or --survey TABLE.")
    from tempfile import TemporaryDirectory

    from driftloc.comparison import results
    from driftloc.comparison.outside import load_class
    from driftloc.comparison.sites import SIMULATED, resplit, site_rows
    from driftloc.fitting import fit_rows, read_table
    from driftloc.params import Params
    from driftloc.surveys.rooms import NO_WALLS

    outside, params = load_class(model) if model else None, Params()
    with TemporaryDirectory() as scratch:
        rows, walls = read_table(survey) if survey else (site_rows(site or "", Path(scratch)), NO_WALLS)
        fitted = fit_rows(resplit(rows, until, resume), params, walls=walls)
        compared = results.compare(fitted, params, outside, (model or "").rpartition(":")[0])
    compared["simulated"] = site == SIMULATED
    for line in (*fitted.decoded.notes, *fitted.doubts, *compared["warnings"].values()):
        typer.echo(f"warning: {line}", err=True)
    print(
        json.dumps(compared) if as_json else "Simulated. " * compared["simulated"] + "\n".join(results.table(compared))
    )
