"""`kb collect --for`, on loopback. The news and the figures are fictional, in the real layouts."""

import dataclasses
import datetime
import gzip
import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.cli.knowledge import _contact, kb
from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.collectors import fact_checks, news, run, statistics
from debatewatch.kb.collectors.web import Web
from debatewatch.kb.document_files import read_documents
from debatewatch.kb.location import Location

MONTH = """<div class="current-events-main vevent" id="{day}">
<div class="current-events-heading"><span class="summary"><b>A day</b>
<span class="bday dtstart">{day}</span></span><ul class="current-events-navbar"><li>edit</li></ul>
</div><div class="current-events-content description">
<p><b>Disasters and accidents</b></p>
<ul><li><a title="Harbor floods">Harbor floods</a><ul>
<li>A flood in <a title="Ohio">Ohio</a> closes eleven bridges for a week.
<a class="external text" href="https://example.org">(Wire)</a></li>
<li>A ferry is stranded off <a title="Chile">Chile</a> with ninety aboard.</li></ul></li></ul>
<div class="current-events-content-heading" role="heading">Sports</div>
<ul><li>The home side wins the cup by two goals to one.</li></ul>
</div></div>"""
SINCE = datetime.date(2019, 1, 1)


def fred(code, values, year=2015):
    rows = (f"{year + at // 12}-{at % 12 + 1:02}-01,{value}" for at, value in enumerate(values))
    return "\n".join([f"observation_date,{code}", *rows]).encode()


def only(code, table):
    return lambda path, query, body: table if query["id"] == code else (404, b"")


@pytest.fixture
def feed(samples):
    return json.loads((samples / "fact-checks/datacommons-feed.json").read_bytes())


def test_the_feed_gives_a_country_s_checks_dated_by_their_publication(service, feed):
    (element,) = feed["dataFeedElement"]
    (review,) = element["item"]
    review["itemReviewed"]["datePublished"] = "2020-01-01"
    changes = (
        {"claimReviewed": "Undated.", "datePublished": None},
        {"claimReviewed": "Misdated.", "datePublished": "1970-01-01"},
        {"claimReviewed": "Unrated.", "reviewRating": None},
        {"claimReviewed": "Canada &amp; its debt.", "dateModified": "2024-01-01"},
    )
    feed["dataFeedElement"] += [element | {"item": [review | each]} for each in changes]
    feed["dataFeedElement"] += [{"item": None}, {"item": [{"@type": "MediaReview"}]}]
    packed = gzip.compress(json.dumps(feed).encode())
    service.answer = lambda path, *_: packed if "claimreview" in path else (404, b"")

    first, undated, _ = fact_checks.from_feed(service.web, "IN")
    assert (first.kind, first.date, first.rating) == ("fact_check", "2023-01-25", "MISLEADING")
    assert (first.claimant, first.publisher) == ("SOCIAL MEDIA POST", "FACTLY")
    assert (first.url, undated.date) == (review["url"], "2023-01-26")
    (abroad,) = fact_checks.from_feed(service.web, "CA")
    assert (abroad.text, abroad.country, abroad.hindsight) == ("Canada & its debt.", "CA", True)

    service.answer = lambda *_: json.dumps(feed).encode()[:-200]
    with pytest.raises(DebatewatchError, match="cut short"):
        list(fact_checks.from_feed(service.web, "IN"))


def test_the_fact_check_api_is_paged_for_each_publisher(service, samples):
    reply = (samples / "fact-checks/claims-search.json").read_bytes()
    service.answer = lambda path, query, body: {} if "pageToken" in query else reply
    (check,) = set(fact_checks.from_search(service.web, "GB"))
    assert (check.publisher, check.date, check.claimant) == ("Full Fact", "2021-01-12", "")
    asked = [query for _, query, _ in service.seen]
    full_fact = [each for each in asked if each.get("reviewPublisherSiteFilter") == "fullfact.org"]
    assert [each.get("pageToken") for each in full_fact] == [None, "CAo"]
    assert asked[-1]["query"] == "United Kingdom"


def test_a_month_s_news_is_its_items_with_their_story_and_country():
    found = news.news_of_month(MONTH.format(day="2021-08-26"), "US")
    assert [(each.date, each.title, each.text, each.country) for each in found] == [
        ("2021-08-26", "August 26, 2021: Harbor floods", text, country)
        for text, country in (
            ("A flood in Ohio closes eleven bridges for a week.", "US"),
            ("A ferry is stranded off Chile with ninety aboard.", "CL"),
        )
    ]


def test_a_statistic_is_a_sentence_dated_by_its_release(service):
    service.answer = only("UNRATE", fred("UNRATE", [4.0] * 62 + [4.4, 12.5, ".", "", 20]))
    found = {each.id: each for each in statistics.from_fred(service.web, SINCE, "US")}
    april = found["US/UNRATE/2020-04"]
    assert april.text == (
        "In the United States, the unemployment rate was 12.5% in April 2020, against 4.4% a month "
        "earlier and 4.0% a year earlier. That was the highest in figures going back to 2015."
    )
    assert (april.date, april.kind, april.hindsight) == ("2020-05-15", "statistic", True)
    assert [name[-7:] for name in found if name[-7:] < "2019"] == [
        f"{year}-12" for year in range(2015, 2019)
    ]
    assert "US/UNRATE/2020-05" not in found


