"""The collectors against a loopback server that replays the services' recorded replies."""

import datetime
import gzip
import json

import pytest

from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.collectors import bioguide, census, govinfo, openalex, udhr, wikipedia
from debatewatch.kb.collectors.exemplars import exemplars
from debatewatch.kb.collectors.hindsight import latest_year
from debatewatch.kb.collectors.mediawiki import Wikipedia
from debatewatch.kb.collectors.seeds import SHIPPED_SEEDS, Entity, Topic, load_seeds
from debatewatch.kb.location import Location


def recorded(samples, name):
    raw = (samples / "mediawiki" / name).read_bytes()
    return json.loads(gzip.decompress(raw) if name.endswith(".gz") else raw)


def page(title, **fields):
    return {"query": {"pages": {"1": {"title": title, **fields}}}}


def test_govinfo_takes_fifteen_results_from_five_years_and_resumes(service, samples, tmp_path):
    results = (samples / "govinfo/search-budget.reply.json").read_bytes()
    bills = (samples / "govinfo/search-bills.reply.json").read_bytes()
    text = (samples / "govinfo/granule-text-FR-EO13769.htm").read_bytes()
    refusals = [(429, b""), (503, b"")]

    def answer(path, query, body):
        if path != "/search":
            return refusals.pop() if refusals else text
        return bills if "voting" in body["query"] else results

    service.answer = answer
    topics = [Topic(name='voting) OR "rights"', debate=datetime.date(2016, 9, 26))]
    found = list(govinfo.legislation(service.web, topics))
    assert (len(found), found[0].date) == (15, "2013-01-03")
    assert "Executive Order 13769" in found[0].text
    assert "[[Page" not in found[0].text
    assert service.seen[0][2]["query"].endswith(
        "range(2012-01-01,2016-09-26) AND voting AND rights"
    )
    assert all(query["api_key"] == service.key for _, query, _ in service.seen)

    asked = len(service.seen)
    assert list(govinfo.legislation(service.web, topics)) == found
    assert len(service.seen) == asked
    assert service.key.encode() not in (tmp_path / "replies.sqlite").read_bytes()

    # This reply's mark never changes, and its links name another host.
    assert len({each.id for each in govinfo.government_manual(service.web)}) == 10


def test_wikipedia_links_follow_every_continuation(service, samples):
    chain = recorded(samples, "links-continuation.json.gz")
    replies = {each["params"].get("plcontinue"): each["reply"] for each in chain}
    service.answer = lambda path, query, body: replies[query.get("plcontinue")]
    assert len(list(Wikipedia(service.web).links("List"))) > 500 * (len(chain) - 1)
    assert len(service.seen) == len(chain)


def test_wikipedia_skips_missing_and_ambiguous_pages_and_reports_errors(service, samples):
    error, missing, ambiguous, *_ = (
        e["reply"] for e in recorded(samples, "info-search-errors.json")
    )
    area = recorded(samples, "extracts.json")[2]["reply"]
    replies = {"Error": [error], "None": [missing], "Bush": [ambiguous]}
    replies["Area"] = [area, {"error": {"code": "maxlag", "info": "Waiting"}}]
    service.answer = lambda path, query, body: replies[query["titles"]].pop()
    wiki = Wikipedia(service.web)
    assert wiki.today("None") is wiki.today("Bush") is None
    assert wiki.today("Area").text.startswith("Area is the quantity")
    with pytest.raises(DebatewatchError, match="gs_invalid-coord"):
        wiki.today("Error")


def test_an_article_is_dated_by_when_it_could_be_known(service):
    # No reply to this call was recorded: the revision has the shape in MediaWiki's API help.
    early = "The canal was begun in 1904 and opened ten years later, joining the two great oceans."
    late = (
        "Control of the canal, agreed in 1977, passed to the host country on the last day of 1999."
    )
    wikitext = f"{{{{Infobox}}}}'''{early}'''<ref>A note.</ref>[[File:x.png|A caption]]"
    revision = {"revid": 7, "timestamp": "2008-09-20T01:00:00Z", "slots": {"main": {"*": wikitext}}}

    def answer(path, query, body):
        if query["prop"] == "revisions":
            assert (query["rvstart"], query["rvdir"]) == ("2008-09-25T23:59:59Z", "older")
            return page("Canal", revisions=[revision]) | {"continue": {"rvcontinue": "1"}}
        return page("Canal", extract=f"{early}\n== Later ==\n{late}\n== References ==\n{late}")

    service.answer = answer
    canal = Entity(name="Canal", kind="place", debates=("1980-10-28", "2008-09-26"))
    found = wikipedia.entity_articles(Wikipedia(service.web), [canal], followed=0, everything=False)
    assert [(each.date, each.hindsight, each.text) for each in found] == [
        ("1904", True, early),
        ("1999", True, late),
        ("2008-09-20", False, early),
    ]


