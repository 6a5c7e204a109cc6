"""A stage's view of its site: params, paths and outputs."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

from driftloc.arrays import plain
from driftloc.atomic import replacing, write_text
from driftloc.errors import DriftlocError
from driftloc.parallel import one_thread
from driftloc.params import Params, require_known
from driftloc.tally import Tally

LONGEST_NAME = 200


@dataclass(frozen=True)
class Site:
    name: str
    root: Path

    @property
    def data(self) -> Path:
        return self.root / "data" / self.name

    @property
    def reports(self) -> Path:
        return self.root / "reports" / self.name

    @property
    def model(self) -> Path:
        return self.data / "model.driftloc"

    @property
    def source(self) -> dict[str, Any]:
        """Where the captures came from: `simulated`, `title`, `credit`, `left_out`."""
        return read_json(self.data / "reference" / "source.json")

    @property
    def label(self) -> str:
        """The name to show beside any figure."""
        return f"{self.name} (simulated)" if self.source["simulated"] else self.name

    @cached_property
    def params(self) -> Params:
        """The defaults of params.yaml, under the site's own sections."""
        return site_params(self.root / "params.yaml", self.name)

    @contextmanager
    def output(self, name: str) -> Iterator[Path]:
        """An empty folder that becomes data/<site>/<name> only when the block succeeds."""
        with replacing(self.data / name) as folder:
            folder.mkdir()
            yield folder

    def state_file(self, session: str, folder: Path | None = None) -> Path:
        name = quote(session, safe="") or "test"
        if len(name) > LONGEST_NAME:  # A letter outside ASCII takes six characters or more.
            name = f"{name[:LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        return (folder or self.data / "state") / f"{name}.state"

    def figure(self, name: str) -> Path:
        return self.reports / "figures" / f"{name}.png"

    def write_metrics(self, name: str, metrics: dict[str, Any]) -> None:
        """Writes reports/<site>/<name>.json."""
        write_json(self.reports / f"{name}.json", {"simulated": self.source["simulated"], **metrics})

    def report_tallies(self, stage: str, groups: Mapping[str, Tally], **extra: object) -> None:
        """Prints the totals, and writes them and each group's to reports/<site>/stages/<stage>.json."""
        total = sum(groups.values(), Tally())
        by_group = {name: tally.figures() for name, tally in groups.items()}
        self.write_metrics(f"stages/{stage}", {**total.figures(), **extra, "by": by_group})
        print(f"{self.label} {stage}: {total}")

    def write_plot(self, name: str, csv: str) -> None:
        """Writes reports/<site>/plots/<name>.csv, for `dvc plots`."""
        write_text(self.reports / "plots" / f"{name}.csv", csv)


def site_params(path: Path, site: str) -> Params:
    try:
        document = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (OSError, yaml.YAMLError) as error:
        raise DriftlocError(f"Cannot read {path}: {error}") from error
    require_known([site], document["sites"], f"{path}: site")
    require_known(document["sites"][site], document, f"{path}: in sites.{site}, section")
    return Params(document, document["sites"][site], source=str(path))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(plain(value), indent=2) + "\n")


def run_stage(stage: Callable[[Site], None]) -> None:
    """Runs a stage on the site named on the command line, from the project's root."""
    if len(sys.argv) != 2:
        sys.exit(f"usage: python {sys.argv[0]} SITE")
    try:
        with one_thread():
            stage(Site(sys.argv[1], Path.cwd()))
    except DriftlocError as error:
        sys.exit(f"error: {error}")
