"""Three published kinds of network that treat CSI amplitudes as a vector or an image. See docs/studies.md.

Each answers with metres [n, readouts, 2]: one position for each way of reading its output, for validation to choose.
"""

from itertools import pairwise
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from driftloc.arrays import Floats
from driftloc.network.resnet import Regressor
from driftloc.steps.bursts import Bursts


class Rival(Regressor):
    """Takes windows [n, W, chains x K] of its own `amplitudes`, and ignores the side features."""

    title: ClassVar[str]
    readouts: ClassVar[tuple[str, ...]]
    uses_rssi: ClassVar[bool] = False
    points: Tensor

    def __init__(self, window: int, chains: int, bins: int, side_width: int, points: Floats) -> None:
        """points: the distinct reference points [P, 2] in metres."""
        super().__init__(side_width)
        self.register_buffer("points", torch.tensor(points, dtype=torch.float32))
        self.chains = chains
        self.body = self.layers(window, bins // chains)

    @staticmethod
    def amplitudes(bursts: Bursts) -> Floats:
        """[packets, chains x K], linear."""
        return 10 ** (bursts.spectra / 20)

    def layers(self, window: int, subcarriers: int) -> nn.Module:
        raise NotImplementedError

    def loss(self, spectra: Tensor, side: Tensor, positions: Tensor) -> Tensor:
        raise NotImplementedError

    def point_of(self, positions: Tensor) -> Tensor:
        return (positions[:, None] - self.points).square().sum(dim=2).argmin(dim=1)

    def centroids(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """What `regress` returns, from weights [n, readouts, P] of the reference points."""
        metres = weights @ self.points / weights.sum(dim=2, keepdim=True)
        return (metres - self.origin[:2]) / self.origin[2], metres.new_zeros(())


class GroupedAutoencoders(nn.Module):
    """Independent autoencoders of one shape, stacked so that a batch trains all of them in one pass."""

    def __init__(self, count: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        shapes = list(pairwise((*widths, *widths[-2::-1])))
        # All start alike, so that their errors differ only by what they have learnt.
        self.weights = nn.ParameterList(torch.randn(a, b).repeat(count, 1, 1) / a**0.5 for a, b in shapes)
        self.biases = nn.ParameterList(torch.zeros(count, 1, b) for _, b in shapes)

    def forward(self, packets: Tensor, which: Tensor) -> Tensor:
        """The mean squared reconstruction error [g, m] of packets [g, m, bins], each group under its `which` [g]."""
        signal = packets
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            signal = torch.baddbmm(
                bias.index_select(0, which), signal.tanh() if layer else signal, weight.index_select(0, which)
            )
        return (signal - packets).square().mean(dim=2)


class DeepFi(Rival):
    """An autoencoder per reference point. A radial basis function of each one's error weights the points."""

    HIDDEN = (96, 64, 32, 16)
    WIDTHS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)  # Of the basis function, in standard deviations of amplitude.
    STRIDE = 4  # Neighbouring packets are nearly alike, so a training step takes one in this many.
    title = "DeepFi-style autoencoders"
    readouts = tuple(f"width {width}" for width in WIDTHS)

    def layers(self, window: int, subcarriers: int) -> nn.Module:
        return GroupedAutoencoders(len(self.points), (self.chains * subcarriers, *self.HIDDEN))

    def loss(self, spectra: Tensor, side: Tensor, positions: Tensor) -> Tensor:
        first = int(torch.randint(self.STRIDE, ()))
        return self.body(spectra[:, first :: self.STRIDE], self.point_of(positions)).mean()

    def regress(self, spectra: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        packets, each = spectra.flatten(0, 1)[None], torch.arange(len(self.points), device=spectra.device)[:, None]
        errors = torch.cat([self.body(packets, point) for point in each]).sqrt().T.unflatten(0, spectra.shape[:2])
        # A point's likelihood is the mean of its packets' likelihoods.
        posteriors = [(-errors / width).logsumexp(dim=1).softmax(dim=1) for width in self.WIDTHS]
        return self.centroids(torch.stack(posteriors, dim=1))


class ConFi(Rival):
    """Classifies a time-frequency image, with a colour per chain, and takes the likeliest points' weighted centroid."""

    KERNELS, HIDDEN = 10, 128
    LIKELIEST = (1, 3, 5, 10)
    title = "ConFi-style 2D CNN"
    readouts = tuple(f"{count} likeliest" for count in LIKELIEST)

    def layers(self, window: int, subcarriers: int) -> nn.Module:
        return nn.Sequential(
            nn.Conv2d(self.chains, self.KERNELS, 5, stride=2, padding=2),
            nn.ReLU(),
            nn.Conv2d(self.KERNELS, self.KERNELS, 5, stride=2, padding=2),
            nn.ReLU(),
            nn.Conv2d(self.KERNELS, self.KERNELS, 5, padding=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(self.KERNELS * -(-window // 4) * -(-subcarriers // 4), self.HIDDEN),
            nn.ReLU(),
            nn.Dropout(0.5),
            nn.Linear(self.HIDDEN, len(self.points)),
        )

    def logits(self, spectra: Tensor) -> Tensor:
        return self.body(spectra.unflatten(2, (self.chains, -1)).transpose(1, 2))

    def loss(self, spectra: Tensor, side: Tensor, positions: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self.logits(spectra), self.point_of(positions))

    def regress(self, spectra: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        probabilities = self.logits(spectra).softmax(dim=1)
        rank = probabilities.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
        return self.centroids(torch.stack([probabilities * (rank < count) for count in self.LIKELIEST], dim=1))


class CsiLoc(Rival):
    """A light CNN along the subcarriers of a window's mean spectrum, at the level that RSSI gives it."""

    title = "CSILoc-style 1D CNN"
    readouts = ("regression",)
    uses_rssi = True

    @staticmethod
    def amplitudes(bursts: Bursts) -> Floats:
        """dB [packets, chains x K], each packet's power being its burst's mean RSSI. Without RSSI they stay as is."""
        power_db = 10 * np.log10((10 ** (bursts.spectra / 10)).sum(axis=1))
        rssi = np.ma.masked_invalid(bursts.blocks["rssi"]).mean(axis=1).filled(np.nan).repeat(bursts.packets)
        return bursts.spectra + np.nan_to_num(rssi - power_db).astype(np.float32)[:, None]

    def layers(self, window: int, subcarriers: int) -> nn.Module:
        convolutions = (
            nn.Sequential(nn.Conv1d(before, after, 5, stride=2, padding=2), nn.ReLU())
            for before, after in pairwise((self.chains, 16, 32, 32))
        )
        head = nn.Linear(32 * -(-subcarriers // 8), 64), nn.ReLU(), nn.Dropout(0.1), nn.Linear(64, 2)
        return nn.Sequential(*convolutions, nn.Flatten(), *head)

    def loss(self, spectra: Tensor, side: Tensor, positions: Tensor) -> Tensor:
        return (self.from_normalised(spectra, side)[0][:, 0] - positions).norm(dim=1).mean() / self.origin[2]

    def regress(self, spectra: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        return self.body(spectra.mean(dim=1).unflatten(1, (self.chains, -1)))[:, None], spectra.new_zeros(())


RIVALS: dict[str, type[Rival]] = {"deepfi": DeepFi, "confi": ConFi, "csiloc": CsiLoc}
