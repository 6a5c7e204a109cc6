"""What the commands that run until they are stopped share: signals, sources and a page."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from driftloc.live.server import Page

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="[NAME=]SOURCE...",
        help="serial:DEVICE, scan:INTERFACE, udp://HOST:PORT, feitcsi://HOST, -, a named pipe, or a capture to "
        "replay. NAME is a fixed receiver's.",
    ),
]
Port = Annotated[int | None, typer.Option(min=0, max=65535, help="The page's port. 0 takes any that is free.")]
Phone = Annotated[bool, typer.Option("--phone", help="Open the page to the local network, under a secret address.")]
Listen = Annotated[str | None, typer.Option(metavar="ADDRESS", help="As --phone, on this address of the machine.")]


def say(text: str) -> None:
    typer.echo(text, err=True)


def warn(text: str) -> None:
    say(f"warning: {text}")


@contextmanager
def stop_on_signals() -> Iterator[Event]:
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


@contextmanager
def shown(page: Page, port: int | None, usual_port: int, listen: str | None, secret: str) -> Iterator[None]:
    """With a `secret` the page is open to the network. It keeps to its usual port, so that it outlasts a restart."""
    from driftloc.live.server import LOOPBACK, network_address, serving

    host = (listen or network_address()) if secret else LOOPBACK
    with serving(page, [usual_port, 0] if port is None else [port], host, secret) as url:
        say(f"The page is at {url}")
        if secret:
            import segno

            segno.make(url, micro=False).terminal(typer.get_text_stream("stderr"), compact=True)
            say("Anyone on this network who has that address can use the page.")
        yield
