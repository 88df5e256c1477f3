"""Driving the HTML pages in Chromium."""

import json
from pathlib import Path

import cv2
import numpy as np
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

DESKTOP_SIZE = (840, 520)


class Page:
    """One browser tab. Downloads go to `download_directory`."""

    def __init__(self, browser, download_directory):
        self.browser = browser
        self.download_directory = download_directory
        behavior = {"behavior": "allow", "downloadPath": str(download_directory)}
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", behavior)
        self.resize(*DESKTOP_SIZE)

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 800}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, target, has_video=True):
        """Load a path or URL, and wait until its video is ready."""
        self.browser.get(target.as_uri() if isinstance(target, Path) else target)
        if has_video:
            self.wait_for_frame()

    def reload(self):
        self.browser.refresh()
        self.wait_for_frame()

    def evaluate(self, expression, *arguments):
        return self.browser.execute_script(f"return {expression}", *arguments)

    def wait_until(self, expression):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: self.evaluate(expression), expression)

    def wait_for_frame(self):
        self.wait_until("player.hasVideo && !video.seeking")
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector):
        self.find(selector).click()

    def click_row(self, index, selector=".text"):
        self.browser.find_elements("css selector", f".row {selector}")[index].click()

    def press(self, *keys):
        """Press keys on whichever element has the focus."""
        ActionChains(self.browser).send_keys(*keys).perform()

    def fill(self, selector, *keys):
        """Replace a field's value by typing."""
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, *keys)

    def get_texts(self):
        return self.evaluate("[...document.querySelectorAll('.text')].map((e) => e.textContent)")

    def get_errors(self):
        """Return the script errors and policy violations since the last call."""
        entries = self.browser.get_log("browser")
        return [
            e["message"] for e in entries if e["level"] == "SEVERE" and e["source"] != "network"
        ]

    def capture_stage(self):
        """Return the BGR pixels that the user sees in the video's area."""
        encoded = np.frombuffer(self.find("#stage").screenshot_as_png, np.uint8)
        return cv2.imdecode(encoded, cv2.IMREAD_COLOR)

    def download(self, suffix):
        """Save a file through the menu, and return its path."""
        for path in self.download_directory.glob(f"*.{suffix}"):
            path.unlink()
        self.click("#save")
        self.click(f"[data-format={suffix}]")
        wait = WebDriverWait(self.download_directory, 60, 0.05)
        pattern = f"*.{suffix}"
        return wait.until(lambda d: next((p for p in d.glob(pattern) if p.stat().st_size), None))

    def download_tracks(self):
        return json.loads(self.download("json").read_bytes())["tracks"]
