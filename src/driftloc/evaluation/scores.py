"""Scores tables of answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import stdtrit

from driftloc.arrays import Bools, Floats, plain
from driftloc.evaluation.truths import beside_truth
from driftloc.surveys.rooms import Walls
from driftloc.surveys.sessions import order_sessions
from driftloc.surveys.survey import IN_ROOM

METHODS = {
    "default": "Default",
    "afterwards": "Default, with its own session learnt too",
    "frozen": "Default, without upkeep",
    "no_routes": "Tracked without the routes",
    "untracked": "Each window of a walk alone",
    "radio_map": "Radio map alone",
    "network": "Network alone",
    "no_noise": "Without the noise floor",
    "csi_only": "CSI without RSSI",
    "csi_no_noise": "CSI without RSSI or the noise floor",
    "rssi_only": "RSSI alone",
    "amplitude_nn": "Amplitude nearest neighbour",
    "scan_nn": "Nine nearest scans",
    "centroid": "Centroid",
}
BY_SESSION = ("default", "afterwards", "frozen", "amplitude_nn", "scan_nn", "centroid")
FEWEST_TO_TELL = 10
MOST_TIES, TIE_M = 4, 1e-6


@dataclass(frozen=True)
class Scores:
    """metrics: as metrics.json holds them. scored: the answers that they are of, with their errors."""

    metrics: dict[str, Any]
    scored: pd.DataFrame

    @property
    def on_test(self) -> bool:
        return bool(self.metrics["scored_on"] == "test captures")


def score_test(
    takes: pd.DataFrame,
    windows: pd.DataFrame,
    truth: pd.DataFrame,
    held_out: pd.DataFrame,
    points: Floats,
    walls: Walls,
) -> Scores:
    """From the answers for whole takes and for single windows. Without a test take to score, `held_out` stands in."""
    found = predictions(takes, truth, walls)
    unanswered = int(found["x"].isna().groupby(found["take"]).all().sum())
    extra: dict[str, Any] = {}
    if (found["x"].notna() & found["true_x"].notna()).any():
        scored, scored_on = with_errors(beside_truth(takes, truth, walls), points), "test captures"
        # A window may hear another link best; it is scored under its take's.
        windows = windows.assign(ap=windows["take"].map(found.groupby("take")["ap"].first()))
        extra["per_window"] = scorecard(with_errors(beside_truth(windows, truth, walls), points))
        extra["per_session"] = _by_session(scored)
        if len(along := found.dropna(subset=["time_s", "true_x"])):
            extra["walks"] = {
                "takes": along["take"].nunique(),
                "windows": len(along),
                "answered": along["x"].notna().mean(),
            }
    else:
        scored, scored_on = held_out, "held-out reference captures"
    warnings = verdicts(scored)
    if unanswered:
        warnings["unanswered"] = f"{unanswered} test captures hear no access point of the survey, and are not scored."
    metrics = {"scored_on": scored_on, "unanswered": unanswered, "warnings": warnings, **scorecard(scored), **extra}
    return Scores(plain(metrics), scored)


def _by_session(scored: pd.DataFrame) -> dict[str, Any]:
    """The mean error and the share of right points, of the protocols and the baselines."""
    shown = scored[scored["method"].isin(BY_SESSION)]
    sessions: dict[str, Any] = {name or "test": {} for name in order_sessions(shown["session"])}
    for (name, method), own in shown.groupby(["session", "method"]):
        figures = {"mde_m": mde(take_errors(own)), "accuracy": own["right"].mean()}
        sessions[name or "test"][method] = {"room_accuracy": own["right_room"].mean()} if rooms_alone(own) else figures
    return sessions


def predictions(takes: pd.DataFrame, truth: pd.DataFrame, walls: Walls) -> pd.DataFrame:
    """Each row of `truth` with the default's answers, if it has any."""
    return beside_truth(takes[takes["method"] == "default"], truth, walls)


def rooms_alone(answers: pd.DataFrame) -> bool:
    """Whether they are of a survey without coordinates."""
    return "true_floor" in answers and len(answers) > 0 and IN_ROOM in answers["true_floor"].iloc[0]


def as_surveyed(answers: pd.DataFrame) -> pd.DataFrame:
    """With rooms alone, without the model's nominal metres and floors."""
    if not rooms_alone(answers):
        return answers
    floors = {name: answers[name].str.partition(IN_ROOM)[0] for name in ("floor", "true_floor")}
    return answers.assign(**floors, **dict.fromkeys(("x", "y", "true_x", "true_y"), np.nan))


