"""Locates each test take as a device would. It never sees their names or coordinates."""

from driftloc.evaluation.answers import predict
from driftloc.evaluation.baselines import Baselines
from driftloc.model.files import load_model, load_state
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import read_after
from driftloc.pipeline.store import read_sessions, read_strangers, read_test, with_scans
from driftloc.steps.features import Features
from driftloc.steps.windows import AugmentParams


def main(site: Site) -> None:
    model = load_model(site.model)
    baselines = Baselines(with_scans(site, read_after(site, Features, skip=["spectra"])))
    states = [load_state(site.state_file(name), model) for name in read_sessions(site)]
    predicted = predict(
        model, read_test(site), read_strangers(site), states, baselines, site.params[AugmentParams].window
    )
    with site.output("predict") as folder:
        predicted.takes.to_parquet(folder / "takes.parquet")
        predicted.windows.to_parquet(folder / "windows.parquet")
    site.report_tallies("predict", {"test": predicted.tally})


if __name__ == "__main__":
    run_stage(main)
