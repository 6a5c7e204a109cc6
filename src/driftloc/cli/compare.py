"""driftloc compare: a model of your own beside ours and the baselines."""

import json
from pathlib import Path
from typing import Annotated

import typer

from driftloc.errors import DriftlocError


def compare(
    model: Annotated[str, typer.Argument(metavar="FILE.py:CLASS", help="A class with fit and predict.")],
    site: Annotated[str | None, typer.Option(metavar="NAME", help="demo, or a public dataset such as csu.")] = None,
    survey: Annotated[Path | None, typer.Option(metavar="TABLE", help="A survey table of your own.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as one JSON object.")] = False,
) -> None:
    """Score a model of your own blind, beside driftloc and the baselines."""
    if (site is None) == (survey is None):
        raise DriftlocError("Give either --site NAME or --survey TABLE.")
    from tempfile import TemporaryDirectory

    from driftloc.comparison import results
    from driftloc.comparison.outside import load_class
    from driftloc.comparison.sites import SIMULATED, site_rows
    from driftloc.fitting import fit_rows, fit_table
    from driftloc.params import Params

    outside, params = load_class(model), Params()
    with TemporaryDirectory() as scratch:
        fitted = fit_table(survey, params) if survey else fit_rows(site_rows(site or "", Path(scratch)), params)
        compared = results.compare(fitted, params, outside, model.rpartition(":")[0])
    compared["simulated"] = site == SIMULATED
    for line in (*fitted.decoded.notes, *fitted.doubts, *compared["warnings"].values()):
        typer.echo(f"warning: {line}", err=True)
    print(
        json.dumps(compared) if as_json else "Simulated. " * compared["simulated"] + "\n".join(results.table(compared))
    )
