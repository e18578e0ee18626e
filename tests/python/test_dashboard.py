"""The dashboard in a browser: signing in, the overview, and staying current."""

import http.server
import json
import signal
import threading

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import ENDLESS_JOB, QUICK_JOB, browser, chromium  # noqa: F401
from harness import wait_until

# ruff: noqa: F811

QUEUE = "[aria-label=Queue]"
# The page also refreshes itself every ten seconds. Without that, only an event can bring news.
NO_HEARTBEAT = "const set = setTimeout; window.setTimeout = (run, ms) => (ms >= 10000 ? 0 : set(run, ms));"


def progress_of(browser, selector):
    return float(browser.until(lambda: browser.find(f"{selector} progress").get_attribute("value")))


def test_a_token_is_traded_for_a_cookie_that_scripts_cannot_read(browser, daemon):
    token = daemon.add_user("optics")
    browser.allow_status(401, "/v1/")
    browser.open(f"{daemon.url}/#/jobs")
    browser.find("#token").send_keys("wrong", Keys.ENTER)
    browser.see("The token is not known")
    browser.find("#token").clear()
    browser.sign_in(token)
    browser.see("Jobs", "h1")

    [cookie] = browser.driver.get_cookies()
    assert cookie["httpOnly"] and cookie["sameSite"] == "Strict" and token not in cookie["value"]
    assert browser.script("return document.cookie") == ""
    assert token not in browser.script("return JSON.stringify([localStorage, sessionStorage, location])")
    browser.driver.refresh()
    browser.see("optics", ".who")

    browser.press("Sign out")
    browser.find("#token")
    assert browser.driver.get_cookies() == []


def test_an_expired_sign_in_is_told_and_leads_back_to_the_same_draft(browser, daemon):
    browser.enter_as(daemon, "optics", "/submit")
    browser.press("Copper rod in boiling water")
    browser.see("Ready", ".estimate")
    token = daemon.user("token", "optics")
    browser.see("Your sign-in has expired")
    browser.sign_in(token)
    browser.see("Copper rod in boiling water", ".editor")


@pytest.fixture
def other_site():
    """Another port of the same host, to which the browser sends the same cookies."""

    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_page_from_another_origin_cannot_write_with_the_cookie(browser, daemon, other_site):
    browser.enter_as(daemon, "admin")
    daemon.request("PUT", "/v1/drain")
    number = daemon.submit(QUICK_JOB)
    post = """const [url, body] = arguments;
        const options = {method: "POST", mode: "no-cors", credentials: "include", body};
        return fetch(url, options).then(response => response.status, () => 0)"""
    cancel = f"{daemon.url}/v1/jobs/{number}/cancel"
    assert browser.console_errors() == []

    browser.open(other_site)
    browser.script(post, cancel, "")
    browser.script(post, f"{daemon.url}/v1/jobs", json.dumps(QUICK_JOB))
    assert [job["state"] for job in daemon.get("/v1/jobs").json()["jobs"]] == ["queued"]
    # This is the other site's console. It shows that both requests were made.
    refusals = []
    browser.until(lambda: refusals.extend(browser.console_errors()) or len(refusals) >= 2)
    assert all(f"{daemon.url}/v1/jobs" in line for line in refusals)

    browser.open(daemon.url)
    assert browser.script(post, cancel, "") == 200


def test_the_overview_follows_the_queue_by_events(browser, daemon):
    browser.before_each_page(NO_HEARTBEAT)
    browser.open(daemon.url)
    browser.see("No jobs yet")
    browser.see("Live", "#connection")
    first = daemon.submit(ENDLESS_JOB | {"name": "first"})
    browser.see("first", ".device-jobs")
    daemon.submit(ENDLESS_JOB | {"name": "patient"})
    daemon.submit(ENDLESS_JOB | {"name": "urgent", "priority": 5})
    browser.until(lambda: browser.texts(f"{QUEUE} .job-name") == ["first", "urgent", "patient"])
    browser.see("Waits for the jobs ahead of it", f"{QUEUE} tr:last-child")
    browser.see("left", f"{QUEUE} tr:first-child")
    browser.see("1 running · 2 queued", ".usage")

    # A refresh keeps the elements, and so the keyboard's place.
    link = browser.find(f"{QUEUE} a[href='#/jobs/{first}']")
    browser.script("arguments[0].focus()", link)
    seen = progress_of(browser, QUEUE)
    browser.until(lambda: progress_of(browser, QUEUE) > seen, "progress")
    assert browser.driver.switch_to.active_element == link


