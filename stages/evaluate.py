"""Scores the answers against the truth, beside the baselines."""

import numpy as np
import pandas as pd

from driftloc.atomic import replacing
from driftloc.evaluation.scores import error_cdf, interval_words, predictions, score_test
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.truth import read_truth

PREDICTIONS = ["file", "ap", "x", "y", "floor", "radius_90", "true_x", "true_y", "true_floor", "point", "session"]


def main(site: Site) -> None:
    takes, windows = (pd.read_parquet(site.data / "predict" / f"{name}.parquet") for name in ("takes", "windows"))
    truth, held_out = read_truth(site), pd.read_parquet(site.data / "train" / "held_out.parquet")
    points = np.unique(pd.read_parquet(site.data / "reference" / "labels.parquet")[["x", "y"]], axis=0)
    scores = score_test(takes, windows, truth, held_out, points)
    with replacing(site.reports / "predictions.parquet") as draft:
        predictions(takes, truth)[PREDICTIONS].to_parquet(draft, index=False)
    with replacing(site.data / "scored.parquet") as draft:
        scores.scored.to_parquet(draft, index=False)
    metrics = scores.metrics
    site.write_metrics("metrics", metrics)
    cdf = error_cdf(scores.scored).pivot(index="share", columns="method", values="error_m")
    site.write_plot("cdf", cdf.to_csv(lineterminator="\n"))

    print(f"{site.label}: mean error in metres on {metrics['captures']} {metrics['scored_on']}")
    for name, row in {**metrics["per_ap"], "all": metrics}.items():
        print(f"  {name:>17}  {row['mde_m']:5.2f}  ({interval_words(row)})  centroid {row['centroid_mde_m']:5.2f}")
    if "floor_accuracy" in metrics:
        print(f"  right floor: {100 * metrics['floor_accuracy']:.0f} %")
    for warning in metrics["warnings"].values():
        print(warning)


if __name__ == "__main__":
    run_stage(main)
