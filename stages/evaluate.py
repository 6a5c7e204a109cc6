"""Scores the answers against the truth, beside the baselines."""

import numpy as np
import pandas as pd

from driftloc import archive
from driftloc.atomic import replacing
from driftloc.evaluation.scores import as_surveyed, error_cdf, headline, interval_words, predictions, score_test
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.truth import read_truth
from driftloc.surveys.rooms import Walls

PREDICTIONS = ["file", "ap", "x", "y", "floor", "radius_90", "true_x", "true_y", "true_floor", "point", "session"]
PREDICTIONS += ["room", "true_room", "time_s"]


def main(site: Site) -> None:
    takes, windows = (pd.read_parquet(site.data / "predict" / f"{name}.parquet") for name in ("takes", "windows"))
    truth, held_out = read_truth(site), pd.read_parquet(site.data / "train" / "held_out.parquet")
    points = np.unique(pd.read_parquet(site.data / "reference" / "labels.parquet")[["x", "y"]], axis=0)
    walls = archive.load(site.data / "reference" / "walls.fit", Walls)
    scores = score_test(takes, windows, truth, held_out, points, walls)
    with replacing(site.reports / "predictions.parquet") as draft:
        as_surveyed(predictions(takes, truth, walls))[PREDICTIONS].to_parquet(draft, index=False)
    with replacing(site.data / "scored.parquet") as draft:
        scores.scored.to_parquet(draft, index=False)
    metrics = scores.metrics
    site.write_metrics("metrics", metrics)
    cdf = error_cdf(scores.scored).pivot(index="share", columns="method", values="error_m")
    site.write_plot("cdf", cdf.to_csv(lineterminator="\n"))

    print(f"{site.label}: {headline(metrics, metrics['scored_on'])}")
    for name, row in metrics["per_ap"].items() if "mde_m" in metrics else ():
        print(f"  {name:>17}  {row['mde_m']:5.2f}  ({interval_words(row)})  centroid {row['centroid_mde_m']:5.2f}")
    for warning in metrics["warnings"].values():
        print(warning)


if __name__ == "__main__":
    run_stage(main)
