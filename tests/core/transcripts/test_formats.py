"""Captions, pages, documents and spreadsheets, each with the traps of its kind."""

import datetime
import json

import openpyxl
import pytest

from debatewatch import read_transcript
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.findings import ReadingError
from debatewatch.core.transcripts.reader import ReadOptions, read_debates, table_columns
from tests.core.transcripts.support import (
    captions,
    opened,
    pdf_file,
    read,
    saved,
    sentences,
    word_file,
)

TWO_TURNS = [("ROE", "Rents are up."), ("VALE", "Wages are too.")]
FIRST, SECOND = "00:00:01,000 --> 00:00:02,000", "00:00:03,000 --> 00:00:04,000"


def test_every_shared_case_reads_as_expected(data):
    expected = sorted((data / "reader-cases").glob("*.expected.json"))
    assert len(expected) >= 29
    for answer in expected:
        (file,) = set(answer.parent.glob(answer.name.replace("expected.json", "*"))) - {answer}
        found = [s.model_dump(include={"speaker", "text", "start"}) for s in read_transcript(file)]
        assert found == json.loads(answer.read_text())["sentences"], file.name


@pytest.mark.parametrize(
    "content",
    [
        f"101\n{FIRST}\nROE: Rents are up.\n102\n{SECOND}\nVALE: Wages are too.",
        f"7\n\n{FIRST}\n\nROE: Rents\n\nare up.\n\n8\n\n{SECOND}\n\nVALE: Wages are too.\n",
        f"1\n{FIRST}\nROE: Rents are up.\n \n5\n{SECOND} X1:4\nVALE: {{\\an8}}Wages are too.",
        f"WEBVTT\n\n{FIRST}\n\nNOTE not\nspoken\n\nintro\n{FIRST}\n<v Jane Roe (she/her)>Rents\n"
        f"are up.</v> <v.loud Vale>Wages<br>are too.\n\nNOTE the end",
        f"{FIRST}\n- [Jane Roe] Rents are up.\n\n{SECOND}\n- [Omar Vale] Wages are too.",
        f"{FIRST}\n>>ROE: Rents are up.>>VALE: Wages\n\n{SECOND}\nare too.",
        '<?xml version="1.0" encoding="UTF-16"?><tt:tt xmlns:tt="http://www.w3.org/ns/ttml" '
        'xmlns:m="http://www.w3.org/ns/ttml#metadata"><tt:head><m:agent xml:id="a"><m:name>Jane Roe'
        '</m:name></m:agent></tt:head><tt:body><tt:div><tt:div><tt:p begin="10t" m:agent="a">'
        '<tt:span>Rents</tt:span><tt:br/>are up.</tt:p></tt:div><tt:p begin="00:00:03:12" '
        'm:agent="Vale">Wages are too.</tt:p></tt:div></tt:body></tt:tt>',
        '<transcript><text start="1" dur="2">&amp;gt;&amp;gt; ROE: Rents are up.</text>'
        '<text start="3" dur="1">&amp;gt;&amp;gt; VALE: Wages are too.</text></transcript>',
        "<SAMI><BODY>\n<SYNC Start=1000><P>ROE: Rents are up.\n"
        "<SYNC Start=3000><P>VALE: Wages are too.\n</BODY></SAMI>",
        "[Script Info]\nScriptType: v4.00+\n[Events]\n"
        "Dialogue: 0,0:00:03.00,0:00:04.00,A,Vale,0,0,0,,Wages\\Nare too.\n"
        "Comment: 0,0:00:00.00,0:00:01.00,A,,0,0,0,,Check this.\n"
        "Dialogue: 0,0:00:01.00,0:00:02.00,A,Roe,0,0,0,,{\\i1}Rents{\\i0} are up.",
        "{\\rtf1\\ansi{\\fonttbl\\f0 Arial;}\\b ROE:\\b0  Rents are up.\\par VALE: Wages are too.}",
        "ROE: Rents\xa0are up.\nVALE: Wages are too. ”".encode()[:-1],
    ],
)
def test_markup_and_numbering_are_not_speech(content):
    assert read(content) == TWO_TURNS


def test_a_number_that_was_spoken_stays():
    assert read(f"1\n{FIRST}\nIt was in\n1999\n\n2\n{SECOND}\nI think.") == [
        (None, "It was in 1999 I think.")
    ]


def test_a_held_row_is_not_a_repetition():
    rolling = captions(
        " \nwrong", ("wrong\n ", 0.5), "wrong\nwe<00:00:03.000><c> won</c>", ("we won", 0.5)
    )
    assert read(rolling) == [(None, "wrong we won")]


def test_a_page_loses_no_turn_however_few_lie_apart():
    turns = "<p>ROE: Rents are up.</p><p>VALE: Wages are too.</p>" * 60
    page = (
        '<html><body><ul><li><a href="/">VALE: I won the debate.</a></li></ul><main>'
        f"<section><p>QUILL: Welcome.</p></section><div>{turns}</div>"
        '<div class="advert">Subscribe today.</div></main></body></html>'
    )
    assert read(page) == [("QUILL", "Welcome."), *TWO_TURNS * 60]


