"""Adapts to each test session in turn, from its unlabelled takes and those before it."""

from driftloc.evaluation.sessions import follow_sessions, session_figures
from driftloc.model.files import load_model, save_state
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_sessions, read_strangers, read_test


def main(site: Site) -> None:
    model, sessions = load_model(site.model), read_sessions(site)
    states = follow_sessions(model, read_test(site), read_strangers(site), len(sessions))
    with site.output("state") as folder:
        for session, state in zip(sessions, states, strict=True):
            save_state(site.state_file(session, folder), state, model)
    figures = session_figures(model, sessions, states)
    site.write_metrics("stages/adapt", {"sessions": figures})
    if alarms := [name for name, own in figures.items() if own["alarm"]]:
        print(f"{site.label}: the survey no longer explains the traffic of {', '.join(alarms)}. Retake some points.")


if __name__ == "__main__":
    run_stage(main)
