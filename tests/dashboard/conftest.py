import pytest

from tests.dashboard.support import TIMEOUT_MS, Dashboard, box
from tests.support import Cli


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Cli(tmp_path_factory.mktemp("dashboard")) as cli:
        cli.env["DEBATEWATCH_EVIDENCE"] = "off"
        yield Dashboard(cli)


@pytest.fixture
def editor(browser):
    """Opens an address in a browser of the named editor's own. A script's error fails the test."""
    contexts, errors = [], []

    def open(address, name=None):
        contexts.append(browser.new_context(viewport={"width": 1500, "height": 950}))
        page = contexts[-1].new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        if name:
            page.locator(".picker select").wait_for()
            box(page, "Your name").fill(name)
            page.keyboard.press("Escape")
        return page

    yield open
    for context in contexts:
        context.close()
    assert not errors
