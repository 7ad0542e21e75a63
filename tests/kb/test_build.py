import contextlib
import datetime
import json
import os
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.evidence import EvidenceUnavailableError
from debatewatch.kb.build import build, embed_here
from debatewatch.kb.document_files import read_documents
from debatewatch.kb.documents import Document
from debatewatch.kb.embedders import load_embedder
from debatewatch.kb.indexes import open_index
from debatewatch.kb.location import Location
from debatewatch.kb.passages import chunk
from debatewatch.kb.starter import definitions
from tests.support import wait_until


def note(name, text, collection="notes"):
    return Document(collection=collection, id=name, text=text, date="1990")


def texts(location):
    return sorted(location.shelf.open().table["text"].to_pylist())


def dated(location):
    return sorted((row["date"], row["text"]) for row in location.shelf.open().table.to_pylist())


def write(path, *records):
    path.write_text("\n".join(map(json.dumps, records)))


def events(count):
    return ({"text": f"Event number {at}.", "date": 1900 + at % 100} for at in range(count))


def rebuild(location, path, **options):
    return build(location, read_documents([path]), **options)


def size(path):
    with contextlib.suppress(FileNotFoundError):
        return path.stat().st_size
    return 0


def connected(location):
    with contextlib.suppress(EvidenceUnavailableError):
        return location.connect()


@pytest.fixture(scope="module")
def embedder():
    return load_embedder("static")


@given(count=st.integers(1, 1200))
def test_passages_fit_the_window_overlap_and_lose_no_word(embedder, count):
    words = [f"item{number}" for number in range(count)]
    passages = chunk([note("a", " ".join(words))], embedder)
    assert {word for each in passages for word in each.text.split()} == set(words)
    assert max(len(embedder.tokenizer.encode(each.titled_text)) for each in passages) <= 200
    for earlier, later in zip(passages, passages[1:], strict=False):  # noqa: RUF007
        assert later.text.split()[0] in earlier.text.split()


def test_builds_add_and_update_and_drop_only_when_told(tmp_path, caplog):
    location = Location(tmp_path)
    first = build(location, [note("a", "One."), note("b", "Two."), note("c", "Six.", "x")])
    assert build(location, [note("a", "One.")]).version == first.version

    reader = open_index(location)
    changed = build(location, [note("a", "Uno."), note("b", "Two.")])
    assert (changed.indexed, changed.removed_passages) == (1, 1)
    assert texts(location) == ["Six.", "Two.", "Uno."]
    assert "One." in reader.table["text"].to_pylist()
    assert open_index(location, first.version).version == first.version
    assert open_index(location, "static-gone").version == changed.version
    assert "static-gone is not here" in caplog.text

    build(location, [note("a", "Uno.")], prune=True)
    assert texts(location) == ["Six.", "Uno."]


def test_until_a_build_has_finished_readers_get_the_starter_and_are_told(tmp_path, caplog):
    (tmp_path / "snapshots/static").mkdir(parents=True)
    caplog.set_level("INFO", "debatewatch")
    assert set(open_index(Location(tmp_path)).keys().values()) == {"addresses", "definitions"}
    assert caplog.text.count("kb collect --for") == 1


def test_a_repeated_id_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(DebatewatchError, match="'a'"):
        build(Location(tmp_path), [note("a", "One."), note("a", "Two.")])
    assert build(Location(tmp_path), [note("b", "Six.")]).passages == 1


def test_a_killed_build_resumes_and_keeps_the_definitions(cli):
    write(cli.folder / "history.jsonl", *events(4000))
    killed = cli.start("kb", "build", "history.jsonl")
    stored = cli.home / "kb/milvus.db"
    # A second thousand vectors of a kilobyte each are being written, so the first are in.
    wait_until(lambda: sum(map(size, stored.rglob("*"))) > 2_000_000)
    killed.kill()
    killed.wait()
    (report,) = cli.json("kb", "build", "history.jsonl")
    assert report["indexed"] <= 3100
    sizes = {row["collection"]: row["passages"] for row in cli.json("kb", "stats")}
    assert sizes == {"history": 4000, "definitions": len(list(definitions()))}


def test_a_full_disk_is_named_and_the_build_resumes(cli):
    write(cli.folder / "history.jsonl", *events(1500))
    # The kernel refuses to grow a file past this limit, as it does on a full disk.
    limited = ["sh", "-c", 'ulimit -f 1500; exec "$@"', "sh", sys.executable, "-m", "debatewatch"]
    failed = subprocess.run(
        [*limited, "kb", "build", "history.jsonl"],
        env=os.environ | cli.env,
        cwd=cli.folder,
        capture_output=True,
        text=True,
    )
    assert failed.returncode == 1
    assert "no room left" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert rebuild(Location(cli.home / "kb"), cli.folder / "history.jsonl").passages >= 1500


def test_a_file_built_again_replaces_what_it_gave_and_nothing_else(tmp_path):
    location = Location(tmp_path / "kb")
    for chamber in ("senate", "house"):
        (tmp_path / chamber / "reports").mkdir(parents=True)
        (tmp_path / chamber / "reports/summary.txt").write_text(f"date: 2001\nThe {chamber} met.")
        rebuild(location, tmp_path / chamber / "reports")
    both = [("2001", "date: 2001\nThe house met."), ("2001", "date: 2001\nThe senate met.")]
    assert dated(location) == both

    polls = tmp_path / "polls.jsonl"
    write(polls, {"text": "Roe won.", "date": "2002"}, {"text": "Withdrawn.", "date": "2002"})
    rebuild(location, polls)
    write(polls, {"text": "Roe won.", "date": "2020"})
    rebuild(location, polls)
    assert dated(location) == [*both, ("2020", "Roe won.")]

    (tmp_path / "senate/reports/summary.txt").unlink()
    rebuild(location, tmp_path / "house/reports")
    assert dated(location)[:2] == both
    rebuild(location, tmp_path / "house/reports", prune=True)
    assert dated(location) == [both[0], ("2020", "Roe won.")]


