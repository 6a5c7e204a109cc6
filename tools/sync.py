"""Rewrites the documented options in params.yaml and studies/params.yaml from their classes.

Run `make sync` after changing an option. Values set in those files are kept.
"""

import json
import pkgutil
import sys
import textwrap
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from driftloc.params import Params
from driftloc.pipeline.project import SITES_HEADING

ROOT = Path(__file__).parents[1]
AFTER_SITES = "# Sites whose source is a table"


def option_classes(package: str) -> dict[str, Any]:
    """Those that the package's modules define, by section."""
    sys.path.append(str(ROOT))
    names = [module.name for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")]
    classes = [value for name in names for value in vars(import_module(name)).values() if isinstance(value, type)]
    return {cls.section: cls for cls in classes if "section" in vars(cls) and cls.__module__ in names}


def documented(classes: dict[str, Any], sections: list[str], values: dict[str, Any]) -> list[str]:
    """The lines of `sections`, with each option's description and its current value."""
    lines = []
    for top in sections:
        lines += ["", f"{top}:"]
        for section in sorted(name for name in classes if name.split(".")[0] == top):
            indent = "  " * (1 + section.count("."))
            lines += [f"  {section.split('.')[1]}:"] if "." in section else []
            for option in fields(classes[section]):
                value = Params(values).values(section).get(option.name, getattr(classes[section](), option.name))
                flow = yaml.safe_dump(
                    [json.loads(json.dumps(value))], default_flow_style=True, width=999, sort_keys=False
                )
                comment = f"{indent}# "
                lines += textwrap.wrap(
                    option.metadata["description"], 118, initial_indent=comment, subsequent_indent=comment
                )
                lines.append(f"{indent}{option.name}: {flow.strip()[1:-1]}")
    return lines


def declared_sections() -> list[str]:
    """In the order of the pipeline."""
    stages = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"].values()
    names = [name for stage in stages for name in stage.get("do", stage).get("params", ()) if "." not in name]
    return list(dict.fromkeys(names))


def params_text() -> str:
    current, sections = (ROOT / "params.yaml").read_text(), declared_sections()
    values = yaml.safe_load(current)
    # Spelt out for each site: `dvc exp run -S` silently drops a change to a section that a YAML anchor shares.
    sites = {
        name: {section: dict(own.get(section) or {}) for section in dict.fromkeys([*sections, *own])}
        for name, own in values["sites"].items()
    }
    return "\n".join(
        [
            "# Defaults for every site. A site overrides them under `sites`, at the end.",
            *documented(option_classes("driftloc"), sections, values),
            "",
            SITES_HEADING + "# DVC needs each to list every section.",
            yaml.safe_dump({"sites": sites}, sort_keys=False),
            current[current.index(AFTER_SITES) :],
        ]
    )


def studies_text() -> str:
    current = (ROOT / "studies" / "params.yaml").read_text()
    values = yaml.safe_load(current)
    options = documented(option_classes("studies"), list(values["runs"]), values)
    heading = "# Options of the studies. Those of the method itself come from ../params.yaml."
    return "\n".join([heading, *options, "", current[current.index(SITES_HEADING) :]])


if __name__ == "__main__":
    for name, text in {"params.yaml": params_text(), "studies/params.yaml": studies_text()}.items():
        (ROOT / name).write_text(text)
