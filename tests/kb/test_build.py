import contextlib
import datetime
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.build import build
from debatewatch.kb.document_files import read_documents
from debatewatch.kb.documents import Document
from debatewatch.kb.embedders import load_embedder
from debatewatch.kb.indexes import open_evidence
from debatewatch.kb.location import Location
from debatewatch.kb.passages import chunk
from tests.support import wait_until

PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 50]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 40>>stream
BT /F 12 Tf 10 20 Td (Rents rose.) Tj ET
endstream endobj
trailer<</Root 1 0 R>>
startxref
0
%%EOF"""


def note(name, text, collection="notes"):
    return Document(collection=collection, id=name, text=text, date="1990")


def texts(location):
    return sorted(location.shelf.open().table["text"].to_pylist())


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


def test_builds_add_and_update_and_drop_only_when_told(tmp_path):
    location = Location(tmp_path)
    first = build(location, [note("a", "One."), note("b", "Two."), note("c", "Six.", "x")])
    assert build(location, [note("a", "One.")]).version == first.version

    reader = open_evidence(location)
    changed = build(location, [note("a", "Uno."), note("b", "Two.")])
    assert (changed.indexed, changed.removed_passages) == (1, 1)
    assert texts(location) == ["Six.", "Two.", "Uno."]
    assert "One." in [each.text for each in reader.search("one", before=None)]
    assert open_evidence(location, first.version).version == first.version

    build(location, [note("a", "Uno.")], prune=True)
    assert texts(location) == ["Six.", "Uno."]


def test_a_repeated_id_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(DebatewatchError, match="'a'"):
        build(Location(tmp_path), [note("a", "One."), note("a", "Two.")])
    assert build(Location(tmp_path), [note("b", "Six.")]).passages == 1


def test_a_killed_build_resumes_to_the_same_index(cli):
    records = (
        json.dumps({"id": number, "text": f"Event number {number}.", "date": 1900 + number % 100})
        for number in range(8000)
    )
    (cli.folder / "history.jsonl").write_text("\n".join(records))
    killed = cli.start("kb", "build", "history.jsonl")
    wait_until(lambda: "2000/8000" in killed.log.read_text())
    killed.kill()
    killed.wait()
    (report,) = cli.json("kb", "build", "history.jsonl")
    assert 0 < report["indexed"] <= 6000
    (stats,) = cli.json("kb", "stats")
    assert (stats["collection"], stats["documents"], stats["passages"]) == ("history", 8000, 8000)
    found = cli.json("kb", "search", "Event number 7931", "--before", "1960-09-26")
    assert (len(found), found[0]["id"]) == (5, "7931")


def test_a_folder_of_dated_files(tmp_path):
    folder = tmp_path / "Briefs"
    folder.mkdir()
    (folder / "2015-03-04 memo.txt").write_text("Taxes fell.")
    (folder / "plan.md").write_text("---\ntitle: The plan\ndate: March 2014\n---\nJobs grew.")
    (folder / "page.html").write_text('<meta name="date" content="2013-01-02"><p>Debt rose.</p>')
    (folder / "2012_report.pdf").write_bytes(PDF)
    assert {(each.collection, each.date, each.text) for each in read_documents([folder])} == {
        ("briefs", "2015-03-04", "Taxes fell."),
        ("briefs", "2014-03", "Jobs grew."),
        ("briefs", "2013-01-02", "Debt rose."),
        ("briefs", "2012", "Rents rose."),
    }
    (folder / "budget-2016.txt").write_text("Its name gives its subject, not its date.")
    with pytest.raises(DebatewatchError, match=r"budget-2016\.txt.*no date"):
        list(read_documents([folder]))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a"}', "no date"),
        ('{"text": "a", "date": "3/10/2000"}', "ambiguous"),
        ('{"date": "2000"}', "text"),
        ("[1]", "JSON object"),
    ],
)
def test_a_bad_record_is_named_by_its_line(tmp_path, line, cause):
    path = tmp_path / "history.jsonl.gz"
    path.write_bytes(gzip.compress(f'{{"Text": "ok", "Date": 1999}}\r\n\r\n{line}'.encode()))
    with pytest.raises(DebatewatchError, match=f"line 3.*{cause}"):
        list(read_documents([path]))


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
    (tmp_path / "desk.jsonl").write_text(f"{json.dumps(check)}\n{json.dumps(news)}")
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
