"""Headless Chromium, with the few verbs that the tests need."""

import os
import shutil
import urllib.parse

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from site_under_test import until

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1360,1000""".split()


class Browser:
    def __init__(self, site):
        self.site = site
        self.downloads = site.folder / "downloads"
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost")
        options.add_argument(f"--user-data-dir={site.folder / 'profile'}")
        options.add_experimental_option("prefs", {"download.default_directory": str(self.downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        site.add_cleanup(self.driver.quit)

    def load(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)

    def open(self, **place):
        self.load(f"{self.site.url}&{urllib.parse.urlencode(place)}")

    def script(self, code, *arguments):
        return self.driver.execute_script(code, *arguments)

    def text(self, selector):
        """What is visible of all that match, with single blanks."""
        return " ".join(self.script("""return [...document.querySelectorAll(arguments[0])]
            .filter((e) => e.checkVisibility()).map((e) => e.innerText ?? e.textContent).join(' ')""", selector).split())

    def expect(self, selector, *texts):
        until(lambda: all(text in self.text(selector) for text in texts), lambda: f"{texts} in {self.text('body')}")

    def find(self, selector):
        visible = "const e = document.querySelector(arguments[0]); return e?.checkVisibility() ? e : null"
        return until(lambda: self.script(visible, selector), lambda: f"{selector} in {self.text('body')}")

    def count(self, selector):
        return len(self.driver.find_elements(By.CSS_SELECTOR, selector))

    def pixel(self, row, column):
        self.find("canvas")
        return self.script("""return [...document.querySelector('canvas').getContext('2d')
            .getImageData(arguments[1], arguments[0], 1, 1).data].slice(0, 3)""", row, column)

    def errors(self):
        """Exceptions and breaches of the policy. Refusals of the server are shown on the page."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
