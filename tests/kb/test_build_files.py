"""What `kb build` reads. The fact checks are fictional."""

import datetime
import gzip
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.document_files import read_documents
from debatewatch.kb.document_reviews import reviews_in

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


CHECK = {
    "text": "Fares rose by a third.",
    "claimant": "Ada Roe",
    "rating": "Half True",
    "publisher": "Harbor Checks",
    "url": "https://checks.example.ie/fares",
    "date": "2020-02-03",
    "kind": "fact_check",
    "country": "IE",
}
REVIEW = {
    "@type": "ClaimReview",
    "claimReviewed": CHECK["text"],
    "author": {"@type": "Organization", "name": CHECK["publisher"]},
    "itemReviewed": {"author": [{"name": CHECK["claimant"]}], "datePublished": "2019-12-01"},
    "reviewRating": {"ratingValue": 3, "alternateName": CHECK["rating"]},
    "url": CHECK["url"],
    "datePublished": CHECK["date"],
}


def read(path):
    return list(read_documents([path]))


def fields_of(document):
    return document.model_dump(include=set(CHECK))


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


@pytest.mark.parametrize("name", ["1099-tax-form", "1040 notes", "2099-plan", "1990s", "2000k"])
def test_a_number_that_opens_a_name_is_no_date(tmp_path, name):
    (tmp_path / f"{name}.txt").write_text("Words.")
    with pytest.raises(DebatewatchError, match="no date"):
        read(tmp_path)


def test_front_matter_is_yaml_with_its_values_as_written(tmp_path):
    page = tmp_path / "plan.md"
    front = "Title: >-\n  The\n  plan\ndate: 2014-03-09 # checked\ncountry: NO\nby:\n  date: 1999"
    page.write_text(f"---\n{front}\n---\nJobs grew.\n\n---\nMore.")
    (found,) = read(page)
    assert (found.title, found.date, found.country) == ("The plan", "2014-03-09", "NO")
    assert found.text == "Jobs grew.\n\n---\nMore."
    page.write_text("---\ntitle: Jobs: a plan\ndate: 2014\n---\nJobs grew.")
    with pytest.raises(DebatewatchError, match=r"plan\.md.*Put quotes"):
        read(page)


def test_files_that_are_not_read_are_named(tmp_path, caplog):
    for name in ("2015 memo.txt", "talk.odt", "prices.csv", "package.json", ".hidden"):
        (tmp_path / name).write_text("{}")
    assert len(read(tmp_path)) == 1
    assert all(name in caplog.text for name in ("talk.odt", "prices.csv", "package.json"))
    assert ".hidden" not in caplog.text
    with pytest.raises(DebatewatchError, match="no header names the column claim"):
        read(tmp_path / "prices.csv")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("one.json", json.dumps(REVIEW, indent=1)),
        ("many.json", json.dumps([REVIEW])),
        ("page.jsonld", json.dumps({"@graph": [{"@type": "WebPage"}, REVIEW]})),
        ("feed.json", json.dumps({"dataFeedElement": [{"item": None}, {"item": [REVIEW]}]})),
        ("lines.jsonl", json.dumps(REVIEW)),
        ("plain.json", json.dumps([CHECK])),
        (
            "desk.csv",
            "Our checks\n\nClaim date;Speaker;Claim;Verdict;Publisher;Link;Published\n"
            "2019-12-01;{claimant};{text};{rating};{publisher};{url};3/2/2020\n"
            "2019-12-01;Doe;Other.;True;;;26/2/2020".format(**CHECK),
        ),
    ],
)
def test_a_newsroom_s_fact_checks_are_dated_by_their_publication(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert fields_of(read(tmp_path / name)[0]) == CHECK


def test_a_spreadsheet_of_fact_checks(tmp_path):
    book = openpyxl.Workbook()
    row = CHECK | {"date": datetime.date(2020, 2, 3)}
    sheet = book.create_sheet()
    sheet.append(list(row))
    sheet.append(list(row.values()))
    book.save(tmp_path / "desk.xlsx")
    assert list(map(fields_of, read(tmp_path))) == [CHECK]


@pytest.mark.parametrize(
    ("day", "cause"), [("3/2/2020", "ambiguous"), ("", "no date"), ("x", "not a date")]
)
def test_a_fact_check_with_no_clear_date_is_named(tmp_path, day, cause):
    (tmp_path / "desk.csv").write_text(f"claim,rating,date\nFares rose.,True,{day}")
    with pytest.raises(DebatewatchError, match=f"Fares rose.*{cause}"):
        read(tmp_path / "desk.csv")


NAMES = st.sampled_from([*REVIEW, "name", "item", "claims", "claimReview", "publisher", "text"])
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=6,
)


@given(changes=st.dictionaries(NAMES, ANY_JSON, max_size=3))
def test_any_shape_of_review_gives_text(changes):
    first, *_ = reviews_in(REVIEW | changes)
    assert all(isinstance(value, str | bool) for value in first.values())
