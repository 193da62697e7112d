"""Drives a page in headless Chromium, with real input events. Tests wait for conditions, never for time."""
import contextlib
import os
import re
import shutil

from selenium import webdriver
from selenium.common.exceptions import TimeoutException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

from harness import TIMEOUT, require_tool

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--disable-background-networking",
         "--disable-component-update", "--disable-dev-shm-usage", "--remote-debugging-pipe"]


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, page, width=1200, has_touch=False):
        assert not re.search(r"https?:|\b(src|href)=[\"']", page.read_text()), "the page is not self-contained"
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.send("Emulation.setTouchEmulationEnabled", enabled=has_touch)
        self.driver.get(page.as_uri())
        self.assert_no_errors()

    def assert_no_errors(self):
        assert [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"] == []

    def send(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll('{selector}')].map((each) => each.innerText)")

    def wait_for(self, expression):
        try:
            WebDriverWait(self.driver, TIMEOUT, poll_frequency=0.02).until(lambda _: self.value(expression))
        except TimeoutException:
            self.assert_no_errors()
            raise AssertionError(f"never true: {expression}; the tooltip is {self.texts('#tip')}") from None

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def mouse(self, kind, x, y, **parameters):
        self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, **parameters)

    def touch(self, *moments):
        """Each moment is a list of the fingers' places. They are lifted at the end."""
        for at, fingers in enumerate([*moments, []]):
            kind = "touchStart" if at == 0 else "touchMove" if fingers else "touchEnd"
            self.send("Input.dispatchTouchEvent", type=kind,
                      touchPoints=[{"id": number, "x": x, "y": y} for number, (x, y) in enumerate(fingers)])


@contextlib.contextmanager
def start_browser(directory):
    require_tool("chromium")
    require_tool("chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in *FLAGS, f"--user-data-dir={directory}", *(["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield Browser(driver)