def test_a_flood_of_events_makes_one_refresh(browser, daemon):
    browser.before_each_page(
        NO_HEARTBEAT
        + """window.EventSource = class extends EventSource { constructor(url) { super(url); window.stream = this; } };
        const real = fetch;
        window.refreshes = 0;
        window.fetch = (url, options) => ((refreshes += url === "/v1/status"), real(url, options));"""
    )
    browser.open(daemon.url)
    # One at the start, and one for what may have happened before the stream was open.
    browser.until(lambda: browser.script("return refreshes") == 2)
    browser.script("""for (let id = 0; id < 20000; id++)
        stream.dispatchEvent(new MessageEvent("job", {data: JSON.stringify({id})}))""")
    browser.until(lambda: browser.script("return refreshes") > 2)
    assert browser.script("return refreshes") == 3


def test_a_hidden_tab_gives_up_its_stream_and_catches_up_later(browser, daemon):
    def hide(hidden):
        browser.script(
            """Object.defineProperty(document, "hidden", {value: arguments[0], configurable: true});
            document.dispatchEvent(new Event("visibilitychange"))""",
            hidden,
        )
        streams = 0 if hidden else 1
        wait_until(lambda: daemon.get("/v1/status").json()["waiting_requests"] == streams)

    browser.open(daemon.url)
    browser.see("Live", "#connection")
    hide(True)
    daemon.run(QUICK_JOB | {"name": "meanwhile"})
    hide(False)
    browser.see("meanwhile")


def test_the_page_polls_while_the_stream_is_blocked(browser, daemon):
    browser.allow_lost_connections()
    browser.before_each_page(NO_HEARTBEAT)
    browser.block("*/v1/events")
    browser.open(daemon.url)
    browser.see("Polling", "#connection")
    for name in ("one", "two"):
        daemon.run(QUICK_JOB | {"name": name})
        browser.see(name, ".job-name")


def test_the_page_rides_out_a_restart_of_the_daemon(browser, daemon):
    browser.allow_lost_connections()
    browser.enter_as(daemon, "optics")
    number = daemon.submit(ENDLESS_JOB)
    browser.open(f"{daemon.url}/#/jobs/{number}")
    browser.see("Running on cpu")
    browser.script("window.isSamePage = true")

    daemon.stop(signal.SIGKILL)
    browser.see("Connection lost", "#banners")
    browser.see("Offline", "#connection")
    daemon.start()
    browser.see("Live", "#connection")
    assert browser.texts("#banners") == [""]
    browser.press("Cancel")
    browser.see("Cancelled", ".job-title")
    assert browser.script("return window.isSamePage")


def test_an_admin_drains_and_opens_the_box_and_a_user_only_sees_it(browser, daemon):
    browser.enter_as(daemon, "admin")
    browser.press("Drain the box")
    browser.press("Drain", "dialog")
    browser.see("The box is drained", "#banners")
    daemon.submit(QUICK_JOB)
    browser.see("Waits for an admin to open the box", QUEUE)

    browser.press("Sign out")
    browser.sign_in(daemon.add_user("optics"))
    browser.see("The box is drained", "#banners")
    assert browser.find_all("#banners button") == []

    browser.press("Sign out")
    browser.sign_in(daemon.token)
    browser.press("Open the box")
    browser.see("Done", "[aria-label=Ended]")


def test_every_page_fits_a_phone_and_fetches_nothing_from_elsewhere(browser, daemon):
    number = daemon.run(QUICK_JOB | {"name": "W" * 500, "tags": ["W" * 60] * 5})
    browser.resize(360, 700)
    pages = {"/": ".jobs", "/jobs": ".jobs", f"/jobs/{number}": ".downloads", "/submit": ".examples", "/x": ".empty"}
    for address, landmark in pages.items():
        browser.open(f"{daemon.url}/#{address}")
        browser.until(lambda address=address: browser.script("return location.hash") == f"#{address}")
        browser.find(landmark)
        assert browser.script("const e = document.documentElement; return e.scrollWidth <= e.clientWidth"), address
    fetched = browser.script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert fetched and all(url.startswith(f"{daemon.url}/") for url in fetched)


def test_the_theme_follows_the_system_until_it_is_switched_by_keyboard(browser, daemon):
    def see_theme(name):
        browser.until(lambda: browser.script("return document.documentElement.dataset.theme") == name, name)

    browser.open(daemon.url)
    see_theme("light")
    browser.prefer("dark")
    see_theme("dark")
    browser.find("nav")

    def tab():
        ActionChains(browser.driver).send_keys(Keys.TAB).perform()
        return browser.script("return document.activeElement.ariaLabel")

    browser.until(lambda: tab() == "Switch to light")
    ActionChains(browser.driver).send_keys(Keys.ENTER).perform()
    see_theme("light")
    browser.driver.refresh()
    see_theme("light")