def with_errors(answers: pd.DataFrame, points: Floats) -> pd.DataFrame:
    """The rows that have a truth, with the horizontal `error` in metres, and whether floor and point are right.

    `right` is whether one of `points` [n, 2] is nearest to both the answer and the truth, ties included.
    `right_floor` and `right_room` are NaN where the truth names none. With rooms alone, a wrong one is an error of 1.
    """
    known = answers.dropna(subset=["x", "true_x"])
    found, truth = known[["x", "y"]].to_numpy(), known[["true_x", "true_y"]].to_numpy()
    tree = KDTree(np.unique(points, axis=0))
    gaps, nearest = tree.query(truth, k=list(range(1, min(MOST_TIES, tree.n) + 1)))
    from_answer = np.linalg.norm(tree.data[nearest] - found[:, None], axis=-1)
    right = ((gaps <= gaps[:, :1] + TIE_M) & (from_answer <= tree.query(found)[0][:, None] + TIE_M)).any(axis=1)
    rights = {
        f"right_{name}": np.where(known[true] == "", np.nan, known[name] == known[true]) if true in known else np.nan
        for name, true in (("floor", "true_floor"), ("room", "true_room"))
    }
    wrong_floor = rights["right_floor"] == 0
    rights["right_room"] *= np.logical_not(wrong_floor)
    error = 1 - rights["right_room"] if rooms_alone(known) else np.linalg.norm(found - truth, axis=1)
    return known.assign(error=error, right=right & np.logical_not(wrong_floor), **rights)


def take_errors(scored: pd.DataFrame) -> pd.Series:
    """One method's mean error by (ap, take)."""
    return scored.groupby(["ap", "take"])["error"].mean()


def mde(errors: pd.Series) -> float:
    """The mean over links of each one's mean, from values by (ap, take)."""
    return float(errors.groupby("ap").mean().mean())


def interval(errors: pd.Series) -> tuple[float, float]:
    """The 95 % interval of `mde`, with whole takes as the samples."""
    return _student([own.to_numpy() for _, own in errors.groupby("ap")])


def interval_words(scores: Mapping[str, Any]) -> str:
    """From figures as `plain` leaves them."""
    return "too few to tell" if scores["mde_high_m"] is None else "{mde_low_m:.2f} to {mde_high_m:.2f}".format(**scores)


def headline(scores: Mapping[str, Any], what: str) -> str:
    """A scorecard of `what` in a few sentences, beside its plain baselines."""
    key, title = ("rssi_only", "RSSI alone") if "rssi_only" in scores else ("scan_nn", METHODS["scan_nn"])
    if "mde_m" not in scores:
        ours, theirs, guess = (100 * own["room_accuracy"] for own in (scores, scores[key], scores["centroid"]))
        beside = f"{title}: {theirs:.0f} %. Always the commonest: {guess:.0f} %."
        return f"Right room for {ours:.0f} % of {scores['captures']} {what}. {beside}"
    rights = (
        f" Right {name}: {100 * scores[f'{name}_accuracy']:.0f} %."
        for name in ("floor", "room")
        if f"{name}_accuracy" in scores
    )
    return (
        f"Mean error on {scores['captures']} {what}: {scores['mde_m']:.2f} m ({interval_words(scores)}). "
        f"{title}: {scores[key]['mde_m']:.2f} m. The centroid: {scores['centroid_mde_m']:.2f} m.{''.join(rights)}"
    )


def summary(scored: pd.DataFrame) -> dict[str, float]:
    """Of one method. Each take counts once, however many pieces it was answered in."""
    return _summary(_columns(scored))


def scorecard(scored: pd.DataFrame) -> dict[str, Any]:
    """The default's figures, with each other method's under its name; overall and under `per_ap`."""
    columns, names = _columns(scored), pd.factorize(scored["ap"], sort=True)[1]
    method, methods = pd.factorize(scored["method"])
    order = [methods.get_loc(name) for name in dict.fromkeys([*METHODS, *methods]) if name in methods]

    def by_method(rows: Bools) -> dict[str, Any]:
        chosen = {methods[number]: rows & (method == number) for number in order}
        found = {
            name: _summary({key: all_[own] for key, all_ in columns.items()})
            for name, own in chosen.items()
            if own.any()
        }
        counts = {"centroid_mde_m": found["centroid"]["mde_m"], "captures": len(np.unique(columns["take"][rows]))}
        if rooms_alone(scored):
            found = {name: {"room_accuracy": own["room_accuracy"]} for name, own in found.items()}
            del counts["centroid_mde_m"]
        return {**found.pop("default"), **counts, **found}

    per_ap = {name: by_method(columns["ap"] == number) for number, name in enumerate(names)}
    return {**by_method(np.ones(len(scored), bool)), "per_ap": per_ap}


