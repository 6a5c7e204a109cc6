"""Chooses the packets of each of the network's windows, and the features that go with it."""

from collections import Counter

import numpy as np

from driftloc import archive
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import read_after
from driftloc.pipeline.store import link_file, read_links
from driftloc.pipeline.tables import TableWriter
from driftloc.steps.coral import Coral
from driftloc.steps.windows import AugmentParams, Contents, choose_windows, side_features, trainable, training_takes
from driftloc.tally import Tally


def main(site: Site) -> None:
    survey, params = read_after(site, Coral, skip=["spectra"]).loaded(), site.params[AugmentParams]
    tallies, contents = {}, {}
    with site.output("augment") as folder:
        for link, takes in trainable(survey).links.items():
            chosen, length = training_takes(takes, params)
            used, contents[link] = 0, Contents.of(takes[chosen[0]], params)
            with TableWriter(link_file(folder, link)) as table:
                for take in chosen:
                    packets, burst = choose_windows(takes[take].packets, length)
                    side = side_features(takes[take], params.side)[burst]
                    table.write(take, {"packets": packets.astype(np.int32), "side": side, "burst": burst})
                    used += len(np.unique(packets))
            left = sum(int(bursts.packets.sum()) for bursts in takes.values()) - used
            tallies[link] = Tally(used, rejected=Counter(short_of_a_window=left))
        archive.save(folder / "contents.fit", contents)
    site.report_tallies("augment", read_links(site).by_name(tallies))


if __name__ == "__main__":
    run_stage(main)
