"""Each study's figure, from its metrics file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.lines import Line2D

from driftloc.report.canvas import canvas
from driftloc.report.sessions import draw_sessions
from studies.drift_scores import TITLES

SPLITS = {"validation": ("C0", -0.17), "test": ("C1", 0.17)}


def draw_ablations(path: Path, label: str, study: Mapping[str, Any]) -> None:
    groups = study["groups"]
    height = 1.2 + 0.25 * max(len(group["variants"]) for group in groups.values())
    title = f"{label}: each variant's error minus the default's, with 95 % intervals"
    with canvas(path, title, len(groups), columns=2, size=(7.0, height)) as panels:
        for axes, group in zip(panels, groups.values(), strict=True):
            for row, variant in enumerate(group["variants"].values()):
                for split, (colour, shift) in SPLITS.items():
                    own = variant[split]
                    axes.plot([own["low_m"], own["high_m"]], [row + shift] * 2, color=colour)
                    axes.plot(own["difference_m"], row + shift, "o", color=colour, markersize=4)
            titles = [_name(variant) for variant in group["variants"].values()]
            axes.set_yticks(range(len(titles)), titles)
            axes.axvline(0, color="0.5", linewidth=0.8)
            test = group["default"]["test"]
            errors = f"on test: default {test['mde_m']:.2f} m, centroid {test['centroid_mde_m']:.2f} m"
            axes.set(
                title=f"{group['title']}\n{errors}",
                xlabel="m; to the right, the variant is worse",
                ylim=(len(titles) - 0.5, -0.5),
            )
        keys = [Line2D([], [], color=colour, marker="o", label=split) for split, (colour, _) in SPLITS.items()]
        panels[0].figure.legend(handles=keys, loc="outside lower center", ncols=2)


def _name(variant: Mapping[str, Any]) -> str:
    answered = variant["test"]["answered"]
    return variant["title"] + (f"\n({100 * answered:.0f} % of test captures answered)" if answered < 1 else "")


COLOURS = {"default": "C0", "csi_only": "C0", "centroid": "0.6"}


def draw_standings(path: Path, label: str, study: Mapping[str, Any]) -> None:
    methods = study["methods"]
    with canvas(path, f"{label}: the default beside blind baselines, on test captures", size=(7.5, 3.6)) as (axes,):
        for row, (method, own) in enumerate(methods.items()):
            axes.barh(row, own["mde_m"], color=COLOURS.get(method, "C1"), alpha=0.7)
            (span,) = axes.plot([own["mde_low_m"], own["mde_high_m"]], [row, row], color="black")
            by_ap = [each["mde_m"] for each in own["per_ap"].values()]
            (dots,) = axes.plot(by_ap, [row + 0.25] * len(by_ap), ".", color="0.3", markersize=4)
        axes.set_yticks(range(len(methods)), [f"{own['title']}  {own['mde_m']:.2f}" for own in methods.values()])
        axes.invert_yaxis()
        axes.set(xlabel="mean distance error, m")
        axes.figure.legend([span, dots], ["95 % interval", "one access point"], loc="outside lower center", ncols=2)


DRIFT_PANELS = {"accuracy": "share with the nearest point right", "mde_m": "mean distance error, m"}
DRIFT_BASELINES = ("amplitude_rssi_nn", "amplitude_nn", "centroid")


def draw_drift(path: Path, label: str, study: Mapping[str, Any]) -> None:
    by_age = study["by_age"]
    with canvas(path, f"{label}: how a survey ages", 2, size=(4.8, 4.0)) as panels:
        for axes, (key, meaning) in zip(panels, DRIFT_PANELS.items(), strict=True):
            for method, curve in by_age["methods"].items():
                style = {"color": "black", "linewidth": 2.2, "zorder": 3} if method == "default" else {"linewidth": 1.1}
                axes.plot(
                    curve["age"],
                    curve[key],
                    ".--" if method in DRIFT_BASELINES else ".-",
                    label=TITLES[method],
                    **style,
                )
            axes.set(xlabel=f"{by_age['unit']} since the survey", ylabel=meaning, xlim=(0, None), ylim=(0, None))
        panels[0].set_ylim(0, 1.02)
        panels[0].figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


PANELS = {"CSI with RSSI": ("with_others", "alone"), "CSI without RSSI": ("csi_with_others", "csi_alone")}
BASELINES = ("rssi_only", "centroid")
ARM_COLOURS = ("C0", "C1", "C2", "0.5")


def draw_transfer(path: Path, label: str, study: Mapping[str, Any]) -> None:
    titles, counts = study["titles"], study["counts"]
    points = [int(count) for count in counts]
    with canvas(path, f"{label}: an access point with few reference points", 2, size=(4.2, 3.4)) as panels:
        for axes, (title, methods) in zip(panels, PANELS.items(), strict=True):
            for method, colour in zip((*methods, *BASELINES), ARM_COLOURS, strict=True):
                mean, low, high = zip(*(own["methods"][method].values() for own in counts.values()), strict=True)
                axes.plot(points, mean, "o--" if method in BASELINES else "o-", color=colour, label=titles[method])
                axes.fill_between(points, low, high, color=colour, alpha=0.12, linewidth=0)
            axes.set(title=title, xlabel="reference points", ylabel="mean distance error on test, m", xticks=points)
            axes.set_ylim(0, None)
        panels[1].sharey(panels[0])
        panels[0].figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


def draw_tracking(path: Path, label: str, study: Mapping[str, Any]) -> None:
    found = study["protocols"]
    with canvas(path, f"{label}: real walks", size=(6.4, 3.2)) as (axes,):
        for method, key, name in (
            ("default", "mde_m", "mean"),
            ("default", "median_m", "median"),
            ("centroid", "mde_m", "centroid"),
        ):
            axes.semilogx([own[method][key] for own in found.values()], list(found), "o", label=name)
        axes.set(xlabel="error, m", ylim=(len(found) - 0.5, -0.5))
        axes.figure.legend(loc="outside lower center", ncols=3)


def draw_walks(path: Path, label: str, study: Mapping[str, Any]) -> None:
    with canvas(path, "Simulated floors of 400 m²: a tag at rest", size=(6.4, 2.4)) as (axes,):
        axes.barh(list(study["floor"]), [own["mde_m"] for own in study["floor"].values()])
        axes.set(xlabel="mean error, m")


def draw_calibration(path: Path, label: str, study: Mapping[str, Any]) -> None:
    with canvas(path, f"Simulated surveys, and {label} thinned and split", 2, size=(4.2, 3.6)) as (errors, coverage):
        for name, family in study["families"].items():
            each, marker = family["each"], "." if family["simulated"] else "x"
            errors.plot(each["validation_m"], each["test_m"], marker, label=name.replace("_", " "))
            coverage.semilogx(each["points"], each["coverage_90"], marker)
        errors.axline((0, 0), slope=1, color="0.5", linewidth=0.8)
        coverage.axhline(0.9, color="0.5", linewidth=0.8)
        errors.set(xlabel="held-out error, m", ylabel="test error, m")
        coverage.set(xlabel="reference points", ylabel="share within the 90 % radius")
        errors.figure.legend(loc="outside lower center", ncols=4)


def draw_upkeep(path: Path, label: str, study: Mapping[str, Any]) -> None:
    draw_sessions(path, label, study["per_session"])


DRAW = {
    "calibration": draw_calibration,
    "baselines": draw_standings,
    "ablations": draw_ablations,
    "transfer": draw_transfer,
    "drift": draw_drift,
    "upkeep": draw_upkeep,
    "tracking": draw_tracking,
    "walks": draw_walks,
}