@pytest.mark.parametrize(
    ("code", "rows", "words", "date"),
    [
        ("CPIAUCNS", "2019-06-01,200\n2020-06-01,218.2", "was 9.1% in June 2020", "2020-07-28"),
        ("PAYEMS", "2020-06-01,137800", "was 137.80 million in June", "2020-07-15"),
        ("GFDEBTN", "2020-04-01,26400000", "$26.40 trillion in the second quarter", "2020-07-07"),
        ("FYFSD", "2020-09-30,-3100000", "-$3.10 trillion in fiscal year 2020", "2020-12-31"),
    ],
)
def test_units_and_periods(service, code, rows, words, date):
    service.answer = only(code, f"DATE,{code}\n{rows}\n".encode())
    (found,) = statistics.from_fred(service.web, SINCE, "US")
    assert words in found.text
    assert found.date == date


@given(st.lists(st.integers(0, 30), min_size=2, max_size=90), st.data())
def test_later_figures_change_no_sentence(values, data):
    series = statistics.Series(code="X", name="the rate", agency="", months=1, lag=9)

    def sentences(count):
        by_month = dict(enumerate(values[:count], start=2019 * 12))
        return list(statistics._sentences(series, by_month, "US", "", SINCE))

    count = data.draw(st.integers(1, len(values)))
    assert sentences(len(values))[:count] == sentences(count)


def test_with_no_contact_wikipedia_gets_under_ten_requests_a_minute(service, tmp_path):
    service.answer = lambda *_: {}
    limits = dataclasses.replace(run.SERVICES["wikipedia"], url=service.url, requests_per_second=99)

    def ask_ten_times(contact):
        web = Web(limits, tmp_path / f"{len(contact)}.sqlite", contact)
        # The limiter then gives up, where it would wait out the minute.
        web._session.get_adapter(service.url).max_delay = 0.05
        for number in range(10):
            web.json("", {"number": number})

    ask_ten_times("The desk\r\n<desk@example.org>")
    assert "(desk@example.org)" in service.agent
    with pytest.raises(DebatewatchError, match="Timeout"):
        ask_ten_times("no contact given")
    assert len(service.seen) == 10 + 9


def test_a_person_is_asked_for_a_contact_and_a_script_is_warned(monkeypatch, caplog):
    with CliRunner().isolation(input="desk@example.org\n"):
        assert _contact("") == ""
        assert "DEBATEWATCH_CONTACT" in caplog.text
        monkeypatch.setattr("sys.stdin.isatty", lambda: True)
        assert _contact("") == "desk@example.org"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--for 2024-09-10", "Give both"),
        ("--for 2024-09-10 --country Narnia", "No country"),
        ("--source news", "needs a debate"),
    ],
)
def test_a_debate_needs_its_day_and_country(arguments, cause):
    assert cause in CliRunner().invoke(kb, f"collect {arguments}").output


def test_one_command_gathers_for_a_debate_and_a_second_adds_to_it(service, feed, tmp_path, collect):
    def answer(path, query, body):
        if path.endswith("data.json"):
            return feed
        if "SP.POP.TOTL" in path:
            return [
                {"page": 1},
                [{"date": "2022", "value": 1.4e9}, {"date": "2023", "value": None}],
            ]
        if "indicator" in path:
            return [{"message": [{"id": "120", "key": "Invalid value"}]}]
        if "id" in query:
            return only("LRHUTTTTINM156S", fred("LRHUTTTTINM156S", [7.0], 2023))(path, query, body)
        if "August" not in query["page"]:
            return {"error": {"code": "missingtitle"}}
        return {"parse": {"text": {"*": MONTH.format(day=f"{query['page'][-4:]}-08-26")}}}

    service.answer = answer
    location = Location(tmp_path / "kb")
    assert location.only_starter
    for day in ("2024-04-01", "2019-04-01"):
        collect("--for", day, "--country=India", "--years=1", "--contact=desk@example.org")

    assert not location.only_starter
    assert len([query for _, query, _ in service.seen if "page" in query]) == 2 * 13
    stored = location.shelf.open().table.to_pylist()
    assert {(row["kind"], row["date"]) for row in stored} == {
        ("definition", ""),
        ("news", "2018-08-26"),
        ("news", "2023-08-26"),
        ("fact_check", "2023-01-25"),
        ("statistic", "2023-05-01"),
        ("statistic", "2023-07-09"),
    }
    texts = {each.text for each in read_documents([tmp_path / "collected"])}
    assert "In India, the population was 1.40 billion in 2022." in texts
