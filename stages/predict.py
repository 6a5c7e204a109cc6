"""Locates each test take as a device would. It never sees their names or coordinates."""

import numpy as np

from driftloc.evaluation.answers import predict
from driftloc.evaluation.baselines import Baselines
from driftloc.model.files import load_model, load_state
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import read_after
from driftloc.pipeline.store import read_sessions, read_test, with_scans
from driftloc.pipeline.tables import TableWriter
from driftloc.steps.features import Features
from driftloc.steps.windows import AugmentParams

LEAST_PROBABILITY = 1e-6


def main(site: Site) -> None:
    model = load_model(site.model)
    baselines = Baselines(with_scans(site, read_after(site, Features, skip=["spectra"])))
    states = [load_state(site.state_file(name), model) for name in read_sessions(site)]
    predicted = predict(model, read_test(site), states, baselines, site.params[AugmentParams].window)
    with site.output("predict") as folder, TableWriter(folder / "posteriors.parquet") as table:
        predicted.takes.to_parquet(folder / "takes.parquet")
        predicted.windows.to_parquet(folder / "windows.parquet")
        for take, posterior in predicted.posteriors.items():
            (cells,) = np.nonzero(posterior > LEAST_PROBABILITY)
            table.write(take, {"cell": cells, "probability": posterior[cells, None]})
    site.report_tallies("predict", {"test": predicted.tally})


if __name__ == "__main__":
    run_stage(main)
