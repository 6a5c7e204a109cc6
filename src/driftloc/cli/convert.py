"""driftloc convert: a capture's packets as a Parquet table."""

from pathlib import Path
from typing import Annotated

import typer


def convert(
    capture: Annotated[Path, typer.Argument(help="A capture of CSI, or scans. Its content tells its format.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The Parquet file to write.")],
) -> None:
    """Write a capture's packets to Parquet: a row each, with its header fields and CSI."""
    from driftloc.atomic import check_replaceable, replacing
    from driftloc.captures.parquet import write_parquet
    from driftloc.captures.reader import read_capture

    decoded = read_capture(capture)
    check_replaceable(output, _is_parquet, "a Parquet file", "-o")
    with replacing(output) as draft:
        write_parquet(decoded, draft)
    typer.echo(f"Wrote {len(decoded):,} packets to {output}")
    for reason, count in decoded.skipped.items():
        typer.echo(f"Skipped {count:,} x {reason}", err=True)
    if decoded.truncated:
        typer.echo(f"{capture} is truncated: it ends inside a record.", err=True)


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"
