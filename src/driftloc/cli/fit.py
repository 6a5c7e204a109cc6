"""driftloc fit: a model from a survey table, without DVC."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from driftloc.errors import DriftlocError

if TYPE_CHECKING:
    from driftloc.fitting import Assessment, Fitted

SCORED = {"validation": "held-out reference captures", "test": "test captures, live"}


def fit(
    table: Annotated[Path, typer.Argument(help="The survey table, CSV or xlsx.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    rooms: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="The corners of the rooms, and their doors.")
    ] = None,
    network: Annotated[bool, typer.Option("--network", help="Train a network too. It takes minutes.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report, as HTML.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", "-S", metavar="OPTION=VALUE", help="Such as esc.run=20.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as one JSON object.")] = False,
) -> None:
    """Fit a model to a survey, and say how good it is."""
    from driftloc.atomic import check_replaceable
    from driftloc.evaluation.scores import headline
    from driftloc.fitting import assess, fit_table
    from driftloc.model.files import is_model_file, save_model
    from driftloc.params import Params

    check_replaceable(output, is_model_file, "a driftloc model", "-o")
    if report is not None:
        check_replaceable(report, lambda path: path.suffix.lower() in (".html", ".htm"), "an HTML page", "--report")
        if report.resolve() == output.resolve():
            raise DriftlocError(f"{output} cannot be both the model and the report. Give them different names.")
    params = Params(*map(_setting, settings or ()), source="--set")
    fitted = fit_table(table, params, network, rooms)
    save_model(output, fitted.model)
    has_truth = fitted.decoded.truth["true_x"].notna().any()
    found = assess(fitted, params) if has_truth or report else None
    if report is not None and found is not None:
        _write_report(report, table, fitted, found)
    scores: dict[str, Any] = {"validation": {"simulated": False, **fitted.model.validation}}
    if found is not None and found.scores.on_test:
        scores["test"] = {"simulated": False, **found.scores.metrics}
    for line in _remarks(fitted, found):
        typer.echo(f"warning: {line}", err=True)
    if as_json:
        print(json.dumps(scores))
    else:
        typer.echo("\n".join([*(headline(own, SCORED[name]) for name, own in scores.items()), f"Wrote {output}"]))


def _setting(text: str) -> Any:
    import yaml

    from driftloc.params import nested

    name, equals, value = text.partition("=")
    try:
        if equals and "." in name:
            # As text, which the option's own type then reads: YAML would take some addresses for numbers.
            return nested(name.strip(), yaml.load(value, yaml.BaseLoader))
    except yaml.YAMLError:
        pass
    raise DriftlocError(f"Cannot read --set {text}. Write it as SECTION.OPTION=VALUE, such as esc.run=20.")


def _remarks(fitted: Fitted, found: Assessment | None) -> Iterator[str]:
    from driftloc.evaluation.scores import verdicts

    yield from fitted.decoded.notes
    yield from fitted.doubts
    if found is None:
        yield from verdicts(fitted.held_out).values()
        return
    yield from found.scores.metrics["warnings"].values()
    yield from found.probes["warnings"].values()
    if alarms := [name for name, own in found.sessions.items() if own["alarm"]]:
        yield f"The survey no longer explains the test captures of {', '.join(alarms)}. Retake some points."


def _write_report(path: Path, table: Path, fitted: Fitted, found: Assessment) -> None:
    from tempfile import TemporaryDirectory

    from driftloc.report.site_page import Subject, write_page

    tallies = {stage: tally.figures() for stage, tally in found.tallies.items()}
    tallies["decode"]["notes"] = fitted.decoded.notes
    with TemporaryDirectory() as figures:
        findings = {"probes": found.probes, "adapt": {"sessions": found.sessions}, "tallies": tallies}
        write_page(path, Subject(table.stem, Path(figures)), fitted.model, found.scores, findings)
