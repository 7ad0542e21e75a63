import tarfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.desk.archive import compared, leave_out, stored_debates
from debatewatch.desk.publication import published
from debatewatch.desk.search import PAGE_SIZE, search
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import set_state
from tests.support import store_debate

SENTENCES = [
    "We don’t want a war.",
    "We don't move toward warfare.",
    "Roe’s side won \1 in Québec.",
    "ROE WON'T SAY.",
]


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("search"))
    store_debate(database, "d", [("ROE", "A war that was then corrected.", 0)] * 5)
    store_debate(database, "d", [("ROE", text, 0) for text in SENTENCES])
    return database


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("don't", {0: ["don’t"], 1: ["don't"]}),
        ("DON’T war", {0: ["don’t", "war"]}),
        ("war", {0: ["war"]}),
        ("war*", {0: ["war"], 1: ["warfare"]}),
        ("roe", {2: ["Roe"], 3: ["ROE"]}),
        ("won", {2: ["won"]}),
        ("won't", {3: ["WON'T"]}),
        ("quebec", {2: ["Québec"]}),
        ("“want a war”", {0: ["want a war"]}),
        ('"a want"', {}),
        ("war OR won", {}),
        ("% *", {}),
    ],
)
def test_search_finds_whole_words_however_they_are_typed(searched, query, found):
    assert {hit.line.seq: hit.pieces[1::2] for hit in search(searched, query).hits} == found


@given(st.lists(st.sampled_from([*"\"'*:^(){}-+ \0“é", "NEAR", "AND", "text", "we"])).map("".join))
def test_no_query_is_taken_for_syntax(searched, query):
    assert all("".join(hit.pieces) == hit.line.text for hit in search(searched, query).hits)


def test_search_counts_every_hit_and_pages_through_them(database):
    store_debate(database, "new", [("ROE", "No war.", 0.1)] * PAGE_SIZE, "2020-01-01")
    store_debate(database, "old", [("ROE", "The war.", 0.0)] * 3, "1960-01-01")
    found = search(database, "war", page=9)
    assert (found.debates, found.total, found.page) == ({"old": 3, "new": PAGE_SIZE}, 43, 2)
    assert [hit.line.debate for hit in found.hits] == ["old"] * 3
    assert search(database, "war", by_date=True).hits[0].line.debate == "old"
    assert search(database, "war", within="old").total == 3


def test_a_comparison_counts_each_whole_debate_once(database):
    said = [("ROE", f"This is the long sentence that has the number {n}.", 0) for n in range(9)]
    store_debate(database, "2020-01-01", said[:5])
    store_debate(database, "again", [(who, text.upper(), 0) for who, text, _ in said[:6]])
    store_debate(database, "undercard", said[6:])
    store_debate(database, "cut short", said, "2021-01-01")
    set_state(database, "cut short", "stopped")
    assert [each.id for each in compared(database)] == ["2020-01-01", "undercard"]
    assert stored_debates(database)[1].copy_of == "2020-01-01"
    leave_out(database, "2020-01-01", True)
    assert [each.id for each in compared(database)] == ["again", "undercard"]


def test_a_store_from_the_first_release_is_searched_and_keeps_its_flag_on_air(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released" / "home-0.1.0.tar.xz") as packed:
        packed.extractall(
            tmp_path, [x for x in packed if "results.sqlite" in x.name], filter="data"
        )
    database = Database(tmp_path)
    latest, *earlier = published(database, "fictional")["flags"]
    assert [each["on_air"] for each in (latest, *earlier)] == [True] + [False] * len(earlier)
    hits = search(database, latest["quote"].split(".")[0], within="fictional").hits
    assert latest["seq"] in [hit.line.seq for hit in hits]
