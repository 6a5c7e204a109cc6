"""Varies each batch of windows as days and radios would, so that the network learns only what lasts."""

import torch
from torch import Tensor

from driftloc.steps.windows import AugmentParams, Contents


class Variation:
    """Of a link's windows: spectra [n, W, chains x K] in dB, side [n, width], and positions [n, 2] in metres."""

    def __init__(
        self, contents: Contents, params: AugmentParams, spectra: Tensor, side: Tensor, positions: Tensor
    ) -> None:
        self._params, self._chains, self._spectra, self._side = params, contents.chains, spectra, side
        self._levels, self._centre = spectra.mean(dim=1, keepdim=True), side.mean(dim=0)
        widths = torch.tensor(list(contents.blocks.values()), device=side.device)
        self._block = torch.repeat_interleave(widths)
        self._is_timing = torch.tensor([name == "timing" for name in contents.blocks], device=side.device)[self._block]
        self._point, self._counts = torch.unique(positions, dim=0, return_inverse=True, return_counts=True)[1:]
        self._by_point, self._firsts = self._point.argsort(stable=True), self._counts.cumsum(0) - self._counts

    def __call__(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The spectra and side features of those windows, drawn afresh."""
        params, count, device = self._params, len(rows), rows.device
        # Two windows of one place differ by what time does, and that is added to another place's.
        one = torch.randint(len(self._side), (count,), device=device)
        point = self._point[one]
        other = self._by_point[self._firsts[point] + (torch.rand(count, device=device) * self._counts[point]).long()]
        share = params.mixing * torch.randn(count, 1, device=device)
        spectra = self._spectra[rows] + share[..., None] * (self._levels[one] - self._levels[other])
        side = self._side[rows] + share * (self._side[one] - self._side[other])

        gain, tilt = params.gain_db * torch.randn(2, count, 1, self._chains, 1, device=device)
        across = torch.linspace(-0.5, 0.5, spectra.shape[2] // self._chains, device=device)
        side = side + params.timing * torch.randn(count, 1, device=device) * self._is_timing
        dropped = torch.rand(count, len(self._block), device=device)[:, self._block] < params.dropped
        return spectra + (gain + tilt * across).flatten(2), torch.where(dropped, self._centre, side)
