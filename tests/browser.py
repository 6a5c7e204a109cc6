"""Headless Chromium for tests of pages."""

import os
import shutil
import time
from contextlib import contextmanager
from itertools import product

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

OFFLINE = ["disable-background-networking", "disable-component-update", "disable-sync", "disable-quic", "no-first-run"]


@contextmanager
def chromium(width=1200, height=800):
    """A Selenium driver. Its `get_log("browser")` holds the page's errors."""
    program, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in ["headless", "disable-gpu", *OFFLINE, *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        yield browser


class Page:
    """page[selector] is an element."""

    def __init__(self, browser, url):
        self.browser = browser
        browser.get(url)

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def until(self, selector, words):
        script = "return document.querySelector(arguments[0])?.innerText ?? ''"
        wait = WebDriverWait(self.browser, 40, 0.05)
        wait.until(lambda own: words in own.execute_script(script, selector), f"{selector} never said {words}")

    def tap(self, *places):
        """With a finger, on the map, at each place in metres."""
        script = """const map = document.getElementById("map"), { x, y } = map.getBoundingClientRect();
        map.floorMap.draw();
        return map.floorMap.toScreen(arguments[0]).map((own, axis) => own + [x, y][axis]);"""
        for place in places:
            x, y = self.browser.execute_script(script, list(place))
            for kind, fingers in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
                self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})


def shoot(browser, name):
    """Checks that the page fits a phone. With DRIFTLOC_SCREENSHOTS, saves it in that folder in four looks."""
    size = dict(zip(("width", "height"), browser.execute_script("return [innerWidth, innerHeight]"), strict=True))
    folder = os.environ.get("DRIFTLOC_SCREENSHOTS")

    def look(theme, **size):
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size | {"deviceScaleFactor": 1, "mobile": False})
        browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": theme}]}
        )

    for (width, height), theme in (
        product([(1200, 760), (390, 800)], ["dark", "light"]) if folder else [((390, 800), "light")]
    ):
        look(theme, width=width, height=height)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        if folder:
            time.sleep(0.4)
            browser.save_screenshot(f"{folder}/{name}-{width}-{theme}.png")
    look("light", **size)
