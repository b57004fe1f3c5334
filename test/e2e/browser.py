"""Opens a page of `mlc summary --html` in Firefox, and reads it as a user sees it."""

import contextlib
import os
from unittest import mock

from selenium import webdriver
from selenium.webdriver.common.by import By

# geckodriver turns off updates, telemetry and most else that calls home. These end the rest.
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# Each process costs start-up time.
LEAN = {"dom.ipc.processPrelaunch.enabled": False, "fission.autostart": False}

# A frame can be narrower than a window, and takes its colour scheme from its element.
FRAME = """<!doctype html><body style="margin: 0"><iframe src="{name}"
style="display: block; border: 0; width: {width}px; height: {height}px; color-scheme: {scheme}">
</iframe>"""


@contextlib.contextmanager
def firefox(prefix, home):
    """`prefix` is the environment of test/browser.yml. The browser writes only under `home`."""
    options = webdriver.FirefoxOptions()
    options.binary_location = str(prefix / "bin/FirefoxApp/firefox")
    options.add_argument("--headless")
    for name, value in (OFFLINE | LEAN).items():
        options.set_preference(name, value)
    environment = {
        "PATH": os.defpath,
        "HOME": str(home),
        "TMPDIR": str(home),
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "FONTCONFIG_FILE": str(prefix / "etc/fonts/fonts.conf"),
        "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",
        "MOZ_HEADLESS_WIDTH": "1500",
        "MOZ_HEADLESS_HEIGHT": "1500",
    }
    service = webdriver.FirefoxService(
        str(prefix / "bin/geckodriver"), env=environment, log_output=str(home / "geckodriver.log")
    )
    # Selenium would go through the machine's proxy, if it has one, to reach geckodriver.
    direct = mock.patch.dict(os.environ, no_proxy="localhost")
    with direct, webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1500, 1500)
        yield driver


class Page:
    def __init__(self, driver, path, width=1440, height=1200, scheme="light"):
        self.driver = driver
        frame = path.with_suffix(".frame.html")
        frame.write_text(FRAME.format(name=path.name, width=width, height=height, scheme=scheme))
        driver.get(frame.as_uri())
        driver.switch_to.frame(0)
        self.run("""window.errors = [];
            addEventListener("error", (event) => errors.push(event.message));""")
        assert self.text("#details"), "the page's script failed"

    def run(self, script, *arguments):
        """Runs the body of a function once all that is pending has been drawn."""
        return self.driver.execute_script(
            f"""return new Promise((go) => requestAnimationFrame(() => setTimeout(go)))
                .then(() => {{ {script} }})""",
            *arguments,
        )

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of each element that matches, with its white space made single blanks."""
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def text(self, selector):
        [only] = self.texts(selector)
        return only

    def click(self, selector, words):
        """Clicks the first match whose text has these words."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .find((e) => e.textContent.includes(arguments[1]))"""
        self.run(script, selector, words).click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def focused(self):
        return self.run("return document.activeElement.id")

    def pixels(self, tone):
        """How many of the chart's pixels have one of the style sheet's colours."""
        script = """const { width, height } = canvas;
            const color = getComputedStyle(document.body).getPropertyValue(`--${arguments[0]}`);
            const probe = new OffscreenCanvas(1, 1).getContext("2d");
            probe.fillStyle = color;
            probe.fillRect(0, 0, 1, 1);
            const read = (pen, w, h) => new Uint32Array(pen.getImageData(0, 0, w, h).data.buffer);
            const [wanted] = read(probe, 1, 1);
            const pixels = read(canvas.getContext("2d"), width, height);
            return pixels.filter((pixel) => pixel === wanted).length"""
        return self.run(script, tone)
