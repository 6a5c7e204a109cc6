"""The live page in a browser, while the packets, the link and the server come and go."""

import signal
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from browser import Page, chromium, shoot
from radios import Command, free_port, until

from driftloc import DriftlocError
from driftloc.surveys.plans import Plan
from studies.walk_sites import CLOCKS_S, TAG, Walk

SVG = '<svg xmlns="http://www.w3.org/2000/svg" {}><path d="M0 0h7v10H0z" fill="#f00"/></svg>'
RED_SHARE = """const image = document.querySelector("#map img");
const context = new OffscreenCanvas(100, 100).getContext("2d");
context.drawImage(image, 0, 0, 100, 100);
return context.getImageData(0, 0, 100, 100).data.filter((own, at) => at % 4 === 0 && own > 200).length / 1e4;"""


@pytest.mark.slow
def test_the_page_says_when_packets_pause_the_link_stalls_and_the_server_restarts(flat_model, tmp_path):
    (flat, fitted), rng = flat_model, np.random.default_rng(0)
    model, port, udp = tmp_path / "<img src=x onerror=alert(1)>.driftloc", free_port(), free_port(socket.SOCK_DGRAM)
    model.write_bytes(fitted.read_bytes())
    (tmp_path / "plan.svg").write_text(SVG.format('width="100%" viewBox="0 0 14 10"'))
    heard = flat.site.day.walk(np.tile(flat.boxes[2].mean(axis=0), (45, 1)), rng, 1, 40)
    options = "--web", "--port", port, "--plan", tmp_path / "plan.svg", "--plan-extent", "-2,-2,12,8", "--away", 16
    arguments = "track", model, "rx1=-", f"rx2=udp://127.0.0.1:{udp}", *options, "--device", "Keys=02:00:00:00:aa:02"

    def send(track, start_s):
        track.process.stdin.write(heard.pcap_at("02:00:00:00:00:01", TAG, start_s)[24 * (start_s > 0) :])
        track.process.stdin.flush()

    with chromium() as browser:
        with Command(*arguments) as track, socket.socket(type=socket.SOCK_DGRAM) as junk:
            page = Page(browser, track.url + "?from=bookmark")
            page.until("#devices", "Waiting for packets")
            assert page["#title"].text == model.name
            until(lambda: page["#map img"].is_displayed())
            assert browser.execute_script(RED_SHARE) == pytest.approx(0.5, abs=0.02)
            junk.sendto(b"junk", ("127.0.0.1", udp))
            page.until("#devices", "All that arrives is dropped")

            send(track, 0)
            page.until("#devices .age", "now")
            assert "Keys" in page["#devices button + button"].text
            page.until("#devices .old .age", "s ago")
            send(track, 10)
            page.until("#devices .age", "now")

            track.process.send_signal(signal.SIGSTOP)
            page.until("#link", "No answer from driftloc")
            assert "old" in page["#devices button"].get_attribute("class")
            track.process.send_signal(signal.SIGCONT)
            until(lambda: not page["#link"].is_displayed())

            before = browser.execute_script("return map.floorMap.scale")
            page["[aria-label='Zoom in']"].click()
            assert browser.execute_script("return map.floorMap.scale") == pytest.approx(1.5 * before)
            for path, host, status in [("/live", "rebound.invalid", 403), ("/../web.py", "localhost", 404)]:
                connection = HTTPConnection("127.0.0.1", urlsplit(track.url).port)
                connection.request("GET", path, headers={"Host": host})
                assert connection.getresponse().status == status
        page.until("#link", "Reconnecting")

        walk = Walk.through(flat.boxes.mean(axis=1)[[0, 1, 3]], 40, rng)
        files = flat.site.write("page", flat.site.day.walk(walk.route, rng, 1, 40))
        with Command(
            "track", fitted, *(f"{name}={file}" for name, file in files.items()), "--web", "--port", port
        ) as track:
            until(lambda: len(track.lines) > 7 and track.lines[0]["time"] > CLOCKS_S[0])
            page.until("#devices", "floor 1")
            shoot(browser, "track-floors")
            page.until("#notice", "The input has ended")
            assert page["#floor"].get_attribute("value") == "1"
            track.process.send_signal(signal.SIGINT)
            assert track.process.wait(30) == 0


@pytest.mark.parametrize(
    "size", ['viewBox="0,0,14,10"', "width='14px' height='10'", 'height="100%" viewBox="0 0 14 10"']
)
def test_an_svg_gets_both_a_size_and_a_view_box(size):
    assert Plan.of(SVG.format(size).encode(), "plan").image.count(b'14.0 10.0" width="1000" height="714.286"') == 1


@pytest.mark.parametrize(
    ("content", "said"), [(SVG.format('width="100%"'), "has no size"), ("%PDF-1.4", "PNG, JPEG or SVG")]
)
def test_a_plan_that_cannot_be_drawn_is_refused(content, said):
    with pytest.raises(DriftlocError, match=f"plan: .*{said}"):
        Plan.of(content.encode(), "plan")
