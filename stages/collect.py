"""Copies the site's captures and its survey table into the project."""

from pathlib import Path
from tempfile import TemporaryDirectory

from driftloc import archive
from driftloc.errors import DriftlocError
from driftloc.parallel import progress
from driftloc.pipeline.site import Site, run_stage, write_json
from driftloc.surveys.collect import DATASETS, CollectParams, read_dataset, store
from driftloc.surveys.rooms import NO_WALLS, read_drawn
from driftloc.surveys.simulator.site import SimulatorParams, write_site
from driftloc.surveys.table import read_survey


def main(site: Site) -> None:
    params = site.params[CollectParams]
    title, credit = site.name, ""
    left_out: list[str] = []
    with site.output("collect") as folder, TemporaryDirectory(dir=folder) as scratch:
        if params.source == "simulator":
            title = "Simulated building"
            survey = read_survey(write_site(site.params[SimulatorParams], Path(scratch)))
        elif params.source == "table":
            if params.watch != (checksums := f"data/{site.name}/checksums.txt"):
                raise DriftlocError(
                    f"params.yaml: a retaken capture would go unnoticed. Set sites.{site.name}.collect.watch to "
                    f"{checksums}, and add {site.name} to own_surveys."
                )
            survey = read_survey(params.table)
        else:
            dataset = DATASETS[params.source]
            title, credit = dataset.title, dataset.credit
            survey, left_out = read_dataset(dataset, site.data.parent / ".downloads", Path(scratch), progress)
        store(survey, params.table or title, folder)
        walls = read_drawn(params.table, params.rooms or None, survey["floor"]) if params.table else NO_WALLS
        archive.save(folder / "walls.fit", walls)
        source = {"simulated": params.source == "simulator", "title": title, "credit": credit, "left_out": left_out}
        write_json(folder / "source.json", source)
    roles = survey["role"].value_counts()
    print(f"{site.name}: {roles['reference']} reference and {roles.get('test', 0)} test captures")
    for reason in left_out:
        print(f"left out: {reason}")


if __name__ == "__main__":
    run_stage(main)
