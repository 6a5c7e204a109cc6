"""Renders a page that opens offline. Every value is escaped, figures are embedded, and no script runs."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from driftloc.evaluation.discriminator import ALIGNMENTS
from driftloc.evaluation.scores import interval_words
from driftloc.report.checks import MASKS_BEATEN, UNTRAINED_LIMIT, faithful, learnt

UNITS = (("days", 86_400), ("hours", 3_600), ("minutes", 60), ("seconds", 1))


def render(template: str, *folders: Path, **context: Any) -> str:
    """`folders` hold templates beside the package's own."""
    loader = FileSystemLoader([*folders, Path(__file__).with_name("templates")])
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters |= {
        "png": _embedded,
        "number": _number,
        "signed": _signed,
        "percent": _percent,
        "interval": interval_words,
        "duration": _duration,
    }
    pages.tests |= {"faithful": faithful, "learnt": learnt}
    pages.globals.update(alignments=ALIGNMENTS, masks_beaten=MASKS_BEATEN, untrained_limit=UNTRAINED_LIMIT)
    return pages.get_template(template).render(context)


def data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _embedded(path: Path) -> str:
    return data_address(path.read_bytes(), "image/png")


def _number(value: float | None, digits: int = 2) -> str:
    return "n/a" if value is None else f"{value:,.{digits}f}"


def _signed(value: float, digits: int = 2) -> str:
    return f"{value:+z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def _percent(share: float | None, digits: int = 0) -> str:
    return "n/a" if share is None else f"{100 * share:.{digits}f}\N{NO-BREAK SPACE}%"


def _duration(seconds: float) -> str:
    unit, length = next((each for each in UNITS if seconds >= 2 * each[1]), UNITS[-1])
    return f"{seconds / length:.3g} {unit}"
