"""An outside model in PyTorch: driftloc compare examples/perceptron.py:Perceptron --site csu"""

import torch
from torch import nn

from driftloc.arrays import Floats
from driftloc.comparison.features import Features, examples
from driftloc.comparison.trials import Take


class Perceptron:
    def fit(self, takes: list[Take], positions: Floats) -> None:
        torch.manual_seed(0)
        self.features, self.centre, self.metres = Features(takes), positions.mean(axis=0), positions.std(axis=0).max()
        takes, positions = examples(takes, positions)
        inputs, targets = torch.tensor(self.features(takes)), torch.tensor((positions - self.centre) / self.metres)
        width = inputs.shape[1]
        self.network = nn.Sequential(nn.BatchNorm1d(width, eps=1), nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, 2))
        optimiser = torch.optim.AdamW(self.network.parameters(), lr=3e-3, weight_decay=0.1)
        for batch in torch.randint(len(inputs), (500, 64)):
            optimiser.zero_grad()
            (self.network(inputs[batch]) - targets[batch]).norm(dim=1).mean().backward()
            optimiser.step()

    def predict(self, takes: list[Take]) -> Floats:
        with torch.no_grad():
            return self.network.eval()(torch.tensor(self.features(takes))).numpy() * self.metres + self.centre
