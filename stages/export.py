"""Seals the steps, terms and networks in one model file."""

from dataclasses import replace

from driftloc import archive
from driftloc.model.files import save_model
from driftloc.model.fit import seal, with_survey
from driftloc.model.model import Model
from driftloc.model.routes import Routes
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import read_step
from driftloc.pipeline.store import read_links
from driftloc.steps.step import STEPS
from driftloc.surveys.rooms import Walls


def main(site: Site) -> None:
    model = archive.load(site.data / "train" / "model.fit", Model)
    graphs = archive.load(site.data / "train" / "graphs.fit", dict[str, bytes])
    links = model.links | {
        address: replace(link, steps=tuple(read_step(site, step, address) for step in STEPS))
        for address, link in model.csi_links.items()
    }
    routes = next(iter(archive.load(site.data / "routes.fit", list[Routes])), None)
    model = with_survey(
        replace(model, links=links),
        read_links(site),
        archive.load(site.data / "reference" / "walls.fit", Walls),
        routes,
    )
    save_model(site.model, seal(model, site.params, graphs, site.source["simulated"]))
    print(f"{site.label}: wrote {site.model.relative_to(site.root)}, {site.model.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    run_stage(main)
