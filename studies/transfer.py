"""What the other access points' surveys are worth to one that has only a few reference points."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import kmeans_plusplus

from driftloc.captures.stream import Stream
from driftloc.errors import DriftlocError
from driftloc.evaluation.scores import METHODS
from driftloc.model.fusion import Fusion
from driftloc.model.model import Model
from driftloc.model.params import TrainParams
from driftloc.options import option, section
from driftloc.parallel import parallel_map
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_links, read_test
from driftloc.steps.bursts import Bursts
from driftloc.surveys.survey import Survey
from studies.inputs import read_thinned, read_truth, score, study_params, thinning_note
from studies.observed import Observed
from studies.paired import judged, paired_over_seeds, seeded_errors, seeded_mde

NOTES = [
    "Each access point in turn keeps only the drawn points, and its test captures are located by it alone.",
    "The others lend the feature directions, the length scales and the weights. Both arms share one area, "
    "the one that the drawn points outline. The network is left out.",
    "All access points come from one survey, so this says nothing of another kind of radio.",
]


ALONE = {"default": "alone", "csi_only": "csi_alone", "rssi_only": "rssi_only", "centroid": "centroid"}
WITH_OTHERS = {"default": "with_others", "csi_only": "csi_with_others"}
TITLES = {
    "with_others": "With the other access points",
    "alone": "Its own points alone",
    "csi_with_others": "CSI without RSSI, with the other access points",
    "csi_alone": "CSI without RSSI, its own points alone",
    **{method: METHODS[method] for method in ("rssi_only", "centroid")},
}


@section("transfer")
class TransferParams:
    points: tuple[int, ...] = option((3, 5, 10), "How many reference points the new access point gets.", min_length=1)
    draws: int = option(4, "Seeded choices of those points, for each count.", ge=1)
    packets: int = option(800, "Reference captures are thinned to this many packets of each access point.", ge=1)


def check_transfer(reference: Survey[Any], params: TransferParams) -> None:
    if len(reference.links) < 2:
        raise DriftlocError("Transfer needs a site with two access points or more. Take this one off its runs.")
    fewest = min(len(reference.select(links=[link]).points) for link in reference.links)
    if not 3 <= min(params.points) <= max(params.points) <= fewest:
        raise DriftlocError(
            f"Each of transfer.points must be from 3 to {fewest}, the most that every access point has."
        )


def draw_points(survey: Survey[Any], count: int, seed: int) -> list[str]:
    """The takes at `count` points. As a surveyor would, each pick favours places far from the earlier ones."""
    chosen = survey.points[kmeans_plusplus(survey.points, count, random_state=seed)[1]].tolist()
    return [take for take in survey if list(survey.position(take)) in chosen]


def transfer_answers(
    observed: Observed, own: Survey[Stream], traffic: Survey[Stream], params: TransferParams
) -> pd.DataFrame:
    """Answers from the one link of the reference `own`, with columns `points` and `seed` for each draw.

    Everything that is fitted for it, from the filters to the area, sees only the drawn takes.
    """
    fit, donors = observed.params, observed.reference.select(links=observed.reference.links.keys() - own.links)
    fusions = replace(observed, reference=donors).fit(fit).model.fusions
    tables = []
    for count in params.points:
        for seed in range(params.draws):
            few = Observed.of(own.select(draw_points(own, count, fit[TrainParams].seed + seed)), traffic, fit)
            alone = few.fit(fit).model
            for model, names in ((alone, ALONE), (_borrowing(alone, few, donors, fusions), WITH_OTHERS)):
                answers = few.locate(model)
                tables.append(answers.assign(method=answers["method"].map(names), points=count, seed=seed))
    return pd.concat(tables).dropna(subset="method")


def score_transfer(scored: pd.DataFrame) -> dict[str, Any]:
    counts = {}
    for count, own in scored.groupby("points"):
        errors = {method: seeded_errors(own[own["method"] == method]) for method in TITLES}
        counts[str(count)] = {
            "methods": {method: seeded_mde(each) for method, each in errors.items()},
            "gain": judged(paired_over_seeds(errors["alone"] - errors["with_others"])),
            "csi_gain": judged(paired_over_seeds(errors["csi_alone"] - errors["csi_with_others"])),
            "per_ap": pd.DataFrame(errors).groupby("ap").mean().to_dict("index"),
        }
    return {"titles": TITLES, "counts": counts}


def _borrowing(model: Model, own: Observed, donors: Survey[Bursts], fusions: dict[str, Fusion]) -> Model:
    """The same area and spots, with maps fitted jointly with the donors', and the weights that the donors validated."""
    both = Survey(own.reference.labels | donors.labels, own.reference.links | donors.links)
    # The donors lie outside this area and their maps are never read, so one cell each will do.
    area = replace(model.area, support=model.area.support | dict.fromkeys(donors.links, np.zeros(1, int)))
    maps = {name: term.fit(both, area, own.params.of(type(term))) for name, term in model.weighted_terms().items()}
    return replace(model, terms=model.terms | maps, fusions=fusions)


def main(site: Site) -> None:
    params, truth, names = study_params(site, TransferParams), read_truth(site), read_links(site).with_csi
    reference, traffic = read_thinned(site, params.packets).loaded(), read_test(site).loaded()
    check_transfer(reference, params)
    observed = Observed.of(reference, traffic.select([]), site.params)

    def one_link(link: str) -> pd.DataFrame:
        return transfer_answers(observed, reference.select(links=[link]), traffic, params).assign(ap=names[link])

    figures = score_transfer(score(site, pd.concat(parallel_map(one_link, list(names), "transfer")), truth))
    site.write_metrics("transfer", {"notes": [*NOTES, thinning_note(params.packets)], "draws": params.draws, **figures})
    for count, own in figures["counts"].items():
        errors = ", ".join(f"{method} {each['mde_m']:.2f} m" for method, each in own["methods"].items())
        print(f"{site.label}, {count} points: {errors}")


if __name__ == "__main__":
    run_stage(main)
