import contextlib
import datetime
import io
import json

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.text_files import decode
from debatewatch.core.transcripts.reader import MAX_FILE_BYTES, ReadOptions, read_transcript
from debatewatch.core.transcripts.speakers import Cast
from tests.core.transcripts.support import captions, read, sentences

TWO_TURNS = [("ROE", "Taxes, yes; waste, no."), ("DOE", "I agree.")]


def words(content):
    return " ".join(text for _, text in read(content))


def test_one_person_is_one_speaker_whatever_the_label():
    found = sentences(
        "JANE ROE, MODERATOR: One.\nROE: Two.\nMs. ROE. Three.\nJane Roe (01:20): Four.\n"
        "Roe: Five.\n[SPEAKER_03]: Six.\nGOV. JOHN DOE (D): Seven."
    )
    assert [each.speaker for each in found] == ["ROE"] * 5 + ["SPEAKER_03", "DOE"]
    assert [each.text for each in found] == "One. Two. Three. Four. Five. Six. Seven.".split()
    assert [each.moderator for each in found] == [True] * 5 + [False] * 2
    assert found[3].start == 80


def test_namesakes_stay_apart_and_nicknames_do_not():
    text = "JANE ROE: One.\nMARK ROE: Two.\nWILLIAM DOE: Three.\nBILL DOE: Four."
    assert [speaker for speaker, _ in read(text)] == ["ROE", "MARK ROE", "DOE", "DOE"]


def test_names_can_be_corrected():
    cast = Cast(renames={"speaker_03": "Jane Roe"}, moderators=("Jane Roe",))
    (only,) = sentences("[SPEAKER_03]: Hello.", cast=cast)
    assert (only.speaker, only.moderator) == ("Jane Roe", True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "The Big Debate\nDate: 2020-01-01\n\nROE: Taxes, yes; waste, no.\nDOE: I agree."),
        ("a.txt", "roe: Taxes, yes;\nwaste, no.\r\n\r\ndoe: I agree.\n© 2020 A Network"),
        ("a.txt", "Jane Roe  0:01\nTaxes, yes; waste, no.\n\nJohn Doe  0:05\nI agree."),
        ("a.txt", "ROE: Taxes, yes; waste, no.\nDOE: I agree.".encode("utf-16")),
        ("a.csv", 'speaker,text\nRoe,"Taxes, yes; waste, no."\nDoe,I agree.'),
        ("a.csv", 'Debate\n\nSPEAKER;Text\nRoe;"Taxes, yes; waste, no."\n;\nDoe;I agree.'),
        ("a.csv", 'debate,name,text\nNo 1,Roe,"Taxes, yes; waste, no."\nNo\xa0 1,Doe,I agree.'),
        ("a.txt", "Line\tName\tSpeech\n1\tRoe\tTaxes, yes; waste, no.\n2\tDoe\tI agree."),
        ("a.json", json.dumps({"segments": [{"speaker": s, "text": t} for s, t in TWO_TURNS]})),
        ("a.txt", "\n".join(json.dumps({"Speaker": s, "Text": t}) for s, t in TWO_TURNS)),
        ("a.vtt", captions("<v Jane Roe>Taxes, yes;", "waste, no.</v>", "<v John Doe>I agree.")),
        ("a.vtt", captions("&gt;&gt; ROE: Taxes, yes; waste,", "no. >> DOE: I agree.")),
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,000\nROE: <i>Taxes</i>, yes; waste, no.\n"
            "2\n00:00:03,000 --> 00:00:04,000\nDOE: I agree.",
        ),
        (
            "a.html",
            "<html><body><ul><li>Home</li></ul><div><p><b>ROE:</b> Taxes, yes;\nwaste, no.</p>"
            "<p><b>DOE:</b> I agree.</p></div><div>Subscribe today.</div></body></html>",
        ),
    ],
)
def test_each_shape_gives_the_same_sentences(name, content):
    assert read(content, name) == TWO_TURNS


def test_a_spreadsheet():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    day = datetime.date(2000, 10, 3)
    for row in [
        ["A debate"],
        [],
        ["Speaker", "Text", "Date"],
        *[[*turn, day] for turn in TWO_TURNS],
    ]:
        book.active.append(row)
    book.save(saved)
    assert read(saved.getvalue(), "a.xlsx") == TWO_TURNS
    assert read_transcript("a.xlsx", saved.getvalue(), ReadOptions()).date == day


@pytest.mark.parametrize("spelling", ["83.5", "83,5 s", "8.35E+01", "1:23.5", "０１：２３．５"])
def test_a_start_time_may_be_spelt_in_many_ways(spelling):
    content = f"speaker;start;text\nRoe;{spelling};Hello.".encode()
    assert next(read_transcript("a.csv", content, ReadOptions()).sentences()).start == 83.5


def test_an_unknown_role_is_named():
    with pytest.raises(DebatewatchError, match="role 'words'"):
        read("Orator,Remarks\nRoe,Hello.", "a.csv", columns={"words": "Remarks"})


