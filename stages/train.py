"""Trains the networks, fits the terms, and settles their weights on held-out reference points."""

import pandas as pd

from driftloc import archive
from driftloc.captures.stream import SCAN_LAYOUT
from driftloc.evaluation.held_out import score_validation
from driftloc.model.fit import fit_model
from driftloc.model.model import Link
from driftloc.model.params import NetworkParams, TrainParams
from driftloc.network.training import train_networks
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import read_after
from driftloc.pipeline.store import read_index, with_scans
from driftloc.pipeline.tables import TableWriter
from driftloc.pipeline.windows import read_windows
from driftloc.steps.coral import Coral


def main(site: Site) -> None:
    index, survey = read_index(site), with_scans(site, read_after(site, Coral, skip=["spectra"]).loaded())
    networks = train_networks(read_windows(site), site.params[NetworkParams], site.params[TrainParams])
    links = {link: Link(index.names.get(link, link), index.layouts.get(link, SCAN_LAYOUT)) for link in survey.links}
    validated = fit_model(survey, links, site.params, {link: own.held_out for link, own in networks.items()})
    model, answers = score_validation(validated, survey)
    histories = index.by_name({link: own.history for link, own in networks.items()})
    epochs = [{"ap": name, **row} for name, history in histories.items() for row in history]
    learning = pd.DataFrame(epochs, columns=None if epochs else ["epoch", "held_out_m"])

    with site.output("train") as folder:
        archive.save(folder / "networks.fit", {link: own.weights for link, own in networks.items()})
        archive.save(folder / "graphs.fit", {link: own.graph for link, own in networks.items()})
        archive.save(folder / "model.fit", model)
        answers.to_parquet(folder / "held_out.parquet")
        learning.to_parquet(folder / "learning.parquet")
        with TableWriter(folder / "posteriors.parquet") as table:
            for answer in validated.held_out:
                table.write(answer.take, {"cell": answer.cells, "probability": answer.posteriors.T})
    scores = model.validation
    site.write_metrics("validation", scores)
    site.write_plot("learning", learning.groupby("epoch").mean(numeric_only=True).round(3).to_csv(lineterminator="\n"))
    print(f"{site.label}: {scores['mde_m']:.2f} m on held-out points (centroid {scores['centroid_mde_m']:.2f} m)")
    for doubt in scores.get("doubts", ()):
        print(doubt)


if __name__ == "__main__":
    run_stage(main)
