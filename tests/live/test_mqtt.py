"""`track --mqtt` with a real broker."""

import re
import shutil
import signal
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from jinja2 import Template
from radios import Command, Mosquitto, until

from driftloc import DriftlocError, Locator
from driftloc.live.home_assistant import Messages, topic_name
from driftloc.live.mqtt import PASSWORD, Broker
from driftloc.live.presence import Overview
from driftloc.live.updates import Update
from driftloc.model.state import State
from studies.walk_sites import TAG

STATUS, STATE = "driftloc/home/status", f"driftloc/home/devices/{topic_name(TAG)}/state"
CONFIG = "homeassistant/device/driftloc_home/config"


def send(track, flat, start_s=0):
    heard = flat.site.day.walk(np.tile(flat.boxes[0].mean(axis=0), (45, 1)), np.random.default_rng(0), 0, 40)
    track.process.stdin.write(heard.pcap_at("02:00:00:00:00:01", TAG, start_s)[24 * (start_s > 0) :])
    track.process.stdin.flush()


@pytest.mark.slow
def test_tracking_outlasts_the_broker_and_everything_is_sent_again_on_its_return_and_on_a_birth(flat_model, tmp_path):
    (flat, model), broker = flat_model, Mosquitto(tmp_path)
    with Command("track", model, "rx1=-", "--mqtt", broker.url) as track:
        send(track, flat)
        until(lambda: track.lines and "cannot be reached" in track.said)
        for start_s in (10, 20):
            with broker, broker.listener() as client:
                until(lambda: client.heard.get(STATUS) == "online" and CONFIG in client.heard)
                send(track, flat, start_s)
                until(lambda: client.heard[STATE]["presence"] == "home")
                before = client.count.copy()
                client.publish("homeassistant/status", "online")
                until(lambda before=before: all(client.count[topic] > before[topic] for topic in (CONFIG, STATE)))
        with broker, broker.listener() as client:
            until(lambda: client.heard.get(STATUS) == "online")
            track.process.kill()
            until(lambda: client.heard[STATUS] == "offline")


@pytest.mark.slow
def test_tls_and_a_password_that_is_never_shown(flat_model, tmp_path):
    if not shutil.which("mosquitto_passwd"):
        pytest.skip("mosquitto is not installed")
    key, certificate, users = (tmp_path / name for name in ("key.pem", "certificate.pem", "users"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", users, "ha", "s3cret word"], check=True, capture_output=True)
    (tmp_path / "password").write_text("s3cret word\n")

    def log_in(client):
        client.tls_set(str(certificate))
        client.username_pw_set("ha", "s3cret word")

    with Mosquitto(tmp_path, f"keyfile {key}", f"certfile {certificate}", f"password_file {users}") as broker:
        arguments = "track", flat_model[1], "rx1=-", "--mqtt", f"mqtts://ha@127.0.0.1:{broker.port}"
        trusting = *arguments, "--mqtt-ca", certificate
        with Command(*arguments) as untrusting, Command(*trusting, env={PASSWORD: "s3cret typo"}) as mistyped:
            until(lambda: "certificate is not trusted" in untrusting.said and "refuses the login" in mistyped.said)
        with (
            broker.listener(log_in) as client,
            Command(*trusting, "--mqtt-password-file", tmp_path / "password") as track,
        ):
            until(lambda: client.heard.get(STATUS) == "online")
            track.process.send_signal(signal.SIGTERM)
            assert track.process.wait(30) == 0
            until(lambda: client.heard[STATUS] == "offline")
    assert "s3cret" not in mistyped.said + track.said


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("mqtt://ha:s3cret@host", PASSWORD),
        ("ha:s3cret@host", PASSWORD),
        ("mqtt://ha:s3cret/@host", "Give --mqtt"),
        ("http://host:80", "Give --mqtt"),
    ],
)
def test_a_password_in_the_address_is_refused_and_not_repeated(url, said):
    with pytest.raises(DriftlocError, match=said) as refused:
        Broker.at(url, None, None)
    assert "s3cret" not in str(refused.value)


def test_home_unknown_stale_and_away_are_distinct_in_what_home_assistant_renders(flat_model):
    clock, model = SimpleNamespace(now=0), Locator.load(flat_model[1]).model
    track = SimpleNamespace(names=[TAG], receivers_heard_at={"rx1": 100, "rx2": 0})
    overview = Overview(model, track, SimpleNamespace(state=State()), 120, lambda: clock.now)
    messages = Messages(overview, "home")

    def shown(at, reason="no_packets", keys=("presence", "room", "tracker")):
        clock.now = at
        overview.add(Update({"device": TAG, "known": not reason, "reason": reason, "room": "hall", "floor": "0"}, None))
        entities = {key: own for config in messages.discovery().values() for key, own in config["components"].items()}
        states = [
            Template(entities[key]["value_template"]).render(value_json=messages.states()[entities[key]["state_topic"]])
            for key in keys
        ]
        assert all(
            state in (*entities[key].get("options", [state]), "None") for key, state in zip(keys, states, strict=True)
        )
        return states

    assert shown(30) == ["unknown", "None", "None"]
    assert shown(31, None) == shown(33, "unfamiliar_place") == ["home", "hall", "home"]
    assert shown(42) == shown(50) == ["stale", "hall", "home"]
    assert shown(60, "unfamiliar_place") == ["unknown", "None", "None"]
    assert shown(181) == ["away", "None", "not_home"]
    assert shown(182, keys=("link_rx1", "link_rx2", "alarm")) == ["ok", "silent", "OFF"]


def test_names_that_differ_get_topics_that_differ():
    names = [topic_name(own) for own in ("a/b", "a+b", "a_b", "A_B", "#", "台所", "", "x" * 99)]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_]{1,48}", own) for own in names)
