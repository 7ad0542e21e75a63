import datetime
import functools
import http.server
import shutil
import threading

import pytest

from debatewatch.core.corpora.elecdeb import split_of
from debatewatch.core.corpora.elecdeb_labels import load_debate, load_split
from debatewatch.core.corpora.origins import Origin
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.formats import FILE_NAME
from debatewatch.core.models.detector import SHIPPED_MODEL, DetectorManifest


def debate(archive, day):
    return load_debate(archive, datetime.date.fromisoformat(day))


def test_the_splits(archive):
    assert len([day for day in archive.dates if split_of(day) != "reserved"]) == 41
    assert [len(load_split(archive, name)) for name in ("train", "dev", "test")] == [20, 4, 5]


def test_the_traps_of_the_corpus(archive):
    assert datetime.date(2020, 10, 29) not in archive.dates
    assert len(debate(archive, "2008-09-26").sentences) < 1100
    assert len(debate(archive, "2016-10-09").sentences) > 1200
    assert len(debate(archive, "1992-10-15").sentences) > 1100
    assert debate(archive, "2008-10-07").labelled == 0
    partly = debate(archive, "2016-10-19")
    assert 0 < partly.labelled < 0.6 * len(partly.sentences)


@pytest.mark.parametrize("day", ["2004-10-13", "2020-09-29"])
def test_premises_support_claims(archive, day):
    loaded = debate(archive, day)
    kinds = [
        (loaded.components[source], loaded.components[target])
        for (source, target), label in loaded.relations.items()
        if label == "support"
    ]
    assert kinds.count(({"premise"}, {"claim"})) > 10 * kinds.count(({"claim"}, {"premise"}))


def test_the_shipped_model_learned_from_the_train_split_alone():
    days = DetectorManifest.load(SHIPPED_MODEL).trained_on
    assert {split_of(datetime.date.fromisoformat(day)) for day in days} == {"train"}


def test_a_model_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / FILE_NAME).write_text('{"format": 2}')
    with pytest.raises(DebatewatchError, match="newer"):
        DetectorManifest.load(tmp_path)


def test_a_download_is_pinned_cached_and_never_partial(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBATEWATCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "source/corpus-abc/data").mkdir(parents=True)
    (tmp_path / "source/corpus-abc/data/rows.csv").write_text("a,b")
    shutil.make_archive(tmp_path / "web/owner/corpus/archive/abc", "zip", tmp_path / "source")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "web")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"http://127.0.0.1:{server.server_port}"
        with pytest.raises(DebatewatchError, match="DEBATEWATCH_DATA"):
            Origin("corpus", "owner/corpus", "missing", host=host).open(None)
        assert {file.suffix for file in (tmp_path / "cache/corpora").iterdir()} <= {".lock"}
        origin = Origin("corpus", "owner/corpus", "abc", "data", host)
        origin.open(None)
        server.shutdown()
    assert (origin.open(None) / "rows.csv").read_text() == "a,b"
