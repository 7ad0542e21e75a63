import os
import shutil
from pathlib import Path

import hypothesis
import pytest

from tests.support import DEMO, DEMO_DATE, Cli, need

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis.settings.load_profile("seeded")

DATA = os.environ.get("DEBATEWATCH_DATA")


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left to finish one alone."""
    items.sort(key=lambda item: item.path.name not in ("test_kafka.py", "test_cluster.py"))


@pytest.fixture(autouse=True, scope="session")
def no_settings_of_the_user(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("DEBATEWATCH_", "RAY_")) and name != "DEBATEWATCH_CACHE":
                patch.delenv(name)
        patch.setenv("DEBATEWATCH_HOME", str(tmp_path_factory.mktemp("default-home")))
        yield


@pytest.fixture(scope="session")
def data():
    need(DATA, "the corpora: set DEBATEWATCH_DATA to a folder that holds them")
    return Path(DATA).resolve()


@pytest.fixture(scope="session")
def archive(data):
    from debatewatch.core.corpora.elecdeb import Archive

    return Archive(data)


@pytest.fixture
def cli(tmp_path):
    with Cli(tmp_path) as runner:
        yield runner


@pytest.fixture(scope="session")
def demo_results(tmp_path_factory):
    with Cli(tmp_path_factory.mktemp("analyze")) as runner:
        return runner.json("analyze", DEMO, "--date", DEMO_DATE, "--id", "demo")


@pytest.fixture(scope="session")
def analysis():
    from debatewatch import Monitor

    return Monitor.load().analysis()


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run: while Playwright is open, its event loop blocks any other."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("google-chrome")
    need(path, "Chromium on the PATH")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=arguments)
