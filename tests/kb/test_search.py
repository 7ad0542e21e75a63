import contextlib
import dataclasses
import datetime
import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.dates import last_day
from debatewatch.core.records import Fragment, Relation
from debatewatch.core.transcripts.segmenter import segment
from debatewatch.core.windows import Windower
from debatewatch.kb.build import build
from debatewatch.kb.configurations import configurations
from debatewatch.kb.documents import Document
from debatewatch.kb.embedders import load_embedder
from debatewatch.kb.location import Location
from debatewatch.kb.search import STRATEGIES, KnowledgeBase

DEBATE = datetime.date(1960, 9, 26)


@pytest.fixture(scope="module")
def searches(built):
    return {name: KnowledgeBase(built.shelf.open(), "static", name) for name in STRATEGIES}


@given(
    day=st.dates(datetime.date(1940, 1, 1), datetime.date(2030, 1, 1)),
    strategy=st.sampled_from(STRATEGIES),
    query=st.sampled_from(["the matter of wheat", "veto", 'day > 0 or "x" %', "?"]),
)
def test_no_passage_is_dated_on_or_after_the_day(searches, day, strategy, query):
    found = searches[strategy].search(f"slogan {query}", before=day)
    # The undated definition is always visible, so there is always something to check.
    assert found
    assert all(each.date is None or last_day(each.date) < day for each in found)


@pytest.mark.parametrize(
    ("number", "first_visible"), [(0, "1946-01-01"), (1, "1946-10-01"), (2, "1947-09-27")]
)
def test_a_year_a_month_and_a_day_become_visible_the_day_after_they_end(
    searches, number, first_visible
):
    def visible(day):
        return f"event-{number}" in {
            each.id for each in searches["bm25"].search("matter", before=day)
        }

    day = datetime.date.fromisoformat(first_visible)
    assert visible(day)
    assert not visible(day - datetime.timedelta(days=1))


def test_a_1960_debate_gets_five_passages_and_the_best_is_relevant(searches):
    found = searches["hybrid"].search("What did the Senate say about wheat?", before=DEBATE)
    assert len(found) == 5
    assert found[0].id == "event-1"


def test_later_documents_change_no_result(searches, make_documents, tmp_path):
    location = Location(tmp_path)
    build(location, (d for d in make_documents() if not d.date or d.date < "1961"))
    for strategy, full in searches.items():
        early = KnowledgeBase(location.shelf.open(), "static", strategy)
        found = early.search("wheat cost", before=DEBATE)
        assert len(found) == 5
        assert found == full.search("wheat cost", before=DEBATE)


def test_the_snapshot_equals_milvus(built):
    snapshot = built.shelf.open()
    with contextlib.closing(built.connect()) as milvus:
        for vector in load_embedder("static").embed(["wheat prices", "a veto", "nuclear arms"]):
            for day in (DEBATE, datetime.date(2000, 1, 1), None):
                ours, theirs = (each.nearest(vector, day, 30) for each in (snapshot, milvus))
                assert len(ours) > 5
                assert [passage for passage, _ in ours] == [passage for passage, _ in theirs]
                assert [s for _, s in ours] == pytest.approx([s for _, s in theirs], abs=1e-5)


def test_editions_of_one_text_do_not_crowd_the_top_five(make_documents, tmp_path):
    text = "The economy depends on wheat exports, heavy industry, shipping and tourism. Growth {}."
    editions = [
        Document(collection="geography", id=str(year), text=text.format(year), date=str(year))
        for year in range(1990, 2010)
    ]
    build(Location(tmp_path), [*editions, *make_documents()])
    knowledge = KnowledgeBase(Location(tmp_path).shelf.open(), "static")
    found = knowledge.search("wheat exports economy", before=None)
    assert [each.collection for each in found] == ["geography"] + ["history"] * 4


def test_all_42_configurations(built, make_documents, monkeypatch):
    small = ["static", "sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"]
    indexes = {}
    for embedder in small:
        location = dataclasses.replace(built, embedder=embedder)
        build(location, make_documents())
        indexes[embedder] = location.shelf.open()
    said = segment([Fragment(text="Wheat doubled in cost. This matter hurt the farmers.")])
    *_, window = Windower("debate", DEBATE).windows(said)
    relations = [Relation(source=0, target=1, label="support", probability=0.9)]

    assert len(set(configurations())) == 42
    latest = {True: "", False: ""}
    monkeypatch.setattr("debatewatch.kb.search.load_embedder", functools.cache(load_embedder))
    for each in configurations(small):
        hits = each.retrieve(each.open(indexes[each.embedder]), window, relations)
        assert len(hits) == 5
        latest[each.dated] = max(latest[each.dated], *(passage.date for passage, _ in hits))
    assert latest[True] < str(DEBATE) < latest[False]
