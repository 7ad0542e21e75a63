"""Corpora as users get them: downloaded, here from a loopback server, and then cached."""

import dataclasses
import datetime
import functools
import http.server
import threading
import zipfile

import pytest

from debatewatch.core.corpora import elecdeb
from debatewatch.core.corpora.elecdeb_labels import load_debate
from debatewatch.core.corpora.origins import ELECDEB, LOGIC
from debatewatch.core.errors import DebatewatchError


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Gives an origin on this server, and the file that its download will be."""
    monkeypatch.setenv("DEBATEWATCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)

    def served(origin):
        file = tmp_path / origin.repository / "archive" / f"{origin.commit}.zip"
        file.parent.mkdir(parents=True)
        return dataclasses.replace(origin, host=f"http://127.0.0.1:{server.server_port}"), file

    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield served
        server.shutdown()


def test_a_downloaded_archive_equals_a_local_one_and_is_fetched_once(
    serve, data, archive, monkeypatch
):
    origin, file = serve(ELECDEB)
    with zipfile.ZipFile(file, "w") as packed:
        for each in (data / ELECDEB.folder).rglob("*"):
            packed.write(each, f"repository-commit/{each.relative_to(data / ELECDEB.folder)}")
    monkeypatch.setattr(elecdeb, "ELECDEB", origin)
    assert elecdeb.Archive(None).dates == archive.dates
    file.unlink()
    day = datetime.date(1960, 9, 26)
    assert load_debate(elecdeb.Archive(None), day) == load_debate(archive, day)


def test_a_failed_download_is_explained_and_not_kept(serve):
    origin, file = serve(LOGIC)
    with pytest.raises(DebatewatchError, match=r"404.*DEBATEWATCH_DATA"):
        origin.open(None)
    file.write_text("<html>Sign in to use this network.</html>")
    with pytest.raises(DebatewatchError, match="not a zip file"):
        origin.open(None)
    with zipfile.ZipFile(file, "w") as packed:
        packed.writestr("repository-commit/data/rows.csv", "café")
    # Python 3.11.0 and 3.11.1 refuse this call on a path inside a zip file.
    assert (origin.open(None) / "rows.csv").read_text("utf-8") == "café"
