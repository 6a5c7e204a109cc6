"""An outside model in scikit-learn: driftloc compare examples/forest.py:Forest --site csu"""

from sklearn.ensemble import RandomForestRegressor

from driftloc.arrays import Floats
from driftloc.comparison.features import Features
from driftloc.comparison.trials import Take


class Forest:
    def fit(self, takes: list[Take], positions: Floats) -> None:
        self.features = Features(takes)
        self.forest = RandomForestRegressor(random_state=0).fit(self.features.levels(takes), positions)

    def predict(self, takes: list[Take]) -> Floats:
        return self.forest.predict(self.features.levels(takes))
