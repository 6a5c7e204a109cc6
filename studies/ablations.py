"""Takes one part of the method away at a time, and measures what that costs on validation and on test."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from driftloc.captures.stream import Stream
from driftloc.evaluation.scores import mde
from driftloc.model.params import TrainParams
from driftloc.parallel import parallel_map
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_links, read_reference, read_test
from driftloc.steps.esc import EscParams
from driftloc.steps.features import FeaturesParams
from driftloc.steps.mfsd import MfsdParams
from driftloc.steps.repair import Repair
from driftloc.surveys.links import DecodeParams, find_links
from driftloc.surveys.survey import Survey
from studies.inputs import read_thinned, read_truth, score, study_params, thin, thinning_note
from studies.observed import Observed
from studies.paired import EFFECTS, judged, over_seeds, paired_over_seeds, seeded_mde
from studies.protocols import Splits, network_alone, network_cost
from studies.variants import AblationsParams, Group, Setting, Variant, plan

SPLITS = ("validation", "test")


def observed_under(
    setting: Setting, default: Observed, reference: Survey[Stream], traffic: Survey[Stream], packets: int
) -> Observed:
    """The site as `setting` sees it, from the whole `reference`. Packets are filtered again only if it changes how."""
    params = setting.params
    if setting.discard is None and all(params[each] == default.params[each] for each in (MfsdParams, EscParams)):
        return default

    def kept(link: str, take: str, stream: Stream) -> Stream:
        repair = next(step for step in default.links[link].steps if isinstance(step, Repair))
        return stream if setting.discard is None else stream[~setting.discard(stream, repair)]

    def heard(survey: Survey[Stream]) -> Survey[Stream]:
        takes = {take: {link: own for link, own in streams.items() if len(own)} for take, streams in survey.items()}
        return Survey.of_takes(survey.labels, takes)

    burst = params[FeaturesParams].burst
    left = heard(reference.map(kept).map(lambda link, take, stream: thin(stream, packets, burst)))
    counts = ((left.position(take), link, own.layout, len(own)) for take in left for link, own in left[take].items())
    return Observed.of(left.select(links=find_links(counts, params[DecodeParams])), heard(traffic.map(kept)), params)


def run_seeds(setting: Setting, observed: Observed, seeds: int) -> Splits:
    """The protocol's tables, with a column `seed`. There are none if discarding has left no AP."""
    runs = [
        setting.protocol(observed, setting.changing(TrainParams, seed=setting.params[TrainParams].seed + index).params)
        for index in range(seeds if observed.links else 0)
    ]
    return {
        split: pd.concat(run[split].assign(seed=index) for index, run in enumerate(runs)) for split in SPLITS if runs
    }


def score_group(group: Group, scored: Mapping[Setting, Splits], observed: Observed) -> dict[str, Any]:
    """`scored` holds each setting's tables with their errors."""
    default = {split: _by_take(scored[group.default][split], group.method) for split in SPLITS}
    centroid = {split: _by_take(scored[group.default][split], "centroid") for split in SPLITS}

    def cost(setting: Setting) -> dict[str, Any]:
        return {"cost": asdict(network_cost(observed, setting.params))} if setting.protocol is network_alone else {}

    def compared(variant: Variant, split: str) -> dict[str, Any]:
        table = scored[variant.setting].get(split, scored[group.default][split][:0])
        # Each take stays under the AP that the default hears best.
        own = _by_take(table, group.method).droplevel("ap").reindex(default[split].index.droplevel("ap"))
        return _compare(own.set_axis(default[split].index), default[split], centroid[split], variant.adds)

    return {
        "title": group.title,
        "notes": group.notes,
        "default": {
            **{
                split: {
                    **seeded_mde(own["error"]),
                    "centroid_mde_m": mde(over_seeds(centroid[split]["error"])),
                    "accuracy": own["right"].mean(),
                    "per_ap": _per_ap(own[["error"]]),
                }
                for split, own in default.items()
            },
            **cost(group.default),
        },
        "variants": {
            key: {
                "title": variant.title,
                "subject": variant.subject,
                **{split: compared(variant, split) for split in SPLITS},
                **cost(variant.setting),
            }
            for key, variant in group.variants.items()
        },
    }


def _by_take(scored: pd.DataFrame, method: str) -> pd.DataFrame:
    own = scored[scored["method"] == method]
    return own.groupby(["seed", "ap", "take"])[["error", "right"]].mean().astype(float)


def _compare(own: pd.DataFrame, default: pd.DataFrame, centroid: pd.DataFrame, adds: bool) -> dict[str, Any]:
    """Rows of `own` are NaN where it has no answer. Leaving those out would reward a variant for giving up."""
    answered, filled = own["error"].notna(), own.fillna(centroid)
    differences = filled["error"] - default["error"]
    figures = {
        "mde_m": mde(over_seeds(filled["error"])),
        "accuracy": filled["right"].mean(),
        "answered": answered.mean(),
        **judged(paired_over_seeds(differences), EFFECTS[::-1] if adds else EFFECTS),
        "per_ap": _per_ap(filled[["error"]].assign(answered=answered)),
    }
    if 0 < answered.mean() < 1:
        figures["when_answered"] = paired_over_seeds(differences[answered])
    return figures


def _per_ap(values: pd.DataFrame) -> dict[str, Any]:
    return values.rename(columns={"error": "mde_m"}).groupby("ap").mean().to_dict("index")


def main(site: Site) -> None:
    params, test = study_params(site, AblationsParams), read_truth(site)
    whole, traffic = read_reference(site), read_test(site).loaded()
    default = Observed.of(read_thinned(site, params.packets), traffic, site.params)
    groups = plan(default, params)
    settings = list(dict.fromkeys(setting for group in groups.values() for setting in group.settings))

    def run(setting: Setting) -> Splits:
        return run_seeds(setting, observed_under(setting, default, whole, traffic, params.packets), params.seeds)

    results = parallel_map(run, settings, "ablations")
    reference = [(take, *whole.position(take)) for take in whole]
    truth, names = (
        {"validation": pd.DataFrame(reference, columns=test.columns), "test": test},
        read_links(site).with_csi,
    )
    scored = {
        setting: {
            split: score(site, own.assign(ap=own["ap"].map(names)), truth[split]) for split, own in tables.items()
        }
        for setting, tables in zip(settings, results, strict=True)
    }
    figures = {key: score_group(group, scored, default) for key, group in groups.items()}
    notes = [thinning_note(params.packets), "Test figures are reported as they fall. No setting is chosen by them."]
    site.write_metrics("ablations", {"notes": notes, "seeds": params.seeds, "groups": figures})
    for group in figures.values():
        print(f"{site.label}: {group['title']}")
        for own in group["variants"].values():
            print(f"  {own['subject']}: {own['validation']['verdict']} on validation, {own['test']['verdict']} on test")


if __name__ == "__main__":
    run_stage(main)
