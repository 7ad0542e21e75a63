import contextlib
import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.dates import last_day
from debatewatch.core.evidence import EvidenceUnavailableError
from debatewatch.core.queries import Claim
from debatewatch.kb import claim_encoder
from debatewatch.kb.build import build
from debatewatch.kb.documents import Document
from debatewatch.kb.embedders import load_embedder
from debatewatch.kb.finder import Preferences, open_evidence, open_finder
from debatewatch.kb.judge import excerpt
from debatewatch.kb.location import Location

NIGHT = datetime.date(2020, 10, 1)
BRIDGE = "The harbor bridge cost taxpayers $400 million more than was promised."
JOBLESS = "Unemployment hit 11.3 percent this summer, the highest since the war."


def claim(text, speaker="Roe", **more):
    return Claim(text, speaker, checkable=0.9, **more)


def check(id, date, claimant, text, country="US"):
    fields = {"claimant": claimant, "rating": "False", "publisher": "The Fictional Ledger"}
    return Document(collection="checks", id=id, date=date, text=text, country=country, **fields)


def other(id, date, kind, text, country="US"):
    return Document(collection="desk", id=id, date=date, kind=kind, text=text, country=country)


# All of these people and events are fictional.
CHECKS = [
    check("bridge", "2020-09-01", "Jane Roe", "The harbor bridge went $400 million over budget."),
    check("bridge-2009", "2009-03-01", "Sam Poe", "The harbor bridge will go over its budget."),
    check("that-night", "2020-10-01", "Jane Roe", BRIDGE),
    check("teachers", "2020-08-01", "Jane Roe", "John Doe voted to cut teachers' pay."),
    check("nurses", "2020-08-01", "Jane Roe", "John Doe voted to cut nurses' pay."),
    check("ferries", "2020-08-01", "Al Moe", "Half of all ferries ran late last year.", "CA"),
]
OTHERS = [
    other(
        "jobless", "2020-08-07", "news", "Unemployment reaches 11.3%, its highest since the war."
    ),
    other("boast", "1985-02-06", "speech", "Unemployment is at its lowest since the war."),
]


def built_from(folder, documents):
    build(location := Location(folder), documents)
    return location


@pytest.fixture(scope="module")
def location(make_documents, tmp_path_factory):
    return built_from(tmp_path_factory.mktemp("mixed"), [*CHECKS, *OTHERS, *make_documents()])


@pytest.fixture(scope="module")
def finder(location):
    return open_evidence(location)


@pytest.fixture(scope="module")
def only_earlier_checks(tmp_path_factory):
    earlier = [each for each in CHECKS if each.date < str(NIGHT)]
    return open_finder(built_from(tmp_path_factory.mktemp("checks"), earlier))


def test_a_repeated_claim_gets_its_check_with_the_verdict(finder):
    first = finder.find(claim(BRIDGE), before=NIGHT)[0]
    assert (first.id, first.kind, first.claimant) == ("bridge", "fact_check", "Jane Roe")
    assert (first.rating, first.publisher) == ("False", "The Fictional Ledger")
    assert 0.5 < first.score <= 1


def test_a_figure_gets_the_report_of_it_and_not_an_old_speech(finder):
    assert [each.id for each in finder.find(claim(JOBLESS), before=NIGHT)] == ["jobless"]


@pytest.mark.parametrize(
    "text", ["She is destroying our country.", "I grew 900 acres of lavender in Provence."]
)
def test_nothing_is_shown_when_nothing_bears_on_the_sentence(finder, text):
    assert finder.ranked(claim(text), NIGHT)
    assert finder.find(claim(text), before=NIGHT) == []


@pytest.mark.parametrize(
    ("lead_up", "right"),
    [
        ("Our schools cannot keep a teacher.", "teachers"),
        ("Our hospitals cannot keep a nurse.", "nurses"),
    ],
)
def test_the_lead_up_says_who_they_are(finder, lead_up, right):
    asked = claim("John Doe voted to cut their pay.", lead_up=(lead_up,))
    assert finder.ranked(asked, NIGHT)[0].id == right


@pytest.mark.parametrize(
    ("kind", "date", "least"),
    [("fact_check", "2019-10-02", 0.12), ("fact_check", "2019-10-01", 0.4), ("news", "2020", 0.4)],
)
def test_only_a_check_of_the_past_year_is_shown_as_a_weak_match(kind, date, least):
    (passage,) = other("any", date, kind, BRIDGE).passages([BRIDGE])
    shown = [n / 100 for n in range(101) if Preferences().shows((passage, n / 100), NIGHT)]
    assert min(shown) == least
    assert Preferences(check_score=0.9).shows((passage, 0.8), NIGHT) == (kind == "news")


