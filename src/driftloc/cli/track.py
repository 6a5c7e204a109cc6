"""driftloc track"""

import json
import os
import secrets
import select
import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from driftloc.cli.receivers import Devices, device_names, named
from driftloc.cli.serving import Listen, Phone, Port, Sources, say, shown, stop_on_signals, warn
from driftloc.errors import DriftlocError

if TYPE_CHECKING:
    from driftloc.live.feeds import Feeds
    from driftloc.live.updates import LiveTrack
    from driftloc.surveys.plans import Plan

REPLAY_PAUSE_S = 0.25
USUAL_PORT = 8750


def track(
    model: Annotated[Path, typer.Argument(help="A model.driftloc file.")],
    sources: Sources,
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
    port: Port = None,
    phone: Phone = False,
    listen: Listen = None,
    plan: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="A floor plan for the page, in place of the model's.")
    ] = None,
    plan_extent: Annotated[
        str | None, typer.Option(metavar="LEFT,BOTTOM,RIGHT,TOP", help="The plan's edges in the survey's metres.")
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Publish for Home Assistant: mqtt://[USER@]HOST[:PORT], or mqtts://."),
    ] = None,
    mqtt_password_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Holds the password, if DRIFTLOC_MQTT_PASSWORD does not.")
    ] = None,
    mqtt_ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate that vouches for the broker.")
    ] = None,
    site: Annotated[str, typer.Option(metavar="NAME", help="Tells this run from others on the same broker.")] = "home",
    away: Annotated[
        float, typer.Option(min=1, metavar="S", help="Seconds of silence after which a device is away.")
    ] = 120,
) -> None:
    """Print a position, as a line of JSON, for each window of arriving packets."""
    from driftloc.captures.stream import check_rssi
    from driftloc.live.addresses import open_source
    from driftloc.live.feeds import Feed, Feeds
    from driftloc.live.presence import Overview
    from driftloc.live.takes import receivers_of
    from driftloc.live.updates import LiveTrack, TrackOptions
    from driftloc.live.watch import DriftWatch
    from driftloc.locator import Locator

    check_rssi(rssi)
    if not web and (port or plan or plan_extent or phone or listen):
        raise DriftlocError("--port, --phone, --listen, --plan and --plan-extent describe the page. Add --web.")
    if plan_extent and not plan:
        raise DriftlocError("--plan-extent places a floor plan. Add --plan IMAGE.")
    if not mqtt and (mqtt_password_file or mqtt_ca):
        raise DriftlocError("--mqtt-password-file and --mqtt-ca are for a broker. Add --mqtt URL.")
    if not all((own or 1) > 0 for own in (rate, speed, away)):
        raise DriftlocError("Give --rate, --speed and --away as numbers.")
    with ExitStack() as stack:
        stop = stack.enter_context(stop_on_signals())
        locator = Locator.load(model, None if adapt and state and not state.exists() else state)
        fitted, (names, places) = locator.model, zip(*map(named, sources), strict=True)
        plans = dict.fromkeys(fitted.area.floors, _plan(plan, plan_extent)) if plan else fitted.plans
        receivers, others = receivers_of(fitted, names), device_names(fitted, devices)
        feeds = Feeds([Feed(open_source(own), name) for own, name in zip(places, receivers, strict=True)], warn)
        watch = DriftWatch(fitted, locator.state, adapt, state, warn)
        motion = replace(fitted.params.tracker, speed=speed or fitted.params.tracker.speed)
        live = LiveTrack(fitted, feeds, watch, TrackOptions(motion, window, rate, rssi, others))
        overview, page = Overview(fitted, live, watch, away), None
        if mqtt:
            from driftloc.live.home_assistant import Messages
            from driftloc.live.mqtt import Broker, Publisher

            stack.enter_context(Publisher(Broker.at(mqtt, mqtt_password_file, mqtt_ca), Messages(overview, site), say))
        if web:
            from driftloc.live.web import LivePage

            page = LivePage(overview, model.name, plans)
            stack.enter_context(
                shown(page, port, USUAL_PORT, listen, secrets.token_urlsafe(16) if phone or listen else "")
            )
        for feed in feeds.feeds:
            say(f"Reading {feed}")
        with watch:
            for update in live.updates(stop):
                if not _printed(json.dumps(update.line), stop):
                    stop.set()
                    break
                overview.add(update)
                if page:
                    page.show(update)
                    stop.wait(REPLAY_PAUSE_S * feeds.recorded)
        _print_totals(live, feeds)
        if page and not stop.is_set():
            page.ended = True
            say("The input has ended. Press Ctrl-C to close the page.")
            while not stop.wait(REPLAY_PAUSE_S):
                pass


def _plan(image: Path, extent: str | None) -> Plan:
    from driftloc.surveys.plans import Plan, read_extent

    plan = Plan.load(image, read_extent((extent or "").split(",")) or ())
    if not plan.extent:
        raise DriftlocError(f"Say where {image} lies in the survey's metres: --plan-extent LEFT,BOTTOM,RIGHT,TOP.")
    return plan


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


def _print_totals(live: LiveTrack, feeds: Feeds) -> None:
    from driftloc.live.arrivals import ScanArrivals

    what = "readings" if all(isinstance(feed.arrivals, ScanArrivals) for feed in feeds.feeds) else "CSI packets"
    typer.echo(f"{feeds.received} {what} received, {live.dropped.total()} dropped", err=True)
    for reason, count in live.dropped.most_common():
        typer.echo(f"{count:>9}  {reason}", err=True)
    for source in (feed.source for feed in feeds.feeds if feed.source.truncated):
        typer.echo(f"{source.description} is truncated: it ends inside a record.", err=True)
