"""The survey with its test names and coordinates. Only stages that score or diagnose may import this."""

import pandas as pd

from driftloc.pipeline.site import Site
from driftloc.pipeline.store import link_file


def read_truth(site: Site) -> pd.DataFrame:
    """A row per test take: take, file, point, session, true_x, true_y and true_floor."""
    return pd.read_parquet(site.data / "truth.parquet")


def rows_hearing(site: Site, rows: pd.DataFrame, link: str, least: int = 1) -> pd.DataFrame:
    """Those of `rows` whose take has at least `least` packets from `link`."""
    tables = [table for role in ("reference", "test") if (table := link_file(site.data / role, link)).exists()]
    packets = pd.concat([pd.read_parquet(table, columns=["take"])["take"].value_counts() for table in tables])
    return rows[rows["take"].map(packets) >= least]


def read_rows(site: Site) -> pd.DataFrame:
    """The collected table, by take. Its `capture` is the stored copy, which has the clock and the channel."""
    rows = pd.read_parquet(site.data / "collect" / "survey.parquet").sort_values("take")
    return rows.assign(capture=[site.data / "collect" / "captures" / take for take in rows["take"]])
