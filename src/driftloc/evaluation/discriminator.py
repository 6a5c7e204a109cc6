"""How far apart two takes lie before and after alignment. It is a diagnostic, and no measure of accuracy."""

from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.grids import PILOTS
from driftloc.captures.stream import Layout, Stream
from driftloc.options import option, section
from driftloc.stats.alignment import Moments, coral

ALIGNMENTS = {"none": "None", "mean": "Mean only", "coral": "CORAL"}
MOST_PER_CLASS = 200
MOST_PROJECTED = 300


@section("diagnostics")
class DiagnosticsParams:
    point: str = option("", "The point whose pair of captures is shown. Without one, a pair of median drift.")
    splits: int = option(15, "Random splits that score the discriminator on that pair. Other pairs get one.", ge=1)
    pairs: int = option(200, "The most pairs to average over. A larger survey is sampled evenly.", ge=1)


@dataclass(frozen=True)
class Projection:
    """Packets [n, 2] on the reference's first two principal axes, in dB, and those axes' share of its variance."""

    reference: Floats
    target: dict[str, Floats]
    explained: float


def data_subcarriers(layout: Layout) -> list[int]:
    return [k for k in layout.occupied if abs(k) not in PILOTS.get(layout.fft_size, ())]


def packet_features(stream: Stream) -> Floats:
    """20 log10 |H| [packets, data subcarriers] of the first antenna's raw codes. A zero counts as one code."""
    amplitudes = np.abs(stream.csi[:, 0, stream.layout.columns(data_subcarriers(stream.layout))].astype(complex))
    return 20 * np.log10(np.where(amplitudes > 0, amplitudes, 1.0))


def alignments(reference: Floats, target: Floats) -> dict[str, Floats]:
    """`target` [n, d] under each of ALIGNMENTS."""
    source, own = Moments.of(reference), Moments.of(target)
    return {"none": target, "mean": target - own.mean + source.mean, "coral": coral(own, source)(target)}


def covariance_distance(first: Floats, second: Floats) -> float:
    """The Frobenius norm of the difference of their covariances, in dB²."""
    return float(np.linalg.norm(Moments.of(first).covariance - Moments.of(second).covariance))


def discriminator(first: Floats, second: Floats, splits: int, rng: np.random.Generator) -> float:
    """The share of held-out packets whose take a logistic classifier names; 0.5 is chance.

    Each split draws equally many packets from both, fits on half of them and scores the rest.
    """
    from sklearn import config_context  # It takes a second to load, which a report need not wait for.
    from sklearn.linear_model import LogisticRegression

    half, centre = min(len(first), len(second), MOST_PER_CLASS) // 2, first.mean(axis=0)
    labels, scores = np.repeat([0, 1], half), []
    with config_context(assume_finite=True, skip_parameter_validation=True):  # Checks would take half the time.
        for _ in range(splits):
            drawn = [rows[rng.choice(len(rows), (2, half), replace=False)] for rows in (first, second)]
            fitted, held = np.concatenate(drawn, axis=1) - centre
            classifier = LogisticRegression(solver="newton-cholesky").fit(fitted, labels)
            scores.append((classifier.predict(held) == labels).mean())
    return float(np.mean(scores))


def compare(reference: Floats, target: Floats, splits: int) -> dict[str, dict[str, float]]:
    """Both figures under each alignment, and for two controls.

    noise: CORAL of white noise in the target's place. same_capture: the reference's end against its first half.
    """
    rng = np.random.default_rng(0)
    cases = {name: (reference, rows) for name, rows in alignments(reference, target).items()}
    cases["noise"] = reference, alignments(reference, rng.standard_normal(target.shape))["coral"]
    start, end = np.array_split(reference, 2)
    cases["same_capture"] = start, end[-len(target) :]
    return {
        name: {"covariance_distance": covariance_distance(*both), "discriminator": discriminator(*both, splits, rng)}
        for name, both in cases.items()
    }


def project(reference: Floats, target: Floats) -> Projection:
    source = Moments.of(reference)
    variances, axes = np.linalg.eigh(source.covariance)

    def shown(rows: Floats) -> Floats:
        return (rows[:: -(-len(rows) // MOST_PROJECTED)] - source.mean) @ axes[:, [-1, -2]]

    aligned = {name: shown(rows) for name, rows in alignments(reference, target).items()}
    return Projection(shown(reference), aligned, float(variances[-2:].sum() / max(variances.sum(), 1e-12)))
