"""Adapts to each test session in turn, from its unlabelled takes and those before it."""

from driftloc.model.files import load_model, save_state
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_sessions, read_test
from driftloc.upkeep.alarm import follow_sessions, session_figures


def main(site: Site) -> None:
    model, sessions = load_model(site.model), read_sessions(site)
    states = follow_sessions(model, read_test(site), len(sessions))
    with site.output("state") as folder:
        for session, state in zip(sessions, states, strict=True):
            save_state(site.state_file(session, folder), state, model)
    figures = session_figures(sessions, states)
    site.write_metrics("stages/adapt", {"sessions": figures})
    if alarms := [name for name, own in figures.items() if own["alarm"]]:
        print(f"{site.label}: from session {alarms[0]} on, the survey no longer explains the traffic. Survey again.")


if __name__ == "__main__":
    run_stage(main)
