"""Trains the networks, fits the terms, and settles their weights on held-out reference points."""

import pandas as pd

from driftloc import archive
from driftloc.evaluation.held_out import score_validation
from driftloc.evaluation.scores import headline
from driftloc.model.fit import fit_model
from driftloc.model.model import Link
from driftloc.network.training import train_networks
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import read_after
from driftloc.pipeline.store import read_links, with_scans
from driftloc.pipeline.windows import read_windows
from driftloc.steps.coral import Coral
from driftloc.surveys.rooms import Walls


def main(site: Site) -> None:
    index, survey = read_links(site), with_scans(site, read_after(site, Coral, skip=["spectra"]).loaded())
    networks = train_networks(read_windows(site), site.params)
    links = {link: Link(index.names[link], index.layouts[link]) for link in survey.links}
    walls = archive.load(site.data / "reference" / "walls.fit", Walls)
    validated = fit_model(survey, links, site.params, {link: own.held_out for link, own in networks.items()}, walls)
    model, answers = score_validation(validated, survey)
    histories = index.by_name({link: own.history for link, own in networks.items()})
    epochs = [{"ap": name, **row} for name, history in histories.items() for row in history]
    learning = pd.DataFrame(epochs, columns=None if epochs else ["ap", "epoch", "held_out_m"])

    with site.output("train") as folder:
        archive.save(folder / "networks.fit", {link: own.weights for link, own in networks.items()})
        archive.save(folder / "graphs.fit", {link: own.graph for link, own in networks.items()})
        archive.save(folder / "model.fit", model)
        answers.to_parquet(folder / "held_out.parquet")
        learning.to_parquet(folder / "learning.parquet")
    scores = model.validation
    site.write_metrics("validation", scores)
    site.write_plot("learning", learning.groupby("epoch").mean(numeric_only=True).round(3).to_csv(lineterminator="\n"))
    print(f"{site.label}: {headline(scores, 'held-out reference captures')}")
    for doubt in scores.get("doubts", ()):
        print(doubt)


if __name__ == "__main__":
    run_stage(main)