def test_a_file_renamed_to_correct_its_date_leaves_no_copy(tmp_path):
    location, memo = Location(tmp_path / "kb"), tmp_path / "2002-01-05 memo.txt"
    memo.write_text("Roe won.")
    rebuild(location, memo)
    rebuild(location, memo.rename(tmp_path / "2020-01-05 memo.txt"))
    assert dated(location) == [("2020-01-05", "Roe won.")]


def test_a_stopped_build_leaves_nothing_that_its_file_cannot_replace(tmp_path):
    def stopping(*arguments):
        yield from embed_here(*arguments)
        raise KeyboardInterrupt

    location, polls = Location(tmp_path / "kb"), tmp_path / "polls.jsonl"
    write(polls, {"text": "Roe won.", "date": "2001"})
    rebuild(location, polls)
    write(polls, {"text": "Roe won.", "date": "2002"})
    with pytest.raises(KeyboardInterrupt):
        rebuild(location, polls, embedding=stopping)
    write(polls, {"text": "Roe won.", "date": "2020"})
    rebuild(location, polls)
    assert dated(location) == [("2020", "Roe won.")]


def test_a_long_document_is_cut_in_blocks_and_hashed_once(embedder, monkeypatch):
    assert note("a", "word " * 2_500_000).text
    monkeypatch.setattr("debatewatch.kb.passages._BLOCK_CHARACTERS", 3000)
    hashed, revision = [], Document.revision.fget
    monkeypatch.setattr(Document, "revision", property(lambda d: hashed.append(1) or revision(d)))
    words = [f"item{number}" for number in range(4000)]
    passages = chunk([note("a", " ".join(words))], embedder)
    assert {word for each in passages for word in each.text.split()} == set(words)
    assert len(hashed) == 1


def test_a_server_that_stops_answering_is_unavailable_in_every_call(
    milvus_server, tmp_path, monkeypatch
):
    location = Location(tmp_path, server=milvus_server.address)
    build(location, [note("a", "One.")])
    for name in ("_SEARCH_SECONDS", "_SCAN_SECONDS"):
        monkeypatch.setattr(f"debatewatch.kb.milvus.{name}", 0.1)
    reader = wait_until(lambda: connected(location))
    (vector,) = load_embedder("static").embed(["one"])
    milvus_server.send_signal(signal.SIGSTOP)
    # A signal takes a moment to reach every thread, and one of them could still answer.
    os.waitpid(milvus_server.pid, os.WUNTRACED)
    for call in (
        lambda: reader.version,
        lambda: reader.nearest(vector, None, 5),
        lambda: reader.matching("one", None, 5),
        reader.fact_checks,
        reader.summary,
        location.connect,
    ):
        with pytest.raises(EvidenceUnavailableError, match="Milvus"):
            call()


def test_a_released_collection_is_read_as_it_is_and_copied_by_a_build(tmp_path):
    with tarfile.open(Path(__file__).parent.parent / "released/home-0.1.0.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    location = Location(tmp_path / "kb")
    (vector,) = load_embedder("static").embed(["harbor bridge"])
    with contextlib.closing(location.connect()) as milvus:
        before = milvus.nearest(vector, None, 3, kinds=("law", "news", "reference", "speech"))
        assert (before[0][0].id, before[0][0].kind) == ("bridge", "reference")
        assert not milvus.fact_checks()
    build(location, [note("late", "Corrected.", "gazette")])
    with contextlib.closing(location.connect()) as milvus:
        assert milvus.nearest(vector, None, 3)[0] == before[0]
        assert milvus.keys() == location.shelf.open().keys()
    assert len(texts(location)) == 3


def test_a_fact_check_keeps_its_fields_in_milvus_and_the_snapshot(tmp_path):
    check = {
        "title": "No, the ferry is not free",
        "text": "The ferry is free. " * 80,
        "claimant": "Ada Roe",
        "rating": "False",
        "date": "2020-02-03",
        "url": "https://checks.example.co.uk/ferry",
        "source": "Fictional Checks",
    }
    news = {"text": "The ferry sailed.", "date": "2020", "category": "news-us"}
    write(tmp_path / "desk.jsonl", check, news)
    location = Location(tmp_path / "kb")
    build(location, read_documents([tmp_path / "desk.jsonl"]))
    first, second = location.shelf.open().table.to_pylist()
    added = {"kind": "fact_check", "country": "GB", "publisher": "Fictional Checks"}
    assert first.items() >= (check | added | {"text": check["text"].strip()}).items()
    assert (second["kind"], second["country"], second["rating"]) == ("news", "US", "")
    with contextlib.closing(location.connect()) as milvus:
        assert milvus.fact_checks().to_pylist() == [first]
        (vector,) = load_embedder("static").embed(["ferry"])
        hits = milvus.nearest(vector, None, 5, since=datetime.date(2020, 2, 4))
        assert [passage.kind for passage, _ in hits] == ["news"]
        assert milvus.nearest(vector, None, 5, kinds=("law", "news", "reference", "speech")) == hits
