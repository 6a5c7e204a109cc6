"""Runs one step between Parquet tables. data/<site>/steps/<step> holds each link's fitted step and what it measured.

No step stores what it passes on unchanged. Reading applies the stored steps to what they measured, which is cheap.
"""

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any

from driftloc import archive
from driftloc.parallel import parallel_map
from driftloc.pipeline.site import Site
from driftloc.pipeline.store import link_file, read_labels, read_links, read_reference
from driftloc.pipeline.tables import TableWriter, read_table
from driftloc.steps.step import STEPS, Step
from driftloc.surveys.survey import OnDemand, Survey
from driftloc.tally import Tally

AnyStep = Step[Any, Any]


def run_step(site: Site, step: type[AnyStep]) -> dict[str, Tally]:
    """Fits `step` to what the steps before it give, and returns its tally for each link, by name."""
    survey, params = _read_through(site, STEPS.index(step.name)), site.params.of(step)
    with site.output(f"steps/{step.name}") as folder:

        def one_link(link: str) -> Tally:
            fitted, measurements = step.fit_measure(survey, link, params)
            archive.save(link_file(folder, link, "fit"), fitted)
            tally, tables = Tally(), {}
            with ExitStack() as stack:
                for take, data, measured in measurements:
                    tally += fitted.tally(data, measured)
                    for name, columns in measured.items():
                        if name not in tables:
                            tables[name] = stack.enter_context(TableWriter(link_file(folder, link, f"{name}.parquet")))
                        tables[name].write(take, columns)
            return tally

        queue = survey.largest_first()
        tallies = dict(zip(queue, parallel_map(one_link, queue, step.name), strict=True))
    return read_links(site).by_name(tallies)


def read_after(site: Site, step: type[AnyStep], skip: Collection[str] = ()) -> Survey[Any]:
    """The reference as `step` leaves it. The tables named in `skip` are not read."""
    return _read_through(site, STEPS.index(step.name) + 1, skip)


def read_step(site: Site, name: str, link: str) -> Any:
    return archive.load(link_file(site.data / "steps" / name, link, "fit"), Step)  # type: ignore[type-abstract]


def _read_through(site: Site, count: int, skip: Collection[str] = ()) -> Survey[Any]:
    """After the first `count` steps, starting from the last of them that needs no input."""
    start = max((index for index in range(count) if not Step.named(STEPS[index]).reads_input), default=None)
    survey: Survey[Any] | None = read_reference(site) if start is None else None
    for name in STEPS[start or 0 : count]:
        links = {link: _applied(site, name, link, survey, skip) for link in read_links(site).with_csi}
        survey = Survey(read_labels(site), links)
    assert survey is not None
    return survey


def _applied(site: Site, name: str, link: str, before: Survey[Any] | None, skip: Collection[str]) -> OnDemand[Any]:
    step, folder = read_step(site, name, link), site.data / "steps" / name
    files = {path.suffixes[-2][1:]: path for path in folder.glob(link_file(folder, link, "*.parquet").name)}
    tables = {table: read_table(path) for table, path in files.items() if table not in skip}

    def load(take: str) -> Any:
        measured = {table: takes[take] for table, takes in tables.items() if take in takes}
        return step.apply(None if before is None else before.links[link][take], measured)

    return OnDemand(next(iter(tables.values())) if before is None else before.links[link], load)
