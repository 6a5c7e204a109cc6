"""Sets each quoted claim beside the measured figures, and works out its verdict from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal

from driftloc.report.checks import faithful, learnt

Figures = Mapping[str, Any]
Outcome = Literal["holds", "holds in part", "not reproduced"]
DISTANCE_TOLERANCE = 0.1
DISCRIMINATOR_TOLERANCE = 0.04
FORENSICS_TOLERANCE = 0.02  # Relative.
RETRIEVAL_TOLERANCE = 0.1  # One capture is worth several points.


@dataclass(frozen=True)
class Claim:
    """section: the id of the part of the page that holds the evidence."""

    title: str
    section: str
    published: str
    measured: str
    outcome: Outcome


def claims(published: Figures, measured: Figures) -> list[Claim]:
    """`measured` holds one site's metrics files, by name."""
    audit, metrics = measured["audit"], measured["metrics"]
    return [
        *(accuracy(group, mde, audit, metrics) for group, mde in published["mde_m"].items() if group in audit["blind"]),
        benchmark(published["benchmark"], audit, metrics),
        alignment(audit),
        drift_table(published["drift"], measured["diagnostics"]),
        forensics_table(published["forensics"], measured["forensics"]["per_ap"], metrics),
        attribution(measured["gradcam"]["per_ap"]),
        latency(published["latency"], measured["latency"]),
    ]


def accuracy(group: str, quoted_m: float, audit: Figures, metrics: Figures) -> Claim:
    """`group` is pinned or unpinned. The claim holds if the blind interval reaches the quoted error."""
    aps = [ap for ap, row in audit["blind"]["per_ap"].items() if row["pinned"] == (group == "pinned")]
    blind, centroid, paired, noise = (audit[name][group] for name in ("blind", "centroid", "paired", "paired_noise"))
    default = fmean(metrics["per_ap"][ap]["mde_m"] for ap in aps if ap in metrics["per_ap"])
    receivers = "saturated receivers" if group == "pinned" else "receivers that are not saturated"
    return Claim(
        f"Accuracy on {receivers}",
        "audit",
        f"A mean error of {quoted_m:.2f} m.",
        f"On {', '.join(aps)}, the published method gives {blind['mde_m']:.2f} m blind ({blind['mde_low_m']:.2f} to "
        f"{blind['mde_high_m']:.2f}), and the centroid {centroid['mde_m']:.2f} m. The leaky paired protocol gives "
        f"{paired['mde_m']:.2f} m, and {noise['mde_m']:.2f} m with noise in place of the test captures. "
        f"driftloc's default gives {default:.2f} m blind.",
        _outcome([blind["mde_low_m"] <= quoted_m]),
    )


def benchmark(quoted: Figures, audit: Figures, metrics: Figures) -> Claim:
    blind, paired, default = (
        [row["mde_m"] < quoted["mde_m"] for row in scores["per_ap"].values()]
        for scores in (audit["blind"], audit["paired"], metrics)
    )
    return Claim(
        "Better than the benchmark on every access point",
        "audit",
        f"It beats the benchmark on each. That {quoted['mde_m']:.2f} m is the write-up's figure, not reproduced.",
        f"Blind, the published method is under {quoted['mde_m']:.2f} m on {_count(blind)} access points, and "
        f"driftloc's default on {_count(default)}. The leaky paired protocol is under it on {_count(paired)}.",
        _outcome(blind),
    )


def alignment(audit: Figures) -> Claim:
    change, gain = audit["blind"]["minus_unaligned"], audit["blind"]["minus_centroid"]
    return Claim(
        "CORAL removes drift without labels",
        "audit",
        "Aligning unlabelled test traffic to the reference restores accuracy.",
        f"Blind, the network gives {audit['unaligned']['mde_m']:.2f} m without CORAL and "
        f"{audit['blind']['mde_m']:.2f} m with it, a change of {change['mde_low_m']:+.2f} to "
        f"{change['mde_high_m']:+.2f} m. The centroid gives {audit['centroid']['mde_m']:.2f} m.",
        _outcome([change["mde_high_m"] < 0 and gain["mde_high_m"] < 0]),
    )