@pytest.mark.parametrize(
    ("line", "date"),
    [
        ("May 1 – A plane is shot down.", "1960-05-01"),
        ("July 11–15 – A convention meets.", "1960-07-15"),
        ("July 13 – He is nominated, and wins on November 8.", "1960-11-08"),
        ("March – A strike begins.", "1960-03"),
        ("May 6 – A law is signed; it lasts until 1964.", "1964"),
        ("A census is taken.", "1960"),
    ],
)
def test_an_event_takes_the_last_date_that_it_mentions(line, date):
    assert wikipedia.event_date(1960, line) == date


def test_years_in_text():
    assert [latest_year(t) for t in ("the 1960s", "1961-63", "$1,999 or 2000 tons in 1950,5")] == [
        1969,
        1963,
        2000,
    ]


def test_openalex_pages_by_cursor_and_keeps_relevant_abstracts(service, samples):
    reply = json.loads((samples / "openalex/works-search-2.json").read_bytes())
    (work,) = reply["results"]
    assert openalex.abstract_of(work).startswith("Metal-oxide layers")
    second = {"meta": {"next_cursor": None}, "results": [work | {"title": "On fallacies"}]}
    first = reply | {"meta": {"next_cursor": "next"}}
    service.answer = lambda path, query, body: first if query["cursor"] == "*" else second
    assert {(d.title, d.date) for d in openalex.articles(service.web)} == {
        ("On fallacies", "2015-12-21")
    }


def test_census_is_dated_by_its_release_and_a_bad_key_is_named(service, samples):
    table = (samples / "census/acs5-2021-illinois-counties.json").read_bytes()
    service.answer = lambda path, query, body: b"<html>Invalid Key</html>"
    with pytest.raises(DebatewatchError, match="Check the key"):
        list(census.state_profiles(service.web))
    service.answer = lambda path, query, body: table if "2021" in path else (204, b"")
    found = list(census.state_profiles(service.web))
    assert (len(found), found[0].date) == (102, "2023-03")
    assert "65,878" in found[0].text


def test_a_biography_does_not_tell_how_the_election_ended(samples):
    harris = [each for each in bioguide.biographies(samples / "bioguide") if "Harris" in each.title]
    known = " ".join(each.text for each in harris if each.date < "2020")
    assert "district attorney" in known
    assert "Vice President" not in known
    assert all(each.hindsight for each in harris)


def test_the_declaration_is_split_into_articles(service):
    html = b"<h3>Article 1</h3><p>First.</p><h3>Article 30</h3><p>Last.</p><p>Donate</p>"
    service.answer = lambda *_: html
    assert [each.text for each in udhr.declaration(service.web)] == ["First.", "Last."]


def test_exemplars_cover_five_types(data):
    found = list(exemplars(data))
    assert len(found) > 800
    assert len({each.category for each in found}) == 5


def test_the_shipped_seeds_name_people_and_places():
    assert {"person", "place"} < {each.kind for each in load_seeds(SHIPPED_SEEDS).entities}


def test_one_failing_source_does_not_cost_the_others(
    collect, service, samples, tmp_path, monkeypatch, caplog
):
    service.answer = lambda *_: (401, b"")
    monkeypatch.setenv("DEBATEWATCH_SOURCE_URLS", json.dumps({"openalex": f"{service.url}/mirror"}))
    monkeypatch.setenv("DEBATEWATCH_OPENALEX_KEY", service.key)
    caplog.set_level("INFO", "debatewatch")
    sources = [f"--source={name}" for name in ("openalex", "bioguide", "govinfo")]
    with pytest.raises(DebatewatchError, match="openalex did not finish"):
        collect(*sources, f"--bioguide={samples / 'bioguide'}")
    assert "/mirror/works answered 401" in caplog.text
    assert "DEBATEWATCH_GOVINFO_KEY" in caplog.text
    assert service.key not in caplog.text
    assert "people" in Location(tmp_path / "kb").shelf.open().keys().values()