def test_a_claim_about_now_gets_the_latest_figure_of_its_series(tmp_path):
    months = {"2020-07-03": "June", "2020-08-07": "July", "2020-09-04": "August"}
    wording = "In {} 2020 the unemployment rate was 8.4 percent (3.7 percent a year earlier)."
    series = [other(name, day, "statistic", wording.format(name)) for day, name in months.items()]
    finder = open_finder(built_from(tmp_path, [*series, *CHECKS]))
    assert finder.find(claim("Unemployment has never been higher."), before=NIGHT)[0].id == "August"


def test_the_judge_reads_the_part_of_a_long_passage_that_has_the_claim():
    document = other("report", "2020-08-07", "news", f"{'Rain fell. ' * 60}{JOBLESS} The end.")
    (passage,) = document.passages([document.text])
    read = excerpt(passage, claim("Unemployment is the highest since the war."))
    assert JOBLESS in read
    assert len(read.split()) < 50


def test_a_check_is_visible_from_the_day_after_it_was_published(finder):
    def visible(day):
        return "that-night" in {each.id for each in finder.ranked(claim(BRIDGE), day)}

    assert not visible(NIGHT)
    assert visible(NIGHT + datetime.timedelta(days=1))


@given(
    day=st.dates(datetime.date(1946, 1, 1), datetime.date(2030, 1, 1)) | st.just(NIGHT),
    text=st.sampled_from([BRIDGE, JOBLESS, "the matter of wheat", 'day > 0 or "x" %', "钢铁 🙂"]),
)
def test_nothing_is_dated_on_or_after_the_day(finder, day, text):
    found = finder.search(f"{text} slogan", before=day)
    assert found
    assert all(each.date is None or last_day(each.date) < day for each in found)
    assert all(0 <= each.score <= 1 for each in found)


def test_neither_later_checks_nor_other_documents_change_a_checks_score(
    finder, only_earlier_checks
):
    alone = only_earlier_checks.find(claim(BRIDGE), before=NIGHT)
    assert alone
    assert alone == finder.find(claim(BRIDGE), before=NIGHT)


def test_a_debate_from_before_every_document_gets_nothing(only_earlier_checks):
    assert only_earlier_checks.find(claim(BRIDGE), before=datetime.date(1, 1, 2)) == []


def test_another_countrys_documents_need_the_claim_to_name_it(location):
    def found(text, country):
        shown = open_finder(location, country=country).find(claim(text), before=NIGHT)
        return [each.id for each in shown]

    late = "Half of all ferries ran late last year"
    assert found(late, None) == found(late, "CA") == found(f"{late} in Canada", "GB") == ["ferries"]
    assert found(late, "GB") == found(JOBLESS, "GB") == []


def test_the_snapshot_and_milvus_keep_to_the_same_dates_and_kinds(location):
    snapshot = location.shelf.open()
    (vector,) = load_embedder("static").embed([BRIDGE])
    scope = {"before": NIGHT, "limit": 8, "since": datetime.date(2005, 1, 1)}
    with contextlib.closing(location.connect()) as milvus:
        assert len(milvus.fact_checks()) == len(snapshot.fact_checks()) == len(CHECKS)
        for kinds in ((), ("news", "law", "reference")):
            theirs = [passage for passage, _ in milvus.nearest(vector, **scope, kinds=kinds)]
            assert any(each.kind == "fact_check" for each in theirs) != bool(kinds)
            for _ in ("exactly", "by the shortlist"):
                assert [p for p, _ in snapshot.nearest(vector, **scope, kinds=kinds)] == theirs
                snapshot.warm_up()


def test_a_check_is_embedded_once(monkeypatch):
    texts = ["Wheat doubled.", "Rye halved.", "Wheat doubled."]
    first = claim_encoder.stored_vectors(texts)
    assert (first[0] == claim_encoder.encode(texts[0])).all()
    monkeypatch.delattr(claim_encoder, "encode")
    assert (claim_encoder.stored_vectors(texts[::-1]) == first[::-1]).all()


def test_with_a_server_readers_search_it_and_survive_its_loss(milvus_server, tmp_path):
    location = Location(tmp_path / "kb", server=milvus_server.address)
    report = build(location, [*CHECKS, *OTHERS])
    evidence = open_evidence(location)
    assert evidence.find(claim(BRIDGE), before=NIGHT)[0].id == "bridge"
    assert [each.id for each in evidence.find(claim(JOBLESS), before=NIGHT)] == ["jobless"]
    assert evidence.version == report.version
    assert location.shelf.open() is None

    milvus_server.kill()
    with pytest.raises(EvidenceUnavailableError):
        evidence.find(claim(BRIDGE), before=NIGHT)
