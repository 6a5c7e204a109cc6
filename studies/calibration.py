"""Does validation predict the test, and does the radius hold? On simulated surveys, and on a site thinned and split."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from driftloc.captures.stream import Stream
from driftloc.evaluation.held_out import score_validation
from driftloc.evaluation.scores import interval, with_errors
from driftloc.options import option, section
from driftloc.parallel import parallel_map
from driftloc.params import Params
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_test
from driftloc.surveys.links import DecodeParams, find_links
from driftloc.surveys.survey import Survey
from studies.calibration_sites import FAMILIES, Drawn, draw, placed
from studies.inputs import read_thinned, read_truth, study_params
from studies.observed import Observed


@section("calibration")
class CalibrationParams:
    points: tuple[int, ...] = option(
        (4, 6, 9, 12, 16, 25, 36, 60, 100, 200), "The sizes of each family's surveys. Each has a seed of its own."
    )
    tests: int = option(30, "Test captures of a simulated survey.", ge=2)
    simulated_packets: int = option(60, "Packets from each AP in a simulated capture.", ge=20)
    kept: tuple[float, ...] = option(
        (0.5, 0.5, 0.25, 0.25, 0.15, 0.15), "Shares of the site's points, each drawn anew."
    )
    splits: tuple[float, ...] = option((0.01, 0.2), "Metres between the two rows that each capture is split into.")
    packets: int = option(600, "The site's reference captures are thinned to this many packets of each AP.", ge=40)


def thinned(whole: Drawn, share: float, seed: int) -> Drawn:
    """A random `share` of the reference takes, with the links that those still have."""
    takes = np.random.default_rng(seed).permutation(list(whole.reference))[: round(share * len(whole.reference))]
    rest = whole.reference.select(sorted(takes.tolist()))
    heard = ((rest.place(take), link, own.layout, len(own)) for take in rest for link, own in rest[take].items())
    rest = rest.select(links=find_links(heard, DecodeParams()))
    return _relabelled(whole, dict(rest), [rest.position(take) for take in rest])


def split(whole: Drawn, metres: float) -> Drawn:
    """Each reference take as its two halves, said to lie `metres` apart."""
    takes, positions = {}, []
    for take, heard in whole.reference.items():
        x, y = whole.reference.position(take)
        for half in (0, 1):
            takes[f"{take}-{half}"] = {
                link: own[half * len(own) // 2 :][: len(own) // 2] for link, own in heard.items()
            }
            positions.append((x + half * metres, y))
    return _relabelled(whole, takes, positions)


def _relabelled(whole: Drawn, takes: dict[str, dict[str, Stream]], positions: list[tuple[float, float]]) -> Drawn:
    labels = dict(zip(takes, placed(np.array(positions)), strict=True))
    return Drawn(Survey.of_takes(labels, takes), whole.test, whole.truth)


def trial(drawn: Drawn, params: Params) -> dict[str, float]:
    """One survey's figures in metres, without a network or adaptation. Every take counts alike."""
    observed = Observed.of(drawn.reference, drawn.test, params)
    model, _ = score_validation(observed.fit(params), observed.reference)
    truth = pd.DataFrame([(take, *at) for take, at in drawn.truth.items()], columns=["take", "true_x", "true_y"])
    scored = with_errors(observed.locate(model, adapting=False).merge(truth, on="take"), drawn.reference.points)
    ours, centroid = (scored[scored["method"] == method] for method in ("default", "centroid"))
    scores = model.validation
    return {
        "points": model.area.points,
        "validation_m": scores["per_capture_m"],
        "in_area_m": scores["per_capture_m"] * scores["in_area_m"] / scores["mde_m"],
        "test_m": ours["error"].mean(),
        "centroid_m": centroid["error"].mean(),
        "coverage_90": (ours["error"] <= ours["radius_90"]).mean(),
    }


def score_family(trials: pd.DataFrame) -> dict[str, Any]:
    """The means over its surveys, and the 95 % interval of the test error less the centroid's."""
    means = trials.drop(columns="points").mean().to_dict()
    excess = (trials["test_m"] - trials["centroid_m"]).set_axis(pd.Index([""] * len(trials), name="ap"))
    return {
        "surveys": len(trials),
        **means,
        "over_centroid_m": interval(excess),
        "least_coverage_90": trials["coverage_90"].min(),
        "each": trials.to_dict("list"),
    }


def main(site: Site) -> None:
    params = study_params(site, CalibrationParams)
    truth = {take: (x, y) for take, x, y in read_truth(site).itertuples(index=False)}
    whole = Drawn(read_thinned(site, params.packets).loaded(), read_test(site), truth)
    jobs: list[tuple[str, Callable[[], Drawn]]] = [
        (family, partial(draw, family, count, seed, params.tests, params.simulated_packets))
        for family in FAMILIES
        for seed, count in enumerate(params.points)
    ]
    jobs += [("thinned", partial(thinned, whole, share, seed)) for seed, share in enumerate(params.kept)]
    jobs += [("split", partial(split, whole, metres)) for metres in params.splits]
    found = pd.DataFrame(parallel_map(lambda job: trial(job[1](), site.params), jobs, "calibration"))
    by_family = found.groupby(np.array([family for family, _ in jobs]), sort=False)
    families = {name: {"simulated": name in FAMILIES, **score_family(own)} for name, own in by_family}
    site.write_metrics("calibration", {"families": families})
    for name, own in families.items():
        errors = "validation {validation_m:.2f} m, test {test_m:.2f} m, centroid {centroid_m:.2f} m".format(**own)
        print(f"{name:>17}: {errors}, coverage {own['coverage_90']:.0%}")


if __name__ == "__main__":
    run_stage(main)
