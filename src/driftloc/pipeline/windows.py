"""Reads the network's inputs: the packets that the augment stage chose, from the spectra that coral leaves."""

from driftloc.pipeline.site import Site
from driftloc.pipeline.steps import read_after
from driftloc.pipeline.store import read_tables
from driftloc.pipeline.tables import Columns
from driftloc.steps.coral import Coral
from driftloc.steps.windows import Windows
from driftloc.surveys.survey import Survey


def read_windows(site: Site) -> Survey[Windows]:
    aligned = read_after(site, Coral)

    def windows(link: str, take: str, chosen: Columns) -> Windows:
        return Windows(aligned.links[link][take].spectra[chosen["packets"]], chosen["side"], chosen["burst"])

    return read_tables(site, "augment", aligned.labels).map(windows)