def test_columns_can_be_named():
    content = "Orator,Remarks\nRoe,Hello."
    with pytest.raises(DebatewatchError, match="--column"):
        read(content, "a.csv")
    columns = {"text": "remarks", "speaker": "orator"}
    assert read(content, "a.csv", columns=columns) == [("ROE", "Hello.")]


def test_several_debates_are_listed_and_one_can_be_picked():
    content = "date,speaker,text\n26/9/2016,Roe,One.\n4/10/2016,Doe,Two."
    with pytest.raises(DebatewatchError, match=r"2016-09-26\s+2016-10-04"):
        read(content, "a.csv")
    assert read(content, "a.csv", date=datetime.date(2016, 10, 4)) == [("DOE", "Two.")]


def test_an_ambiguous_date_is_not_guessed():
    transcript = read_transcript("a.csv", b"date,text\n3/10/2000,One.", ReadOptions())
    with pytest.raises(DebatewatchError, match="ambiguous"):
        _ = transcript.date


@pytest.mark.parametrize(
    ("cues", "spoken"),
    [
        (["a b", "b c"], "a b c"),
        (["one\ntwo\nthree", "two\nthree\nfour"], "one two three four"),
        (["we", "we can", "we can win"], "we can win"),
        (
            [
                " \nwe<00:00:01.000><c> can</c>",
                ("we can\n ", 0.01),
                "we can\nwe can",
                ("we can", 0.01),
            ],
            "we can we can",
        ),
        (["Four more years!"] * 3, " ".join(["Four more years!"] * 3)),
        (
            ["it is the", "the end", "of the road", "for them"],
            "it is the the end of the road for them",
        ),
    ],
)
def test_rolling_captions_lose_their_repeats_and_speakers_keep_theirs(cues, spoken):
    assert words(captions(*cues)) == spoken


def test_a_bare_arrow_is_a_change_of_speaker():
    assert read(captions(">> ROE: THANK YOU", ">> WRONG", ">> NO")) == [
        ("ROE", "THANK YOU"),
        (None, "WRONG"),
        (None, "NO"),
    ]


def test_interim_results_are_dropped_and_a_missing_speaker_is_unknown():
    records = [
        {"text": "We wool", "final": False, "speaker": "Roe"},
        {"text": "We", "final": True, "speaker": "Roe"},
        {"text": "will.", "final": True, "speaker": "Roe"},
        {"text": "No."},
    ]
    assert read("\n".join(map(json.dumps, records))) == [("ROE", "We will."), (None, "No.")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "empty"),
        ("a.txt", b"(APPLAUSE)", "no speech"),
        ("a.txt", bytes(range(256)) * 9, "binary"),
        ("a.txt", b"%PDF-1.7\n", "PDF"),
        ("a.txt", b"a " * (MAX_FILE_BYTES // 2 + 1), "limit"),
        ("a.json", b"[" * 100_000, "nested"),
        ("a.jsonl", b'{"text": "One."}\n{"text": ', "line 2"),
        ("a.csv", b"speaker,text\nRoe,Yes, we can.", "quotes"),
        ("a.csv", b'speaker,text\nRoe,"Yes.\nDoe,No.', "quotes"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_not_a_transcript_is_refused(name, content, cause):
    with pytest.raises(DebatewatchError, match=cause):
        read(content, name)


@given(
    st.sampled_from(
        ["", "WEBVTT\n\n00:01.000 --> 00:02.000\n", "speaker,text\n", "<p>", '{"text":']
    ),
    st.lists(st.sampled_from([*'ROE: [ ] ( ) >> " , . <v > { } 1:00 é -'.split(), "\n", " "])),
)
def test_no_input_crashes_a_reader(opening, pieces):
    with contextlib.suppress(DebatewatchError):
        assert all(text.strip() for _, text in read(opening + "".join(pieces)))


@given(st.text(st.characters(exclude_categories=["C"])))
@example("厨购垒徽")
def test_text_comes_back_from_each_unicode_encoding(words):
    text = f"ROE: They are the two. {words}\nDOE: I agree.\n" + "ROE: So do we all, I think.\n" * 30
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        assert decode(text.encode(encoding)) == text


def test_windows_text_is_read_and_other_bytes_are_refused():
    assert decode("“Café” costs €5".encode("cp1252")) == "“Café” costs €5"
    assert decode(b"") == ""
    with pytest.raises(DebatewatchError, match="UTF-8"):
        decode("税金は高すぎる。そうは思いません。".encode("shift_jis"))


def test_a_debate_is_picked_by_its_name_however_that_is_spaced():
    table = "debate,name,text\nNo  1,Roe,Yes.\nNo 2,Doe,No."
    for name in ("No  1", "no 1"):
        assert read(table, "a.csv", debate=name) == read("name,text\nRoe,Yes.", "a.csv")
