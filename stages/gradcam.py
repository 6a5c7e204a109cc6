"""Attributes each network's answers to subcarriers, and checks the attribution."""

from dataclasses import asdict

from driftloc import archive
from driftloc.network.gradcam import Explanation, GradcamParams, explain
from driftloc.network.training import Weights, stack_examples
from driftloc.parallel import parallel_map
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import read_step
from driftloc.pipeline.store import read_links
from driftloc.pipeline.tables import TableWriter
from driftloc.pipeline.windows import read_windows
from driftloc.steps.features import Features


def main(site: Site) -> None:
    index, windows, params = read_links(site), read_windows(site), site.params[GradcamParams]
    networks = archive.load(site.data / "train" / "networks.fit", dict[str, Weights])

    def one_link(link: str) -> Explanation:
        return explain(networks[link].build(), stack_examples(windows, link)[0], index.layouts[link].chains, params)

    names = {link: name for link, name in index.names.items() if link in networks}
    explanations, checks = parallel_map(one_link, list(names), "gradcam"), {}
    with site.output("gradcam") as folder, TableWriter(folder / "attribution.parquet") as table:
        for (link, name), explanation in zip(names.items(), explanations, strict=True):
            checks[name] = asdict(explanation)
            shares = {key: checks[name].pop(key) for key in ("attribution", "untrained")}
            table.write(name, {"subcarrier": read_step(site, Features.name, link).front_end.subcarriers, **shares})
    site.write_metrics("gradcam", {"per_ap": checks})


if __name__ == "__main__":
    run_stage(main)
