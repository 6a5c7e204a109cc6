"""Serves the live page to this machine alone."""

import json
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from threading import Thread
from typing import Any

from driftloc.errors import DriftlocError
from driftloc.live.updates import Update
from driftloc.model.model import Model
from driftloc.surveys.plans import Plan

TRAIL = 200
MAX_PLAN_BYTES = 32 << 20
PLAN_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
ASSETS = {"/": ("web.html", "text/html"), "/web.js": ("web.js", "text/javascript"), "/web.css": ("web.css", "text/css")}
POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:"
PLAN_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"  # An SVG can hold scripts.


class Page:
    """What the server answers with. Each resource is replaced whole, so its threads need no lock."""

    def __init__(self, model: Model, title: str, plan: Plan | None = None) -> None:
        area = model.area
        site = {
            "title": title,
            "simulated": model.simulated,
            "cells": area.cells.round(3).tolist(),
            "points": area.points,
            "floors": [area.floors[floor] for floor in area.floor],
            "spacing": area.spacing,
            "plan": plan and plan.extent,
        }
        folder = files("driftloc.live")
        self.resources = {
            url: (f"{kind}; charset=utf-8", (folder / name).read_bytes()) for url, (name, kind) in ASSETS.items()
        }
        self.resources |= {"/plan": (plan.media_type, plan.image)} if plan else {}
        self._trail: deque[tuple[float, float]] = deque(maxlen=TRAIL)
        self._live: dict[str, Any] = {"line": None, "belief": None, "trail": [], "floor": None, "ended": False}
        self._publish("/site", site)
        self._publish("/live", self._live)

    def show(self, update: Update) -> None:
        belief = None
        if update.belief is not None:
            if update.line["floor"] != self._live["floor"]:
                self._trail.clear()
            self._live["floor"] = update.line["floor"]
            self._trail.append((update.line["x"], update.line["y"]))
            belief = (100 * update.belief / update.belief.max()).round().astype(int).tolist()
        self._live |= {"line": update.line, "belief": belief, "trail": list(self._trail)}
        self._publish("/live", self._live)

    def end(self) -> None:
        self._publish("/live", self._live | {"ended": True})

    def _publish(self, url: str, content: dict[str, Any]) -> None:
        self.resources[url] = "application/json", json.dumps(content).encode()


@contextmanager
def serving(page: Page, port: int) -> Iterator[str]:
    """Serves `page` on 127.0.0.1 and yields its URL. Port 0 takes any that is free."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def handle(self) -> None:
            with suppress(ConnectionError):
                super().handle()

        def do_GET(self) -> None:
            # Another site could point its own name at 127.0.0.1, and so read the position through a browser.
            if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
                return self.send_error(HTTPStatus.FORBIDDEN, "Open the page as 127.0.0.1 or localhost")
            if self.path not in page.resources:
                return self.send_error(HTTPStatus.NOT_FOUND)
            media_type, body = page.resources[self.path]
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Content-Security-Policy", PLAN_POLICY if self.path == "/plan" else POLICY)
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)
            return None

        def log_message(self, format: str, *args: Any) -> None:
            """Requests come several times a second, and would bury the command's own messages."""

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise DriftlocError(f"Cannot serve on port {port} ({error.strerror}). Choose another --port.") from None
    with server:
        Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
