"""The survey with its test names and coordinates. Only stages that score or diagnose may import this."""

import pandas as pd

from driftloc.pipeline.site import Site
from driftloc.pipeline.store import link_file


def read_truth(site: Site) -> pd.DataFrame:
    """A row per test take: take, file, point, session, and its place, as `Decoded.truth` has it."""
    return pd.read_parquet(site.data / "truth.parquet")


def rows_hearing(site: Site, rows: pd.DataFrame, link: str, least: int = 1) -> pd.DataFrame:
    """A row for each take with at least `least` packets from `link`. One in pieces has the id of its longest."""
    tables = [table for role in ("reference", "test") if (table := link_file(site.data / role, link)).exists()]
    packets = pd.concat([pd.read_parquet(table, columns=["take"])["take"].value_counts() for table in tables])
    longest = {piece.partition("-")[0]: piece for piece in packets[packets >= least].sort_values(kind="stable").index}
    own = rows[rows["take"].isin(longest)].drop_duplicates("take")
    return own.assign(take=own["take"].map(longest))


def read_rows(site: Site) -> pd.DataFrame:
    """The collected table, by take. Its `capture` is the stored copy, which has the clock and the channel."""
    rows = pd.read_parquet(site.data / "collect" / "survey.parquet").sort_values(["take", "row"])
    return rows.assign(capture=[site.data / "collect" / "captures" / content for content in rows["content"]])
