"""Writes docs/results.md and the README's table from the metrics files in reports/."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from driftloc.evaluation.scores import METHODS
from driftloc.pipeline.site import read_json
from studies.audit_scores import PROTOCOLS
from studies.standings import RIVALS

ROOT = Path(__file__).parents[1]
HEADLINE = re.compile(r"(?<=<!-- headline -->\n).*(?=<!-- /headline -->)", re.DOTALL)


def documents() -> dict[str, str]:
    """The text that each file should have, by its path."""
    pages = Environment(loader=FileSystemLoader(ROOT / "tools"), undefined=StrictUndefined, trim_blocks=True)
    pages.filters |= {
        "m": "{:.2f}".format,
        "share": lambda value, digits=0: f"{100 * value:.{digits}f} %",
        "span": lambda row: "{mde_m:.2f} ({mde_low_m:.2f} to {mde_high_m:.2f})".format(**row),
        "change": lambda row: "{difference_m:+.2f} ({low_m:+.2f} to {high_m:+.2f})".format(**row),
    }
    pages.globals["simple"] = lambda rows: [
        (name, rows[name]) for name in (*RIVALS, "amplitude_rssi_nn") if name in rows and name != "centroid"
    ]
    sites = {
        site.name: {path.stem: read_json(path) for path in site.glob("*.json")} for site in (ROOT / "reports").iterdir()
    }
    results = pages.get_template("results.md.jinja").make_module({**sites, "methods": METHODS, "protocols": PROTOCOLS})
    readme = HEADLINE.sub(lambda _: results.headline(), (ROOT / "README.md").read_text("utf-8"))
    return {"docs/results.md": str(results).strip() + "\n", "README.md": readme}


if __name__ == "__main__":
    for name, text in documents().items():
        (ROOT / name).write_text(text, "utf-8")
