"""Chromium, driven by Selenium. A test file imports the fixtures: `from browser import browser, chromium`."""

import re
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    NoSuchElementException,
    StaleElementReferenceException,
    TimeoutException,
)
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

# Only a test that fails waits this long.
PATIENCE_SECONDS = 60
NOT_YET = (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    NoSuchElementException,
    StaleElementReferenceException,
)
# The same engine without the browser's own windows, which takes a third less CPU time. Debian's script of this name in
# /usr/bin would leave it running at the end.
HEADLESS_SHELL = "/usr/lib/chromium/chromium-headless-shell"
FLAGS = (
    "--headless=new",
    # The sandbox cannot start as root or in a container. The browser sees only the daemon's own pages.
    "--no-sandbox",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    # No name or address but this one resolves, so the browser can reach nothing else, nor a proxy.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-features=MediaRouter,OptimizationHints,AutofillServerCommunication,BackForwardCache",
    "--no-first-run",
    "--lang=en-GB",
)

QUICK_JOB = {"type": "heat", "grid": {"points": 4, "max": 1}, "material": "copper", "initial": 20, "time": {"end": 1}}
# Hours of work for one thread, but its progress shows within a second.
ENDLESS_JOB = {
    "type": "wave",
    "grid": {"points": 256, "min": -10, "max": 10},
    "initial": {"gaussian": {"width": 1}},
    "potential": "x^2/2",
    "time": {"end": 1e6, "step": 0.001},
}


def start_chromium():
    # With both paths given, Selenium does not look for a browser to download.
    program, driver = shutil.which(HEADLESS_SHELL) or shutil.which("chromium"), shutil.which("chromedriver")
    if not program or not driver:
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(driver), options=options)


class Browser:
    """One tab. Whatever looks for something waits until it is there. Selectors are CSS."""

    def __init__(self, driver):
        self.driver = driver
        self.allowed = []

    def open(self, url):
        self.driver.get(url)

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def until(self, condition, what="the condition"):
        """Gives the first true value of condition()."""
        try:
            return WebDriverWait(self.driver, PATIENCE_SECONDS, 0.05, NOT_YET).until(lambda _: condition())
        except TimeoutException:
            page = self.script("return document.body.innerText")
            raise AssertionError(f"Waited in vain for {what}. The page says:\n{page}") from None

    def find_all(self, selector):
        """Does not wait."""
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), selector)

    def texts(self, selector):
        """Does not wait."""
        return self.script("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector)

    def see(self, text, selector="body"):
        self.until(lambda: any(text in found for found in self.texts(selector)), f"{text!r} in {selector}")

    def click(self, selector):
        self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector).click() or True, selector)

    def press(self, label, within="body"):
        """Clicks the button or link with this text or aria-label."""
        source = """return [...document.querySelectorAll(`${arguments[1]} :is(button:enabled, a[href], summary)`)]
            .find(e => e.checkVisibility() && [e.innerText.trim(), e.ariaLabel].includes(arguments[0]))"""
        self.until(lambda: (found := self.script(source, label, within)) and not found.click(), f"button {label!r}")

    def sign_in(self, token):
        self.find("#token").send_keys(token)
        self.press("Sign in")
        self.find("nav")

    def enter_as(self, daemon, user, address="/"):
        """Adds the user, who is an admin if so named, and signs in. The daemon's own requests become theirs too."""
        daemon.token = daemon.add_user(user, admin=user == "admin")
        self.allow_status(401, "/v1/")
        self.open(f"{daemon.url}/#{address}")
        self.sign_in(daemon.token)

    def fill(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text or Keys.DELETE)

    def before_each_page(self, source):
        self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": f"{{{source}}}"})

    def block(self, *patterns):
        """Makes requests to these URLs fail, as a proxy might."""
        self.driver.execute_cdp_cmd("Network.enable", {})
        self.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": patterns})

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def prefer(self, scheme):
        """Sets the system's theme: light or dark."""
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def allow_status(self, status, path):
        """Lets through Chromium's own console line about a refusal that the test provokes."""
        self.allowed.append(rf"{re.escape(path)}\S* - Failed to load resource: .* status of {status} ")

    def allow_lost_connections(self):
        self.allowed.append(r" - Failed to load resource: net::ERR_")

    def console_errors(self):
        """Errors and warnings since the last call."""
        lines = [entry for entry in self.driver.get_log("browser") if entry["level"] in ("SEVERE", "WARNING")]
        return [
            line["message"]
            for line in lines
            if line["source"] != "network" or not any(re.search(allowed, line["message"]) for allowed in self.allowed)
        ]


@pytest.fixture(scope="session")
def chromium():
    driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def browser(chromium, daemon):
    """A fresh tab, which fails the test if its console has errors. It needs `daemon` so as to close before it."""
    first = chromium.current_window_handle
    chromium.switch_to.new_window("tab")
    tab = Browser(chromium)
    tab.resize(1280, 900)
    tab.prefer("light")
    yield tab
    errors = tab.console_errors()
    origin = tab.script("return location.origin")
    for handle in set(chromium.window_handles) - {first}:
        chromium.switch_to.window(handle)
        chromium.close()
    chromium.switch_to.window(first)
    # A later daemon may be given the same port.
    chromium.execute_cdp_cmd("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"})
    chromium.execute_cdp_cmd("Network.clearBrowserCookies", {})
    chromium.get_log("browser")
    assert not errors
