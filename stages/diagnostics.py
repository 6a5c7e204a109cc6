"""Measures the drift between pairs of takes under each alignment. It reads the truth, and informs no position."""

from importlib import import_module

import numpy as np
import pandas as pd

from driftloc.arrays import Floats
from driftloc.captures.reader import read_capture
from driftloc.errors import DriftlocError
from driftloc.evaluation.discriminator import ALIGNMENTS, DiagnosticsParams, compare, data_subcarriers, packet_features
from driftloc.evaluation.pairs import KINDS, Pair, pair_references, pair_tests
from driftloc.evaluation.traces import wall_clock
from driftloc.parallel import map_batched
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_links, read_reference, read_test
from driftloc.pipeline.tables import TableWriter
from driftloc.pipeline.truth import read_rows, rows_hearing

FEWEST_PACKETS = 10


def find_pairs(site: Site, rows: pd.DataFrame) -> list[tuple[str, Pair]]:
    """Those of the first of KINDS that the survey has, each with its link."""
    found = []
    for link in read_links(site).with_csi:
        own = rows_hearing(site, rows, link, FEWEST_PACKETS)
        own = own.fillna({"x": 0, "y": 0}) if own["x"].isna().all() else own  # Rooms alone have no coordinates.
        found += [(link, pair) for pair in pair_tests(own) + pair_references(own)]
    best = min((pair.kind for _, pair in found), key=list(KINDS).index)
    return [(link, pair) for link, pair in found if pair.kind == best]


def describe(rows: pd.DataFrame, pair: Pair, name: str) -> dict[str, object]:
    both = (
        rows.drop_duplicates("take")
        .set_index("take")
        .loc[[own.partition("-")[0] for own in (pair.reference, pair.target)]]
    )
    first, second = (wall_clock(read_capture(capture))[0] for capture in both["capture"])
    files = list(dict.fromkeys(both["file"]))
    return {"point": pair.point, "ap": name, "files": files, "apart_m": pair.apart_m, "apart_s": abs(second - first)}


def main(site: Site) -> None:
    params, rows, index = site.params[DiagnosticsParams], read_rows(site), read_links(site)
    if not index.with_csi:
        with site.output("diagnostics"):
            return site.write_metrics("diagnostics", {})  # Scans have no packets to align.
    surveyed, test, pairs = read_reference(site), read_test(site), find_pairs(site, rows)

    def features(link: str, pair: Pair) -> tuple[Floats, Floats]:
        reference = packet_features(surveyed.links[link][pair.reference])
        if pair.kind == "halves":
            return reference[: len(reference) // 2], reference[len(reference) // 2 :]
        return reference, packet_features((surveyed if pair.kind == "sessions" else test).links[link][pair.target])

    named = [each for each in pairs if each[1].point == params.point]
    if params.point and not named:
        raise DriftlocError(
            f"params.yaml: diagnostics.point is '{params.point}', which has no pair of captures. "
            f"Name a point that has, such as '{pairs[0][1].point}', or leave it empty."
        )
    sample = pairs[:: -(-len(pairs) // params.pairs)]
    import_module("sklearn.linear_model")  # Once, and not in each worker.
    results = map_batched(lambda each: compare(*features(*each), splits=1), sample, "diagnostics")
    by_drift = np.argsort([result["none"]["covariance_distance"] for result in results], kind="stable")
    link, shown = named[0] if params.point else sample[by_drift[len(sample) // 2]]
    reference, target = features(link, shown)
    scores = compare(reference, target, params.splits)
    means = {case: pd.DataFrame([result[case] for result in results]).mean().to_dict() for case in scores}

    sizes = {"packets": [len(reference), len(target)], "subcarriers": reference.shape[1]}
    pair = {**describe(rows, shown, index.names[link]), **sizes, **scores}
    site.write_metrics("diagnostics", {"kind": shown.kind, "pair": pair, "all": {"pairs": len(sample), **means}})
    with site.output("diagnostics") as folder, TableWriter(folder / "pair.parquet") as table:
        subcarriers = np.array(data_subcarriers(index.layouts[link]))
        for name, packets in {"reference": reference, "target": target}.items():
            table.write(name, {"amplitude": packets, "subcarrier": np.broadcast_to(subcarriers, packets.shape)})
    said = ", ".join(f"{title}: {means[name]['discriminator']:.0%}" for name, title in ALIGNMENTS.items())
    print(f"{site.label}: how often a classifier tells two captures apart, by alignment ({len(sample)} pairs). {said}")


if __name__ == "__main__":
    run_stage(main)
