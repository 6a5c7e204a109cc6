"""Keeps an MQTT broker up to date from threads of its own, so that a broker that is down never stops tracking."""

import json
import os
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from driftloc.errors import DriftlocError
from driftloc.live.home_assistant import BIRTH, Messages

PASSWORD = "DRIFTLOC_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}
TICK_S, POSITION_S, HEARTBEAT_S = 0.2, 5.0, 60.0
KEEPALIVE_S, RECONNECT_S, FAREWELL_S = 30, (1, 10), 1.0


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    user: str
    password: str | None = field(repr=False)
    tls: ssl.SSLContext | None

    @classmethod
    def at(cls, url: str, password_file: Path | None, authority: Path | None) -> Broker:
        """No error repeats the URL, in case it holds a password."""
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            if parts.password is not None:
                raise DriftlocError(
                    f"Other users can read a command line. Put the MQTT password in {PASSWORD} or --mqtt-password-file."
                )
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port or PORTS[parts.scheme]
            if not host or parts.scheme not in PORTS:
                raise ValueError
        except ValueError, KeyError:
            raise DriftlocError("Give --mqtt as mqtt://[USER@]HOST[:PORT], or with mqtts:// for TLS.") from None
        if authority and parts.scheme != "mqtts":
            raise DriftlocError("--mqtt-ca is for TLS. Start the address with mqtts://.")
        password = password_file.read_text("utf-8").rstrip("\r\n") if password_file else os.environ.get(PASSWORD)
        try:
            tls = ssl.create_default_context(cafile=authority) if parts.scheme == "mqtts" else None
        except OSError as error:
            raise DriftlocError(f"{authority} gives no certificate ({error.strerror}). Name a PEM file.") from None
        return cls(host, port, unquote(parts.username or ""), password, tls)


class Publisher:
    """Sends states as they change and once a minute, positions every few seconds, and everything on each connection."""

    def __init__(self, broker: Broker, messages: Messages, say: Callable[[str], None]) -> None:
        self._broker, self._messages, self._say = broker, messages, say
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if broker.user:
            client.username_pw_set(broker.user, broker.password)
        if broker.tls:
            client.tls_set_context(broker.tls)
        client.will_set(messages.availability, "offline", qos=1, retain=True)
        client.reconnect_delay_set(*RECONNECT_S)
        client.connect_timeout = 2 * FAREWELL_S
        client.on_connect, client.on_message = self._connected, self._born
        client.on_connect_fail = client.on_disconnect = lambda *_: self._lost()
        self._announce, self._stop, self._up = Event(), Event(), Event()
        self._thread = Thread(target=self._run, daemon=True)
        self._sent: dict[str, tuple[float, Any]] = {}
        self._said = ""

    def __enter__(self) -> Publisher:
        self._client.connect_async(self._broker.host, self._broker.port, KEEPALIVE_S)
        self._client.loop_start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        connected = self._up.wait(FAREWELL_S)  # A short replay can end before the broker has answered.
        self._stop.set()
        self._thread.join()
        if connected:
            self._sent.clear()
            self._publish_due()
            with suppress(RuntimeError, ValueError):  # A clean disconnect sends no will.
                self._client.publish(self._messages.availability, "offline", 1, True).wait_for_publish(FAREWELL_S)
        self._client.disconnect()

    def _connected(self, client: Client, _: object, flags: object, reason: Any, properties: object) -> None:
        if reason.is_failure:
            self._tell(f"refuses the login ({reason}). Check the user in its address, and {PASSWORD}.")
            return
        self._tell("is connected.")
        client.subscribe(BIRTH)
        self._announce.set()
        self._up.set()

    def _lost(self) -> None:
        self._up.clear()
        if not self._stop.is_set() and not self._said.startswith("refuses"):
            doubt = ", or its certificate is not trusted (see --mqtt-ca)" * bool(self._broker.tls)
            self._tell(f"cannot be reached{doubt}. Tracking goes on, and will keep trying.")

    def _born(self, client: Client, _: object, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._announce.set()

    def _tell(self, words: str) -> None:
        if words != self._said:
            self._said = words
            self._say(f"The MQTT broker at {self._broker.host}:{self._broker.port} {words}")

    def _run(self) -> None:
        while not self._stop.wait(TICK_S):
            if self._up.is_set():
                self._publish_due()

    def _publish_due(self) -> None:
        if announcing := self._announce.is_set():
            self._announce.clear()
            self._sent.clear()
            self._publish(self._messages.discovery(), 0)
        self._publish(self._messages.states(), 0)
        self._publish(self._messages.positions(), POSITION_S)
        if announcing:  # Only now, so that what an earlier run left on the broker never shows as current.
            self._client.publish(self._messages.availability, "online", retain=True)

    def _publish(self, contents: dict[str, Any], least_s: float) -> None:
        now = time.monotonic()
        for topic, content in contents.items():
            at, before = self._sent.get(topic, (-float("inf"), None))
            if now - at >= (HEARTBEAT_S if content == before else least_s):
                self._sent[topic] = now, content
                self._client.publish(topic, json.dumps(content), retain=True)
