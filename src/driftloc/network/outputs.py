"""What the experts' outputs stand for. Positions are [n, 2], in the network's standard units."""

import torch
from torch import Tensor, nn

MEDIAN_STEPS, NEAR, NEVER = 6, 1e-3, -1e4


class Coordinates(nn.Identity):
    def loss(self, outputs: Tensor, positions: Tensor) -> Tensor:
        return torch.linalg.vector_norm(outputs - positions, dim=1).mean()


class Posterior(nn.Module):
    """Outputs [n, cells] are the log odds of surveyed points, and the answer is their geometric median.

    Every link has as many cells, so that one traced graph serves them all. `unused` rules out those to spare.
    """

    points: Tensor
    unused: Tensor

    def __init__(self, cells: int, blur: float) -> None:
        super().__init__()
        self._blur, self._width = blur, 1.0
        self.register_buffer("points", torch.randn(cells, 2))
        self.register_buffer("unused", torch.zeros(cells))

    def spread_over(self, positions: Tensor) -> None:
        """Each cell in turn goes to the position that is furthest from those before it."""
        distinct, chosen = positions.unique(dim=0), [0]
        gaps = (distinct - distinct[0]).norm(dim=1)
        while len(chosen) < min(len(distinct), len(self.points)):
            chosen.append(int(gaps.argmax()))
            gaps = gaps.minimum((distinct - distinct[chosen[-1]]).norm(dim=1))
        points = distinct[chosen]
        self.points[: len(points)], self.unused[len(points) :] = points, NEVER
        spacing = _distances(points, points).sort().values[:, min(1, len(points) - 1)].median()
        self._width = self._blur * float(spacing)

    def forward(self, outputs: Tensor) -> Tensor:
        chances = (outputs + self.unused).softmax(dim=1)
        median = chances @ self.points
        for _ in range(MEDIAN_STEPS):
            pull = chances / _distances(median, self.points)
            median = pull @ self.points / pull.sum(dim=1, keepdim=True)
        return median

    def loss(self, outputs: Tensor, positions: Tensor) -> Tensor:
        nearness = -0.5 * (_distances(positions, self.points) / self._width) ** 2
        truth = nearness.masked_fill(self.unused < 0, -torch.inf).softmax(dim=1)
        return nn.functional.cross_entropy(outputs + self.unused, truth)


def _distances(first: Tensor, second: Tensor) -> Tensor:
    """[n, m], and never 0, where they would have no gradient."""
    return ((first[:, None] - second).square().sum(dim=2) + NEAR**2).sqrt()
