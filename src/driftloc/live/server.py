"""Serves a page: to this machine alone, or to the network under a secret address."""

import hmac
import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from driftloc.errors import DriftlocError
from driftloc.surveys.plans import MAX_BYTES

LOOPBACK = "127.0.0.1"
MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:"
INERT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"  # An SVG can hold scripts.
OWN_REQUEST = "X-Driftloc"  # No other site's page can send a header of its choice.
Resource = tuple[str, bytes]
"""A media type and the content."""


class Page:
    """`index` names its HTML among the package's pages."""

    index: str

    def get(self, name: str, query: dict[str, str]) -> Resource | None:
        return None

    def post(self, name: str, query: dict[str, str], body: bytes) -> None:
        """A DriftlocError is shown to the user."""
        raise DriftlocError("This page changes nothing.")


def as_json(content: Any) -> Resource:
    return "application/json", json.dumps(content).encode()


def network_address() -> str:
    """This machine's on its local network. Connecting a UDP socket picks it, and sends nothing."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))
        except OSError:
            raise DriftlocError("This machine seems to be on no network. Give its address with --listen.") from None
        return str(probe.getsockname()[0])


@contextmanager
def serving(page: Page, ports: list[int], host: str = LOOPBACK, secret: str = "") -> Iterator[str]:
    """Yields the page's URL, on the first of `ports` that is free. Every request must start with any `secret`."""
    prefix = f"/{secret}/" if secret else "/"
    handler = type("Handler", (_Handler,), {"page": page, "prefix": prefix})
    for port in ports:
        try:
            server = ThreadingHTTPServer((host, port), handler)
            break
        except OSError as error:
            if port == ports[-1]:
                raise DriftlocError(
                    f"Cannot serve on {host}, port {port} ({error.strerror}). Choose another --port or --listen."
                ) from None
    with server:
        Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            name = network_address() if host == "0.0.0.0" else host
            yield f"http://{name}:{server.server_port}{prefix}"
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    timeout = 10
    page: Page
    prefix: str

    def handle(self) -> None:
        with suppress(ConnectionError, TimeoutError):
            super().handle()

    def do_GET(self) -> None:
        if asked := self._allowed():
            name, own = asked[0] or self.page.index, files("driftloc.live") / "pages"
            if name in (each.name for each in own.iterdir()):
                self._send(
                    (f"{MEDIA_TYPES[name.rpartition('.')[2]]}; charset=utf-8", (own / name).read_bytes()), POLICY
                )
            elif found := self.page.get(*asked):
                self._send(found)
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        if not (asked := self._allowed()):
            return
        size = self.headers.get("Content-Length", "0")
        if OWN_REQUEST not in self.headers or not size.isdecimal():
            self.send_error(HTTPStatus.FORBIDDEN)
        elif int(size) > MAX_BYTES:
            self._send(as_json({"error": f"That is over {MAX_BYTES >> 20} MiB."}), status=HTTPStatus.BAD_REQUEST)
        else:
            try:
                self.page.post(*asked, self.rfile.read(int(size)))
                self._send(as_json({}))
            except (DriftlocError, OSError) as error:
                self._send(as_json({"error": str(error)}), status=HTTPStatus.BAD_REQUEST)

    def _allowed(self) -> tuple[str, dict[str, str]] | None:
        """The resource's name and the query, or None once the request has been refused."""
        address = urlsplit(self.path)
        if self.prefix == "/":
            # Another site could point its own name at 127.0.0.1, and so read the position through a browser.
            allowed = self.headers.get("Host", "").partition(":")[0] in (LOOPBACK, "localhost")
        else:
            allowed = hmac.compare_digest(address.path[: len(self.prefix)].encode(), self.prefix.encode())
        if allowed:
            return address.path[len(self.prefix) :], dict(parse_qsl(address.query))
        self.send_error(HTTPStatus.FORBIDDEN, "Open the whole address that driftloc printed")
        return None

    def _send(self, resource: Resource, policy: str = INERT_POLICY, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        self.send_header("Content-Type", resource[0])
        self.send_header("Content-Length", str(len(resource[1])))
        self.send_header("Content-Security-Policy", f"{policy}; frame-ancestors 'none'")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(resource[1])

    def log_message(self, format: str, *args: Any) -> None:
        """Requests come several times a second, and hold the secret."""
