"""Reads the network's inputs: the packets that the augment stage chose, from the spectra that coral leaves."""

from driftloc import archive
from driftloc.pipeline.site import Site
from driftloc.pipeline.steps import read_after
from driftloc.pipeline.store import read_tables
from driftloc.pipeline.tables import Columns
from driftloc.steps.coral import Coral
from driftloc.steps.windows import Contents, Windows
from driftloc.surveys.survey import Survey


def read_windows(site: Site) -> Survey[Windows]:
    aligned, contents = (
        read_after(site, Coral),
        archive.load(site.data / "augment" / "contents.fit", dict[str, Contents]),
    )

    def windows(link: str, take: str, chosen: Columns) -> Windows:
        bursts = aligned.links[link][take]
        return Windows(bursts.spectra[chosen["packets"]], chosen["side"], chosen["burst"], contents[link])

    return read_tables(site, "augment", aligned.labels).map(windows)
