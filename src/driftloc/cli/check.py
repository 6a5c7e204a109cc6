"""driftloc check: what is wrong with a survey, and which points to retake."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftloc.errors import DriftlocError

if TYPE_CHECKING:
    import pandas as pd

    from driftloc.surveys.review import Review

FITTED_PACKETS = 140  # One burst is enough to show a wrong place, and the surveyor is waiting.


def check(
    table: Annotated[Path, typer.Argument(help="The survey table, CSV or xlsx.")],
    map_file: Annotated[
        Path | None, typer.Option("--map", help="The coverage map to write.", show_default="<table>-coverage.png")
    ] = None,
) -> None:
    """Show what is wrong with a survey and which points to retake. Exits with 1 if anything is."""
    from driftloc.parallel import progress
    from driftloc.report.coverage import draw_coverage
    from driftloc.surveys.places import with_places
    from driftloc.surveys.review import review, summarise
    from driftloc.surveys.table import read_survey

    map_file = map_file or Path(f"{table.stem}-coverage.png")
    if map_file.suffix.lower() != ".png":
        raise DriftlocError(f"{map_file}: the map is a PNG. Give --map a name that ends in .png.")
    survey = with_places(read_survey(table))
    found = review(survey, map(summarise, progress(survey["capture"].tolist(), "reading captures")))
    doubts = doubtful_rows(survey, found)
    typer.echo("\n".join(describe(survey, found, doubts)))
    if survey["x"][survey["role"] == "reference"].notna().any():
        draw_coverage(map_file, table.name, survey, found)
        typer.echo(f"Coverage map: {map_file}")
    if found.retake or found.mistakes:
        raise typer.Exit(1)


def doubtful_rows(survey: pd.DataFrame, found: Review) -> list[str]:
    """What fitting says of the coordinates of the reference rows that need no retake."""
    from driftloc.fitting import fit_decoded
    from driftloc.params import Params
    from driftloc.surveys.content import with_takes
    from driftloc.surveys.decoding import decode
    from driftloc.surveys.links import DecodeParams
    from driftloc.surveys.places import standing
    from driftloc.surveys.rooms import NO_WALLS

    sound = standing(survey[~survey["row"].isin(list(found.retake))])
    if found.mistakes or sound.empty:
        return []
    try:
        rows = with_takes(sound, "The table")
        return fit_decoded(rows, decode(rows, DecodeParams(), NO_WALLS).brief(FITTED_PACKETS), Params()).doubts
    except DriftlocError as error:
        return [f"The coordinates could not be checked against the signals. {error}"]


def describe(survey: pd.DataFrame, found: Review, doubts: list[str]) -> Iterator[str]:
    from driftloc.captures.stream import SCANS
    from driftloc.surveys.review import LINKS

    reference = survey[survey["role"] == "reference"]
    takes, tests = reference.drop_duplicates("first_row"), (survey["role"] == "test").sum()
    still, walks = takes[takes["waypoints"].isna()], takes["waypoints"].notna().sum()
    where = f"at {len(still.drop_duplicates(['floor', 'x', 'y']))} points" + f" and along {walks} walks" * bool(walks)
    if takes["x"].isna().all():
        where = f"in {len(takes.drop_duplicates(['floor', 'room']))} rooms"
    floors = f" on {count} floors" if (count := reference["floor"].nunique()) > 1 else ""
    yield f"{len(reference)} reference captures {where}{floors}, and {tests} test captures"
    links = found.links
    for ap, heard in found.reception.groupby("ap"):
        name = ap if ap == SCANS else f"{'receiver' if links.names[ap] in links.receivers else 'AP'} {links.names[ap]}"
        yield f"  {name}: {len(heard.drop_duplicates(['floor', 'x', 'y']))} points, {links.layouts[ap]}"
    for name in sorted(set(links.receivers) - set(links.names.values())):
        yield f"  receiver {name}: {'RSSI alone' if SCANS in links.names else 'hears the device at too few points'}"
    if not links.names:
        yield (
            f"No transmitter has {LINKS.min_frames} packets at each of {LINKS.min_points} reference points. "
            "Survey more points."
        )
    yield from found.notes
    yield from found.mistakes
    yield from doubts
    yield "Retake:" if found.retake else "Nothing to retake."
    for row in survey[survey["row"].isin(list(found.retake))].itertuples():
        point = f", point {row.point}" * bool(row.point) + f", receiver {row.receiver}" * bool(row.receiver)
        yield f"  row {row.row}{point}, {row.file}: {'; '.join(found.retake[row.row])}"
