"""The dashboard in a browser, used as a person uses it."""

from contextlib import contextmanager

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

PATIENCE = 30

FETCH = """
const [method, path, fields] = arguments;
const body = method === "GET" ? undefined : new URLSearchParams(fields);
return fetch(path, {method, body}).then(async (reply) => [reply.status, await reply.text()]);
"""

NOTE_POSTS = """
window.posted = [];
document.addEventListener("htmx:beforeRequest", ({detail: {requestConfig}}) => {
  if (requestConfig.verb === "post") window.posted.push(requestConfig.path);
});
"""


class Dashboard:
    def __init__(self, driver, url):
        self.driver = driver
        self.url = url

    def until(self, what, probe, seconds=PATIENCE):
        """Returns the first truthy result of `probe`."""
        wait = WebDriverWait(self.driver, seconds, 0.1, [StaleElementReferenceException])
        return wait.until(lambda _: probe(), f"waited {seconds} s for {what}")

    def open(self, path):
        self.driver.get(self.url + path)

    @property
    def path(self):
        return self.driver.current_url.removeprefix(self.url)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.until(selector, lambda: self.all(selector))[0]

    def texts(self, selector):
        # One script, so that htmx cannot swap an element between finding and reading it.
        script = "return [...document.querySelectorAll(arguments[0])].map((it) => it.innerText.trim())"
        return self.driver.execute_script(script, selector)

    def text(self, selector="main"):
        return "\n".join(self.texts(selector))

    def wait_for(self, text, selector="main"):
        self.until(f"{text!r} in {selector}", lambda: text in self.text(selector))

    def fill(self, selector, text):
        field = self.find(selector)
        field.clear()
        field.send_keys(text)

    def value(self, selector):
        return self.find(selector).get_property("value")

    def choose(self, selector, label):
        Select(self.find(selector)).select_by_visible_text(label)

    def press(self, label, within=None):
        """Clicks the first button or link that has this label."""
        named = f'.//*[self::button or self::a][normalize-space() = "{label}"]'
        self.until(label, lambda: (within or self.driver).find_elements(By.XPATH, named))[0].click()

    def follow(self, label, within=None):
        """Presses something that loads a page, and waits for that page."""
        self._mark()
        self.press(label, within)
        loaded = "return !window.marked && document.readyState === 'complete'"
        self.until(f"the page after {label!r}", lambda: self.driver.execute_script(loaded))

    @contextmanager
    def in_place(self):
        self._mark()
        yield
        assert self.driver.execute_script("return window.marked"), "the page was loaded again"

    @contextmanager
    def posting_nothing(self):
        self.driver.execute_script(NOTE_POSTS)
        yield
        assert self.driver.execute_script("return window.posted") == []

    def _mark(self):
        self.driver.execute_script("window.marked = true")

    def unfold(self, selector):
        """Opens a `details`, and returns it."""
        self.find(f"{selector} > summary").click()
        return self.find(selector)

    def refusal(self):
        """The name of the field that is marked, and what is said beside it."""
        return self.find("[aria-invalid]").get_attribute("name"), self.text("#refusal")

    @contextmanager
    def other_tab(self):
        first = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        yield
        self.driver.close()
        self.driver.switch_to.window(first)

    def sign_in(self, token):
        self.open("/signin")
        self.fill("[name=token]", token)
        self.follow("Sign in")

    def fetch(self, method, path, **fields):
        """The status and text of a request from the page, with its cookie."""
        return self.driver.execute_script(FETCH, method, path, fields)

    def complaints(self):
        """Policy violations and script errors since the last call. Tests provoke HTTP errors, so those are left out."""
        entries = self.driver.get_log("browser")
        refusals = ("Failed to load resource: the server responded with a status of 4", "Response Status Error Code 4")
        return [entry["message"] for entry in entries if not any(text in entry["message"] for text in refusals)]
