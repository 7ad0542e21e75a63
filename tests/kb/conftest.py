import subprocess

import pytest

from debatewatch.core.ports import free_port
from debatewatch.kb.build import build
from debatewatch.kb.documents import Document
from debatewatch.kb.location import Location
from tests.support import BIN, accepts_connections, wait_until

SUBJECTS = "taxes wheat missiles schools medicine housing railways forests tariffs pensions".split()
DETAILS = (
    "was debated by the senate|doubled in cost|drew protests in chicago|were studied by a panel|"
    "fell sharply that winter|led to a veto|won support among farmers|divided the supreme court"
).split("|")


def documents():
    for number in range(80):
        year = 1945 + number
        yield Document(
            collection="history",
            id=f"event-{number}",
            text=f"The matter of {SUBJECTS[number % 10]} {DETAILS[number // 10]}, case {number}.",
            date=[f"{year}", f"{year}-09", f"{year}-09-26"][number % 3],
        )
    yield Document(collection="definitions", id="slogan", text="A slogan is a striking phrase.")


@pytest.fixture(scope="session")
def make_documents():
    return documents


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    location = Location(tmp_path_factory.mktemp("kb"))
    build(location, documents())
    return location


@pytest.fixture
def milvus_server(tmp_path):
    """Milvus Lite in its server mode, which speaks a Milvus server's protocol."""
    port = free_port()
    command = [BIN / "milvus-lite", "server", "--host", "127.0.0.1"]
    command += ["--port", str(port), "--data-dir", tmp_path / "server"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        wait_until(lambda: accepts_connections(port))
        server.address = f"http://127.0.0.1:{port}"
        yield server
        server.kill()