def verdicts(scored: pd.DataFrame) -> dict[str, str]:
    """Plain words for each baseline that the default does not clearly beat, take by take."""
    errors = {method: take_errors(own) for method, own in scored.groupby("method")}
    if (count := len(errors["default"])) < FEWEST_TO_TELL:
        return {
            "too_few": f"Too few to tell: {count} captures are scored. A comparison needs {FEWEST_TO_TELL} or more."
        }
    said, words = {}, "{:.0%} wrong" if rooms_alone(scored) else "{:.2f} m"
    for method, name in (("centroid", "always answering the centroid"), ("rssi_only", "RSSI alone")):
        if method in errors and interval(errors["default"] - errors[method])[1] >= 0:
            ours, theirs = (words.format(mde(errors[own])) for own in ("default", method))
            said[method] = (
                f"The result, {ours}, is no better than {name}, {theirs}, within the 95 % interval of their difference."
            )
    return said


def error_cdf(scored: pd.DataFrame) -> pd.DataFrame:
    """Columns method, share and error_m."""
    shares = np.linspace(0, 1, 51)
    curves = [
        pd.DataFrame(
            {
                "method": method,
                "share": shares,
                "error_m": np.quantile(scored["error"][scored["method"] == method], shares, method="inverted_cdf"),
            }
        )
        for method in METHODS
        if (scored["method"] == method).any()
    ]
    return pd.concat(curves).round(3)


def _columns(scored: pd.DataFrame) -> dict[str, Any]:
    """As arrays, with links and takes numbered in their order. A scorecard has too many small groups for pandas."""
    numbered = {name: pd.factorize(scored[name], sort=True)[0] for name in ("ap", "take")}
    return numbered | {
        name: scored[name].to_numpy(float) for name in ("error", "right", "right_floor", "right_room", "radius_90")
    }


def _summary(columns: Mapping[str, Any]) -> dict[str, float]:
    error, radius = columns["error"], columns["radius_90"]
    _, first, take, pieces = np.unique(columns["take"], return_index=True, return_inverse=True, return_counts=True)
    means, link, weights = np.bincount(take, error) / pieces, columns["ap"][first], 1 / pieces[take]
    by_link = [means[link == each] for each in np.unique(link)]
    low, high = _student(by_link)
    median, p90 = np.quantile(error, [0.5, 0.9], weights=weights, method="inverted_cdf")
    mean = float(np.mean([own.mean() for own in by_link]))
    figures = {"mde_m": mean, "mde_low_m": max(low, 0), "mde_high_m": high, "median_m": median, "p90_m": p90}
    figures["per_capture_m"] = means.mean()
    figures["accuracy"] = np.average(columns["right"], weights=weights)
    if not np.isnan(columns["right_floor"]).any():
        figures["floor_accuracy"] = np.average(columns["right_floor"], weights=weights)
    if (named := ~np.isnan(columns["right_room"])).any():
        figures["room_accuracy"] = np.average(columns["right_room"][named], weights=weights[named])
    if not np.isnan(radius).any():
        figures["coverage_90"] = np.average(error <= radius, weights=weights)
        figures["radius_90_m"] = np.average(radius, weights=weights)
    return figures


def _student(by_link: Sequence[Floats]) -> tuple[float, float]:
    """Student's interval for the mean of the links' means, with Welch's degrees of freedom.

    A link with one take borrows the variance of all takes. One take in all has no interval: it is infinite.
    """
    counts, everything = np.array(list(map(len, by_link))), np.concatenate(by_link)
    mean = float(np.mean([own.mean() for own in by_link]))
    if len(everything) < 2:
        return -np.inf, np.inf
    parts = np.array([(own if len(own) > 1 else everything).var(ddof=1) for own in by_link]) / counts + 1e-30
    degrees = parts.sum() ** 2 / np.sum(parts**2 / np.maximum(counts - 1, 1))
    half = float(stdtrit(min(degrees, len(everything) - 1), 0.975) * np.sqrt(parts.sum()) / len(by_link))
    return mean - half, mean + half