def drift_table(quoted: Figures, diagnostics: Figures) -> Claim:
    def said(rows: Figures) -> str:
        distances = ", ".join(f"{rows[name]['covariance_distance']:.1f}" for name in quoted)
        scores = ", ".join(f"{100 * rows[name]['discriminator']:.1f}" for name in quoted)
        return f"Covariance distances {distances}; discriminator {scores} %"

    pair = diagnostics["pair"]
    tolerances = {"covariance_distance": DISTANCE_TOLERANCE, "discriminator": DISCRIMINATOR_TOLERANCE}
    close = [
        abs(pair[name][key] - row[key]) <= limit for name, row in quoted.items() for key, limit in tolerances.items()
    ]
    return Claim(
        "The drift table",
        "diagnostics",
        f"{said(quoted)}, for no, mean and CORAL alignment.",
        f"{said(pair)}: {_count(close)} figures are within {DISTANCE_TOLERANCE} or {100 * DISCRIMINATOR_TOLERANCE:.0f} "
        f"points. As controls, CORAL of white noise scores {_share(pair['noise']['discriminator'])}, and two parts "
        f"of the reference capture, unaligned, {_share(pair['same_capture']['discriminator'])}.",
        _outcome(close),
    )


def forensics_table(quoted: Figures, per_ap: Figures, metrics: Figures) -> Claim:
    close = [
        abs(per_ap[ap][key] / value - 1) <= FORENSICS_TOLERANCE
        for ap, row in quoted.items()
        for key, value in row.items()
        if key != "retrieval"
    ]
    across, chance = metrics["amplitude_nn"]["accuracy"], fmean(row["retrieval_chance"] for row in per_ap.values())
    gap = max(abs(per_ap[ap]["retrieval"] - row["retrieval"]) for ap, row in quoted.items())
    return Claim(
        "The forensics table",
        "forensics",
        "Statistics of each receiver's raw codes, with location retrieval far above chance on the saturated ones.",
        f"{_count(close)} code statistics agree within {_share(FORENSICS_TOLERANCE)}. The leaky retrieval between the "
        f"halves of one capture is within {100 * gap:.0f} points. From test to reference captures, amplitude "
        f"finds the nearest point {_share(across)} of the time, where chance is {_share(chance)}. Codes reach a rail "
        f"in at most {100 * max(row['rail_packets'] for row in per_ap.values()):.2f} % of an access point's packets.",
        _outcome([*close, gap <= RETRIEVAL_TOLERANCE, across > 2 * chance]),
    )


def attribution(per_ap: Figures) -> Claim:
    deletion, weights = ([check(row) for row in per_ap.values()] for check in (faithful, learnt))
    return Claim(
        "Grad-CAM",
        "attribution",
        "The network attends to physically meaningful subcarriers.",
        f"The attribution passes the deletion check on {_count(deletion)} access points and the "
        f"random-weights check on {_count(weights)}. The verdict is of those checks: they show what the network uses, "
        "not that it is physical. This is the site's own network, not the audited one.",
        _outcome(deletion + weights),
    )


def latency(quoted: Figures, measured: Figures) -> Claim:
    short, long = (measured["windows"][str(quoted[key])] for key in ("window", "longer_window"))
    network, extra = short["network"]["median_ms"], long["network"]["median_ms"] - short["network"]["median_ms"]
    return Claim(
        "Latency",
        "latency",
        f"Inference takes {quoted['inference_ms']} ms at W = {quoted['window']}, and {quoted['extra_ms']} ms more at "
        f"W = {quoted['longer_window']}.",
        f"driftloc's network takes {network:.2f} ms, and {extra:+.2f} ms at the longer window. Raw bytes to position "
        f"take {short['bytes_to_position']['median_ms']:.1f} ms, and the window {short['collect_s']:.1f} s "
        f"to collect. That is on one thread of {measured['host']['processor']}; the write-up's hardware is unknown.",
        _outcome([network <= quoted["inference_ms"], extra <= quoted["extra_ms"]]),
    )


def _outcome(checks: Sequence[bool]) -> Outcome:
    return "holds" if all(checks) else "holds in part" if any(checks) else "not reproduced"


def _count(checks: Sequence[bool]) -> str:
    return f"{sum(checks)} of {len(checks)}"


def _share(share: float) -> str:
    return f"{100 * share:.0f} %"
