"""driftloc survey"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from driftloc.cli.receivers import named
from driftloc.cli.serving import Listen, Phone, Port, Sources, say, shown, stop_on_signals, warn
from driftloc.errors import DriftlocError

USUAL_PORT = 8751


def survey(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The survey's folder. An earlier one is resumed.")],
    sources: Sources,
    plan: Annotated[Path | None, typer.Option(metavar="IMAGE", help="A plan of the first floor.")] = None,
    device: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The transmitter that you carry, if others move too.")
    ] = None,
    phone: Phone = False,
    listen: Listen = None,
    port: Port = None,
) -> None:
    """Record a survey from a page made for a phone, and fit a model to it."""
    from driftloc.live.addresses import open_source
    from driftloc.live.feeds import Feed
    from driftloc.surveying.folder import SurveyFolder
    from driftloc.surveying.page import SurveyPage
    from driftloc.surveying.recorder import Recorder
    from driftloc.surveys.plans import Plan

    feeds = [Feed(open_source(own), name) for name, own in map(named, sources)]
    if replayed := [feed.source.description for feed in feeds if feed.source.recorded]:
        raise DriftlocError(f"{replayed[0]} is a file. A survey listens to a radio; list files in a table for `fit`.")
    if len(set(names := [feed.receiver.casefold() for feed in feeds if feed.receiver])) < len(names):
        raise DriftlocError("Two sources have one name. Give each fixed receiver its own.")
    image = plan and Plan.load(plan)
    with stop_on_signals() as stop, SurveyFolder.opened(folder) as files:
        if image and not files.plans:
            files.set_plan(files.floors[0], image)
        elif image and image.image not in (own.image for own in files.plans.values()):
            warn(f"{folder} has a plan already, so {plan} is not used. The page can replace it.")
        page = SurveyPage(
            files,
            Recorder(feeds, files, stop, warn),
            shlex.join(["driftloc", "track", str(files.model), *sources]),
            device,
        )
        with shown(page, port, USUAL_PORT, listen, files.secret() if phone or listen else ""):
            for feed in feeds:
                say(f"Reading {feed}")
            while not stop.wait(0.25):
                pass
        say(f"{files.table} has {len(files.takes())} takes.")
