import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch import DebatewatchError, Result
from debatewatch.core.spreadsheets import as_written, write_csv, write_workbook
from debatewatch.core.tables import delimited
from debatewatch.desk import people
from debatewatch.desk.exports import export, writing
from debatewatch.desk.study.sentence_table import COLUMNS
from debatewatch.streams.store.debates import set_state
from tests.desk.support import review
from tests.support import store_debate

TURNS = [
    ("ROE", "He is a fool.", 0.5),
    ("DOE", "Good evening.", 0.1),
    ("ROE", "<script>He</script> is a crook.", 0.6),
    ("DOE", "She is a liar.", 0.7),
    ("ROE", "He is a coward.", 0.4),
]
READERS = {
    "csv": pd.read_csv,
    "xlsx": lambda file: pd.read_excel(file, engine="openpyxl"),
    "parquet": pd.read_parquet,
    "jsonl": lambda file: pd.read_json(file, lines=True),
}


def exported(database, debates, format):
    export(database, debates, format, output := io.BytesIO())
    return output.getvalue()


@pytest.fixture
def reviewed(database):
    store_debate(database, "d", TURNS)
    review(database, 0, "confirm", type="slogan", note="A private note")
    review(database, 3, "dismiss")
    review(database, 4, "save", said_by="DOE")
    people.correct(database, "d", "ROE", name="Jane Roe")
    return database


@pytest.mark.parametrize("format", READERS)
def test_every_table_has_the_corrected_speakers_and_only_findings_that_stand(reviewed, format):
    store_debate(reviewed, "later", TURNS[:1], "2021-02-03")
    table = READERS[format](io.BytesIO(exported(reviewed, ["d", "later"], format)))
    assert table["speaker"].tolist() == ["Jane Roe", "DOE", "Jane Roe", "DOE", "DOE", "ROE"]
    assert table["heard_as"].tolist() == ["ROE", "DOE", "ROE", "DOE", "ROE", "ROE"]
    assert table["finding"].tolist()[:4] == ["slogan", "none", "ad_hominem", "none"]
    assert table["turn"].tolist() == [0, 1, 2, 3, 3, 0]
    assert table["words"].tolist() == [4, 2, 4, 4, 4, 4]
    assert table["date"].astype(str).tolist()[-2:] == ["2020-01-01", "2021-02-03"]


def test_an_export_loses_no_field_of_a_result(reviewed):
    assert set(Result.model_fields) - set(COLUMNS) == {"type_probabilities"}
    first = json.loads(exported(reviewed, "d", "jsonl").splitlines()[0])
    assert Result.model_validate(first).text == "He is a fool."


def test_the_report_opens_with_what_was_confirmed_and_leaves_out_what_was_dismissed(reviewed):
    report = exported(reviewed, "d", "html").decode()
    opening, rest = report.split("<h2>Rates</h2>")
    assert "confirmed by an editor</a>: <b>1</b>" in opening
    assert "still to review</a>: <b>2</b>" in opening
    assert "Model m" in opening
    assert '<b>Jane Roe</b>, slogan: <a href="#s0">“He is a fool.”' in opening
    assert 'id="s0"' in rest
    assert "✕" not in rest
    assert not any(each in report for each in ("ROE", "<script", "private note", "?page="))


def test_the_report_says_what_is_unreviewed_or_unfinished(database):
    store_debate(database, "d", TURNS)
    set_state(database, "d", "stopped")
    report = exported(database, "d", "html").decode()
    assert "only part of the debate" in report
    assert report.count("not reviewed</span>") >= 2
    store_debate(database, "empty", [])
    assert b"no rates yet" in exported(database, "empty", "html")


def test_a_workbook_keeps_text_as_text():
    cells = ["=1+1", "{=A1}", "https://example.org", "007", "<r><t>x</t></r>", "-- é", 3, True]
    write_workbook([["a"], cells], output := io.BytesIO())
    row = openpyxl.load_workbook(output).active[2]
    assert [cell.value for cell in row] == cells
    assert {cell.data_type for cell in row[:6]} == {"s"}
    with pytest.raises(DebatewatchError, match="Row 2 does not fit"):
        write_workbook([["a"], ["x" * 40_000]], io.BytesIO())


@given(st.text(' =+-@"\n,;aé', min_size=1))
def test_a_csv_cell_is_inert_and_reads_back(text):
    write_csv([[text]], output := io.BytesIO())
    ((cell,),) = delimited(output.getvalue().decode("utf-8-sig"), ",")
    assert cell.lstrip()[:1] not in tuple("=+-@")
    assert as_written(cell) == text


def test_a_failed_export_leaves_the_earlier_file(database, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (path := folder / "d.csv").write_text("earlier")
    with pytest.raises(DebatewatchError, match="No debate"), writing(path) as file:
        export(database, "absent", "csv", file)
    assert [each.read_text() for each in folder.iterdir()] == ["earlier"]