def test_word_files_of_paragraphs_and_of_tables():
    assert (
        read(word_file(["Debate", "Jane Roe   0:03\nRents are up.", "VALE: Wages are too."]))
        == TWO_TURNS
    )
    assert read(word_file(rows=[("Speaker", "Text"), *TWO_TURNS])) == TWO_TURNS
    assert read(word_file(rows=TWO_TURNS)) == TWO_TURNS


def test_a_pdf_loses_its_running_heads_and_joins_broken_words():
    file = pdf_file(
        [
            "County Debate, page 1",
            "ROE: Housing matters.",
            "VALE: I agree that hous-",
            "ing is",
            "1",
        ],
        ["County Debate, page 2", "too dear.", "ROE: Thank you.", "2"],
    )
    assert read(file) == [
        ("ROE", "Housing matters."),
        ("VALE", "I agree that housing is too dear."),
        ("ROE", "Thank you."),
    ]
    with pytest.raises(DebatewatchError, match="OCR"):
        read(pdf_file([]))


def test_a_stray_far_cell_costs_nothing():
    book = openpyxl.Workbook()
    for row in [("Speaker", "Text"), *TWO_TURNS]:
        book.active.append(row)
    book.active["XFD1048576"] = "x"
    assert read(saved(book)) == TWO_TURNS


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("start", "1M 5S", "1M 7S"),
        ("start_ms", "65000", "67000"),
        ("Start (ms)", "65000", "67000"),
        ("start", "65000", "67000"),
        ("Start Time", "00:01:05:00", "00:01:07;00"),
        ("time", "1 minute 5 seconds", "67s"),
    ],
)
def test_times_in_any_unit_become_seconds(header, first, second):
    table = f"{header},speaker,text\n{first},Roe,Rents are up.\n{second},Vale,Wages are too."
    assert [each.start for each in sentences(table)] == [65, 67]


@pytest.mark.parametrize(
    "times",
    [("1719536400000000", "1719536402000000"), ("2024-06-27T21:00:00Z", "2024-06-27T21:00:02Z")],
)
def test_moments_count_from_the_first(times):
    table = f"timestamp,speaker,text\n{times[0]},Roe,Rents are up.\n{times[1]},Vale,Wages are too."
    assert [each.start for each in sentences(table)] == [0, 2]


def test_every_debate_of_a_table_keeps_its_own_columns():
    table = (
        b"date,debate,speaker,party,text\n2020-01-01,Early,Roe,Red,Rents are\n"
        b",,Roe,Red,up. Yes. --\n"
        b",,Vale,Blue,No.\n2020-01-01,Late,Vale,Green,Wages are too.\n2020-02-02,Last,Roe,,Bye."
    )
    debates = read_debates("all.csv", table, ReadOptions())
    ids = "all-2020-01-01-early all-2020-01-01-late all-2020-02-02".split()
    assert [each.default_id for each in debates] == ids
    assert debates[2].date == datetime.date(2020, 2, 2)
    parties = [cells["party"] for each in debates for _, cells in each.sentences_with_cells()]
    assert parties == ["Red", "Red", "Blue", "Green", ""]


def test_a_screen_can_offer_columns_and_show_errors_without_options():
    table = b"Town Debate\nOrator;Remarks\nRoe;Hello."
    with pytest.raises(ReadingError) as raised:
        opened(table, "a.csv")
    assert "--" not in raised.value.problem
    assert "--column" in str(raised.value)
    assert table_columns("a.csv", table) == ["Orator", "Remarks"]
    assert table_columns("a.txt", b"ROE: Hello, all.") == []


def test_apostrophes_lost_in_an_earlier_saving_come_back():
    transcript = opened("ROE: Let�s go.\nVALE: It costs �5.")
    assert [each.text for each in transcript.sentences()] == ["Let’s go.", "It costs �5."]
    assert [doubt.line for doubt in transcript.doubts] == [2]


@pytest.mark.parametrize(
    "speech",
    [
        "Vamos a bajar los impuestos a todas las familias de este país.",
        "DIE STEUERN SIND ZU HOCH, UND DAS WISSEN SIE GANZ GENAU.",
        "Wij willen dat de huren omlaag gaan, of niet soms? Dat is wat we beloofd hebben.",
        "税金は高すぎる。そうは思いません。",
    ],
)
def test_other_languages_are_refused(speech):
    with pytest.raises(DebatewatchError, match="not in English"):
        read(f"ROE: {speech}")


def test_a_passage_in_another_language_is_only_reported():
    english, spanish = "We will cut the rents. " * 90, "Vamos a bajar los alquileres. " * 30
    assert "not in English" in str(*opened(f"ROE: {english}\nVALE: {spanish}").doubts)
