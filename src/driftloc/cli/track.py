"""driftloc track"""

import json
import os
import select
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated

import typer

from driftloc.cli.receivers import Devices, device_names, named
from driftloc.errors import DriftlocError

if TYPE_CHECKING:
    from driftloc.live.feeds import Feeds
    from driftloc.live.updates import LiveTrack

REPLAY_PAUSE_S = 0.25


def track(
    model: Annotated[Path, typer.Argument(help="A model.driftloc file.")],
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="[NAME=]SOURCE...",
            help="- for a pipe, udp://HOST:PORT to listen on, or a capture to replay. NAME is a fixed receiver's.",
        ),
    ],
    devices: Devices = None,
    rssi: Annotated[
        float | None, typer.Option(metavar="DBM", help="RSSI for packets of one AP that carry none.")
    ] = None,
    state: Annotated[Path | None, typer.Option(metavar="FILE", help="Drift correction from `driftloc adapt`.")] = None,
    adapt: Annotated[bool, typer.Option("--adapt", help="Follow drift in the background, saving to --state.")] = False,
    window: Annotated[int, typer.Option(min=20, max=10_000, help="Frames of each AP for a position.")] = 40,
    rate: Annotated[
        float | None, typer.Option(min=0.1, max=1e5, help="Frames a second from each AP, if not as they are timed.")
    ] = None,
    speed: Annotated[
        float | None, typer.Option(min=0.01, max=100, help="The device's usual speed in m/s, if not a slow walk.")
    ] = None,
    web: Annotated[bool, typer.Option("--web", help="Show the track on a page at 127.0.0.1.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's port. 0 takes any that is free.")] = 0,
    plan: Annotated[Path | None, typer.Option(metavar="IMAGE", help="A floor plan for the page.")] = None,
    plan_extent: Annotated[
        str | None, typer.Option(metavar="LEFT,BOTTOM,RIGHT,TOP", help="The plan's edges in the survey's metres.")
    ] = None,
) -> None:
    """Print a position, as a line of JSON, for each window of arriving packets."""
    from driftloc.captures.stream import check_rssi
    from driftloc.live.feeds import Feed, Feeds
    from driftloc.live.sources import open_source
    from driftloc.live.takes import receivers_of
    from driftloc.live.updates import LiveTrack, TrackOptions
    from driftloc.live.watch import DriftWatch
    from driftloc.live.web import Page, Plan, serving
    from driftloc.locator import Locator

    check_rssi(rssi)
    if not web and (port or plan or plan_extent):
        raise DriftlocError("--port, --plan and --plan-extent describe the page. Add --web.")
    if plan_extent and not plan:
        raise DriftlocError("--plan-extent places a floor plan. Add --plan IMAGE.")
    if not (rate or 1) > 0 or not (speed or 1) > 0:
        raise DriftlocError("Give --rate and --speed as numbers.")
    with ExitStack() as stack:
        stop = stack.enter_context(_stop_on_signals())
        locator = Locator.load(model, None if adapt and state and not state.exists() else state)
        page = Page(locator.model, str(model), Plan.load(plan, plan_extent) if plan else None) if web else None
        names, places = zip(*map(named, sources), strict=True)
        receivers, others = receivers_of(locator.model, names), device_names(locator.model, devices)
        packets = Feeds([Feed(open_source(own), name) for own, name in zip(places, receivers, strict=True)], _warn)
        watch = DriftWatch(locator.model, locator.state, adapt, state, _warn)
        motion = replace(locator.model.params.tracker, speed=speed or locator.model.params.tracker.speed)
        live = LiveTrack(locator.model, packets, watch, TrackOptions(motion, window, rate, rssi, others))
        if page:
            typer.echo(f"The page is at {stack.enter_context(serving(page, port))}", err=True)
        for feed in packets.feeds:
            typer.echo(f"Reading {feed.source.description}" + f" as {feed.receiver}" * bool(feed.receiver), err=True)
        with watch:
            for update in live.updates(stop):
                if not _printed(json.dumps(update.line), stop):
                    stop.set()
                    break
                if page:
                    page.show(update)
                    stop.wait(REPLAY_PAUSE_S * packets.recorded)
        _print_totals(live, packets)
        if page and not stop.is_set():
            page.end()
            typer.echo("The input has ended. Press Ctrl-C to close the page.", err=True)
            while not stop.wait(REPLAY_PAUSE_S):
                pass


@contextmanager
def _stop_on_signals() -> Iterator[Event]:
    """The first Ctrl-C or SIGTERM asks for an orderly stop. A second ends the process at once."""
    stop = Event()

    def ask(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # Setting it here could deadlock, if the signal came while the main thread held the event's lock.
        Thread(target=stop.set).start()

    before = {number: signal.signal(number, ask) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        stop.set()
        for number, handler in before.items():
            signal.signal(number, handler)


def _printed(line: str, stop: Event) -> bool:
    """False once the reader has closed the pipe, or on `stop` if it does not read."""
    with suppress(OSError):  # Not everything that stands for standard output can be polled.
        while not select.select([], [sys.stdout], [], REPLAY_PAUSE_S)[1]:
            if stop.is_set():
                return False
    try:
        print(line, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.
        return False
    return True


def _warn(text: str) -> None:
    typer.echo(f"warning: {text}", err=True)


def _print_totals(live: "LiveTrack", feeds: "Feeds") -> None:
    typer.echo(f"{feeds.received} CSI packets received, {live.dropped.total()} dropped", err=True)
    for reason, count in live.dropped.most_common():
        typer.echo(f"{count:>9}  {reason}", err=True)
    for source in (feed.source for feed in feeds.feeds if feed.source.truncated):
        typer.echo(f"{source.description} is truncated: it ends inside a record.", err=True)
