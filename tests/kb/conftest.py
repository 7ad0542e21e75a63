import dataclasses
import http.server
import json
import subprocess
import threading
import urllib.parse

import pytest

from debatewatch.cli.knowledge import kb
from debatewatch.core.ports import free_port
from debatewatch.kb.build import build
from debatewatch.kb.collectors import run
from debatewatch.kb.collectors.web import Service, Web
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


@pytest.fixture
def samples(data):
    return data / "api-samples"


@pytest.fixture
def service(tmp_path):
    """Set `answer` to a function of (path, query, body) that gives a body or (status, body)."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            url = urllib.parse.urlsplit(self.path)
            query = dict(urllib.parse.parse_qsl(url.query, keep_blank_values=True))
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
            server.seen.append((url.path, query, body))
            server.agent = self.headers["User-Agent"]
            reply = server.answer(url.path, query, body)
            status, reply = reply if isinstance(reply, tuple) else (200, reply)
            self.send_response(status)
            self.send_header("Retry-After", "0")
            if isinstance(reply, bytes) and reply.startswith(b"\x1f\x8b"):
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.key = "SECRET-KEY-123"
        server.web = Web(
            Service(server.url, 500, key=server.key), tmp_path / "replies.sqlite", "tests"
        )
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def collect(service, tmp_path, monkeypatch):
    """Runs `kb collect` into `tmp_path`, with `service` as every source and no addresses."""
    here = {"url": service.url, "requests_per_second": 500}
    services = {name: dataclasses.replace(each, **here) for name, each in run.SERVICES.items()}
    monkeypatch.setattr(run, "SERVICES", services)
    monkeypatch.setenv("DEBATEWATCH_HOME", str(tmp_path))
    monkeypatch.setattr("debatewatch.kb.starter.starter_documents", tuple)
    return lambda *arguments: kb(["collect", *arguments], standalone_mode=False)
