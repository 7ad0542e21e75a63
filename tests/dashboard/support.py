import urllib.parse

from playwright.sync_api import expect

from debatewatch.core.ports import free_port
from debatewatch.streams.store.database import Database
from tests.support import store_debate, wait_until

TIMEOUT_MS = 60_000
expect.set_options(timeout=TIMEOUT_MS)


class Dashboard:
    """A command that serves the dashboard, and its store."""

    def __init__(self, cli, *arguments, port=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.process = cli.start(*arguments or ["dashboard"], "--port", self.port)
        wait_until(lambda: "Dashboard:" in self.process.log.read_text())
        self.database = Database(cli.home)

    def store(self, debate, said, **more):
        store_debate(self.database, debate, said, **more)

    def address(self, debate, page="Live", **more):
        return f"{self.url}?{urllib.parse.urlencode({'page': page, 'debate': debate} | more)}"


def go_to(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).click()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def box(within, label):
    return within.get_by_label(label, exact=True)


def centre(locator):
    expect(locator).to_be_enabled()
    place = locator.bounding_box()
    return place["x"] + place["width"] / 2, place["y"] + place["height"] / 2


def shows(page, selector, text):
    expect(page.locator(selector).first).to_contain_text(text)


def pick(page, seq):
    expect(page.locator(f"#s{seq}")).to_be_attached()
    page.evaluate("id => document.getElementById(id).click()", f"s{seq}")
    expect(page.locator(f"#s{seq}.current")).to_be_attached()
    expect(page.locator(".panel[inert]")).to_have_count(0)


def download(page, label):
    with page.expect_download() as started:
        page.get_by_text(label, exact=True).click()
    return started.value.path().read_text("utf-8-sig")
