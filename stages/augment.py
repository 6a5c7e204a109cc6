"""Chooses the packets of each of the network's windows, and the features that go with it."""

from collections import Counter

import numpy as np

from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import read_after
from driftloc.pipeline.store import link_file, read_index
from driftloc.pipeline.tables import TableWriter
from driftloc.steps.coral import Coral
from driftloc.steps.windows import AugmentParams, choose_windows, side_features
from driftloc.tally import Tally


def main(site: Site) -> None:
    survey, params = read_after(site, Coral, skip=["spectra"]), site.params[AugmentParams]
    tallies = dict.fromkeys(survey.links, Tally())
    with site.output("augment") as folder:
        for link, takes in survey.links.items():
            with TableWriter(link_file(folder, link)) as table:
                for take, bursts in takes.items():
                    packets, burst = choose_windows(bursts.packets, params.window)
                    side = side_features(bursts, params.side)[burst]
                    table.write(take, {"packets": packets.astype(np.int32), "side": side, "burst": burst})
                    used = len(np.unique(packets))
                    tallies[link] += Tally(used, rejected=Counter(short_of_a_window=int(bursts.packets.sum()) - used))
    site.report_tallies("augment", read_index(site).by_name(tallies))


if __name__ == "__main__":
    run_stage(main)
