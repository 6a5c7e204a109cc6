"""A 1D ResNet along time, with squeeze-and-excitation and a sparse mixture of experts."""

import torch
from torch import Tensor, nn

from driftloc.model.params import NetworkParams
from driftloc.network.outputs import Coordinates, Posterior


class Regressor(nn.Module):
    """Maps spectra [n, W, bins] in dB and side features [n, width] to metres [n, 2].

    A subclass gives `regress`, in standard units. The buffers hold the reference's means and spreads.
    """

    level: Tensor
    side_level: Tensor
    origin: Tensor

    def __init__(self, side_width: int, side_limit: float = torch.inf) -> None:
        super().__init__()
        self.side_limit = side_limit
        self.register_buffer("level", torch.tensor([0.0, 1.0]))
        self.register_buffer("side_level", torch.stack([torch.zeros(side_width), torch.ones(side_width)]))
        self.register_buffer("origin", torch.tensor([0.0, 0.0, 1.0]))

    def calibrate(self, spectra: Tensor, side: Tensor, positions: Tensor) -> None:
        centre = positions.mean(dim=0)
        self.level = torch.stack([spectra.mean(), spectra.std() + 1e-6])
        self.side_level = torch.stack([side.mean(dim=0), side.std(dim=0, correction=0) + 1e-3])
        self.origin = torch.cat([centre, (positions - centre).square().mean().sqrt()[None] + 1e-3])

    def normalise(self, spectra: Tensor) -> Tensor:
        return (spectra - self.level[0]) / self.level[1]

    def normalise_side(self, side: Tensor) -> Tensor:
        return ((side - self.side_level[0]) / self.side_level[1]).clamp(-self.side_limit, self.side_limit)

    def standard(self, positions: Tensor) -> Tensor:
        return (positions - self.origin[:2]) / self.origin[2]

    def regress(self, spectra: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        """Standard positions [n, 2] from normalised inputs, and a penalty to add to the loss."""
        raise NotImplementedError

    def from_normalised(self, spectra: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        position, penalty = self.regress(spectra, self.normalise_side(side))
        return position * self.origin[2] + self.origin[:2], penalty

    def forward(self, spectra: Tensor, side: Tensor) -> Tensor:
        return self.from_normalised(self.normalise(spectra), side)[0]


class ResidualBlock(nn.Module):
    def __init__(self, channels: int, excitation: bool) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv1d(channels, channels, 3, stride=2, padding=1, bias=False),
            nn.BatchNorm1d(channels),
            nn.ReLU(),
            nn.Conv1d(channels, channels, 3, padding=1, bias=False),
            nn.BatchNorm1d(channels),
        )
        squeezed = channels // 4
        layers = nn.Linear(channels, squeezed), nn.ReLU(), nn.Linear(squeezed, channels), nn.Sigmoid()
        self.excite = nn.Sequential(*layers) if excitation else None

    def forward(self, signal: Tensor) -> Tensor:
        """[n, channels, time] to [n, channels, time / 2]."""
        residual = self.body(signal)
        if self.excite is not None:
            residual = residual * self.excite(residual.mean(dim=2)).unsqueeze(2)
        return torch.relu(signal[:, :, ::2] + residual)


class SparseExperts(nn.Module):
    """Two-layer experts under a softmax gate. Only the chosen experts' weights are fetched and multiplied."""

    def __init__(self, width: int, hidden: int, experts: int, active: int, outputs: int) -> None:
        super().__init__()
        self.active = min(active, experts)
        # Centred, or what all embeddings have in common would send every window to the same experts.
        self.gate = nn.Sequential(nn.BatchNorm1d(width, affine=False), nn.Linear(width, experts, bias=False))
        self.first = nn.Parameter(torch.randn(experts, hidden, width) * (2 / width) ** 0.5)
        self.first_bias = nn.Parameter(torch.zeros(experts, hidden, 1))
        self.second = nn.Parameter(torch.randn(experts, outputs, hidden) * 0.1)
        self.second_bias = nn.Parameter(torch.zeros(experts, outputs, 1))

    def route(self, embedding: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The gate's probabilities [n, experts], and the chosen experts' probabilities and indices [n, active]."""
        probabilities = self.gate(embedding).softmax(dim=1)
        return probabilities, *probabilities.topk(self.active, dim=1)

    def forward(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        """[n, outputs], and the load imbalance, which is 1 when the experts share the batch evenly."""
        probabilities, shares, chosen = self.route(embedding)

        def fetch(weights: Tensor) -> Tensor:
            return weights.index_select(0, chosen.flatten()).unflatten(0, (-1, self.active))

        hidden = torch.relu(fetch(self.first) @ embedding[:, None, :, None] + fetch(self.first_bias))
        answers = (fetch(self.second) @ hidden + fetch(self.second_bias)).squeeze(3)
        load = torch.zeros_like(probabilities).scatter(1, chosen, 1 / self.active).mean(dim=0)
        # Shares are not renormalised, so that the gate has a gradient even with one active expert.
        return (shares.unsqueeze(2) * answers).sum(dim=1), len(load) * (load * probabilities.mean(dim=0)).sum()


class PositionNetwork(Regressor):
    def __init__(self, bins: int, side_width: int, params: NetworkParams) -> None:
        super().__init__(side_width, params.side_limit)
        self.params = params
        channels = params.channels
        self.trunk = nn.Sequential(
            nn.Conv1d(bins, channels, 1, bias=False),
            nn.BatchNorm1d(channels),
            nn.ReLU(),
            *(ResidualBlock(channels, params.excitation) for _ in range(params.blocks)),
        )
        self.side = nn.Linear(side_width, params.side_width)
        self.dropout = nn.Dropout(params.dropout)
        self.output = Posterior(params.cells, params.blur) if params.cells else Coordinates()
        self.experts = SparseExperts(
            channels + params.side_width, channels, params.experts, params.active_experts, params.cells or 2
        )

    def calibrate(self, spectra: Tensor, side: Tensor, positions: Tensor) -> None:
        super().calibrate(spectra, side, positions)
        if isinstance(self.output, Posterior):
            self.output.spread_over(self.standard(positions))

    def normalise(self, spectra: Tensor) -> Tensor:
        if not self.params.instance_norm:
            return super().normalise(spectra)
        # Over the whole window: standardising each subcarrier over time would erase the fingerprint.
        centred = spectra - spectra.mean(dim=(1, 2), keepdim=True)
        return centred * (centred.square().mean(dim=(1, 2), keepdim=True) + 1e-5).rsqrt()

    def embed(self, spectra: Tensor, side: Tensor) -> Tensor:
        """What the gate and the experts see [n, width], from normalised inputs."""
        pooled = self.trunk(spectra.transpose(1, 2)).mean(dim=2)
        return torch.cat([self.dropout(pooled), self.side(side * float(self.params.side_input))], dim=1)

    def regress(self, spectra: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        outputs, imbalance = self.experts(self.embed(spectra, side))
        return self.output(outputs), self.params.balance * imbalance

    def loss(self, embedding: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """And the mean error in metres."""
        (outputs, imbalance), truth = self.experts(embedding), self.standard(positions)
        error = (self.output(outputs.detach()) - truth).norm(dim=1).mean() * self.origin[2]
        return self.output.loss(outputs, truth) + self.params.balance * imbalance, error
