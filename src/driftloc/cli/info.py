"""driftloc info: what a capture holds."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from driftloc.errors import DriftlocError

if TYPE_CHECKING:
    from driftloc.captures.capture import Capture

LISTED = 12


def info(
    capture: Annotated[Path, typer.Argument(help="A capture of CSI, or scans. Its content tells its format.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what a capture holds, and what could not be read. Exits with 1 if it gives no frame."""
    from driftloc.captures.reader import read_capture

    summary = {"file": str(capture), **summarise(decoded := read_capture(capture))}
    typer.echo(json.dumps(summary) if as_json else "\n".join(describe(summary)))
    if not summary["streams"]:
        raise DriftlocError(f"{capture} {decoded.why_no_frames()}")


def summarise(capture: Capture) -> dict[str, Any]:
    kinds = capture.kind_counts()
    times = [group.fields["time_ns"] for group in capture.groups]
    return {
        "formats": sorted({group.format.name for group in capture.groups}),
        "packets": len(capture),
        "skipped": sum(capture.skipped.values()),
        "skipped_reasons": capture.skipped,
        "truncated": capture.truncated,
        "duration_s": (max(int(time.max()) for time in times) - min(int(time.min()) for time in times)) / 1e9,
        "transmitters": capture.transmitters,
        "streams": [
            {
                "transmitter": transmitter,
                "layout": str(layout),
                "frames": frames,
                "kinds": kinds.get((transmitter, layout), {}),
            }
            for (transmitter, layout), frames in capture.frame_counts().items()
        ],
        "unframed": capture.unframed,
    }


def describe(summary: dict[str, Any]) -> list[str]:
    lines = [
        f"{summary['file']}: {', '.join(summary['formats'])}",
        f"{summary['packets']:,} packets in {summary['duration_s']:,.1f} s, {summary['skipped']:,} records skipped",
    ]
    if summary["truncated"]:
        lines.append("The file is truncated: it ends inside a record. The whole packets before that were read.")
    sections = {
        "Skipped records": summary["skipped_reasons"],
        "Packets by transmitter": summary["transmitters"],
        "Frames": {
            f"{row['transmitter']}  {row['layout']}{_kinds(row['kinds'])}": row["frames"] for row in summary["streams"]
        },
        "Packets in no frame": summary["unframed"],
    }
    for title, counts in sections.items():
        if counts:
            lines += [f"{title}:", *(f"{count:>11,}  {name}" for name, count in list(counts.items())[:LISTED])]
        if len(counts) > LISTED:
            lines.append(f"{'':>13}and {len(counts) - LISTED:,} more (see --json)")
    return lines


def _kinds(counts: dict[str, int]) -> str:
    return f" ({', '.join(f'{count:,} {kind}' for kind, count in counts.items())})" if len(counts) > 1 else ""
