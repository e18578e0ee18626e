"""The result viewer as a user meets it."""

import re
from urllib.parse import parse_qsl

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select


class ViewerPage:
    def __init__(self, browser, daemon):
        self.browser = browser
        self.daemon = daemon

    def open(self, number, query=""):
        self.browser.open("about:blank")
        self.browser.open(f"{self.daemon.url}/#/jobs/{number}{'?' if query else ''}{query}")
        self.settle()

    def settle(self):
        self.browser.find(".viewer[aria-busy=false] :is(.viewer-shown, .empty h3, [role=alert])")

    def shown(self):
        """The caption, which names the frame that is on the screen."""
        return "".join(self.browser.texts(".viewer-shown"))

    def notes(self):
        return " ".join(self.browser.texts(".viewer-notes li"))

    def pick(self, name, label):
        self.browser.until(lambda: not Select(self.field("select", name)).select_by_visible_text(label), label)
        self.settle()

    def field(self, tag, name):
        return self.browser.find(f'.viewer {tag}[name="{name}"]')

    def options(self, name):
        return [option.get_attribute("text") for option in Select(self.field("select", name)).options]

    def toggle(self, name):
        self.browser.click(f'.viewer input[name="{name}"]')
        self.settle()

    def press(self, label):
        self.browser.press(label, ".viewer")
        self.settle()

    def slide(self, axis, index):
        self.field("input", axis).send_keys(Keys.HOME + Keys.RIGHT * index)
        self.settle()

    def type(self, *keys):
        """With the focus on the plot."""
        self.area().send_keys(*keys)
        self.settle()

    def area(self):
        """The rectangle inside the axes."""
        area = self.browser.find(".viewer-area")
        self.browser.script("arguments[0].scrollIntoView({block: 'center'})", area)
        return area

    def mouse_to(self, across, up, actions=None):
        """Places are fractions of the area, from its lower left corner."""
        area = self.area()
        offset = round((across - 0.5) * area.size["width"]), round((0.5 - up) * area.size["height"])
        return (actions or ActionChains(self.browser.driver, duration=0)).move_to_element_with_offset(area, *offset)

    def drag(self, start, end):
        self.mouse_to(*end, self.mouse_to(*start).click_and_hold()).release().perform()
        self.settle()

    def readout(self):
        lines = self.browser.texts(".viewer-readout > div")
        return {name: float(value) for name, value in (re.match(r"(.*?) = (\S+)", line).groups() for line in lines)}

    def read(self, across, up=0.5):
        self.mouse_to(across, up).perform()
        return self.readout()

    def colour(self, across, up):
        """Red, green, blue and opacity on the map."""
        source = """const canvas = document.querySelector('.viewer-map'), area = document.querySelector('.viewer-area');
            const x = area.offsetLeft + arguments[0] * area.offsetWidth;
            const y = area.offsetTop + (1 - arguments[1]) * area.offsetHeight;
            const copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(canvas, Math.floor(x), Math.floor(y), 1, 1, 0, 0, 1, 1);
            return [...copy.getImageData(0, 0, 1, 1).data]"""
        return self.browser.script(source, across, up)

    def chart(self):
        """What Chart.js has been given: each curve's points, and the ends of the scales."""
        source = """const {data, scales: {x, y}} = Chart.getChart(document.querySelector('.viewer-curve'));
            return {curves: data.datasets.map(set => set.data.map(point => [point.x, point.y])),
                    x: [x.min, x.max], y: [y.min, y.max], types: [x.type, y.type]}"""
        return self.browser.script(source)

    def address(self):
        return dict(parse_qsl(self.browser.script("return location.hash").partition("?")[2]))

    def fetched(self, name):
        """The query and the size in bytes of each request for an array."""
        source = "return performance.getEntriesByType('resource').map(entry => [entry.name, entry.decodedBodySize])"
        entries = self.browser.script(source)
        return [(dict(parse_qsl(url.partition("?")[2])), size) for url, size in entries if f"/{name}.npy" in url]

    def record_captions(self):
        """Into the page's global `captions`."""
        self.browser.script("""window.captions = [];
            const caption = document.querySelector('.viewer-shown');
            new MutationObserver(() => captions.push(caption.textContent))
                .observe(caption, {subtree: true, characterData: true, childList: true})""")

    def hold_arrays(self):
        """Requests for arrays wait, in the page's global `held`, until release_arrays()."""
        self.browser.script("""window.held = [];
            window.realFetch = window.fetch;
            window.fetch = (path, options) => !path.includes('.npy') ? realFetch(path, options)
                : new Promise(go => held.push(go)).then(() => realFetch(path, options))""")

    def release_arrays(self):
        self.browser.script("window.fetch = realFetch; held.forEach(go => go())")
        self.settle()

    def download(self, extension):
        link = self.browser.find(f'.viewer-downloads a[href*=".{extension}"]')
        return self.daemon.get(link.get_dom_attribute("href")).body
