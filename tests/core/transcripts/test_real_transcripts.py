"""Each real file against a count of its words that shares no code with the readers."""

import csv
import html
import json
import re

import pytest

from debatewatch import read_transcript

UK = "2024-06-26-uk-sunak-starmer.whisperx"
CUES = "applause|laughter|cross ?talk|in ?audible|ph|sic|commercial|cheering|silence|begin|end"
DIRECTIONS = rf"(?im)\[[^\]]*\]|\((?:{CUES})[^)]*\)|^part 2$"


def words(text):
    return re.findall(r"[a-z0-9]+", re.sub(DIRECTIONS, " ", text).lower())


def read(data, name, **options):
    sentences = read_transcript(data / "transcripts" / name, **options)
    spoken = re.findall(r"[a-z0-9]+", " ".join(each.text for each in sentences).lower())
    return {each.speaker for each in sentences}, spoken


def raw(data, name):
    return (data / "transcripts" / name).read_text("utf-8", errors="replace")


@pytest.mark.parametrize(
    ("name", "first", "last", "label", "speakers"),
    [
        (
            "2024-06-27-biden-trump.cnn.txt",
            "JAKE TAPPER",
            "",
            r"[A-Z,. ]+:",
            "TAPPER BASH BIDEN TRUMP",
        ),
        (
            "2024-09-10-harris-trump.abc.txt",
            "DAVID MUIR",
            "",
            r"[A-Z ]+:",
            "MUIR DAVIS HARRIS TRUMP",
        ),
        (
            "2020-09-29-biden-trump.rev.txt",
            "Chris",
            "",
            r"[\w. ]+:( \([\d:]+\))?$",
            "WALLACE BIDEN TRUMP",
        ),
        (
            "1960-09-26-kennedy-nixon.debates-org.html",
            "HOWARD K.",
            "",
            r"(Mr)?[A-Z1.,\s]{4,}[:;]",
            "SMITH KENNEDY NIXON FLEMING NOVINS WARREN VANOCUR VOICE",
        ),
        (
            "2015-10-13-democratic-primary.app.html",
            "<b>COOPER:",
            "</span><hr",
            r" ?[A-Z']+ ?:|ClINTON:",
            "COOPER BASH LEMON LOPEZ CHAFEE WEBB O'MALLEY SANDERS CLINTON WILKINS QUESTION",
        ),
    ],
)
def test_labelled_text(data, name, first, last, label, speakers):
    text = raw(data, name)
    text = text[text.index(first) :]
    text = text[: text.index(last)] if last else text
    text = html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"<p>|<br/?>", "\n", text)))
    found, spoken = read(data, name)
    assert found - {None} == set(speakers.split())
    assert spoken == words(re.sub(f"(?m)^{label}", "", text))


def test_automatic_captions(data):
    name = "2020-09-29-biden-trump.youtube.vtt"
    lines = [line for line in raw(data, name).splitlines()[3:] if "-->" not in line]
    assert read(data, name) == ({None}, words(re.sub(r"<[^>]*>", "", " ".join(lines))))


def test_the_three_forms_of_one_debate_agree(data):
    forms = [
        read_transcript(data / "transcripts" / f"{UK}.{end}") for end in ("json", "srt", "vtt")
    ]
    assert forms[1] == forms[2]
    # Only the JSON has word times, for sentences that share a segment.
    assert [(s.speaker, s.text) for s in forms[0]] == [(s.speaker, s.text) for s in forms[1]]
    assert len({s.start for s in forms[0]}) == len(forms[0]) > len({s.start for s in forms[1]})
    segments = json.loads(raw(data, f"{UK}.json"))["segments"]
    assert read(data, f"{UK}.json")[1] == words(" ".join(each["text"] for each in segments))


def test_a_table_of_four_debates(data):
    name = "2016-clinton-trump-and-vp.csv"
    rows = [row for row in csv.DictReader(raw(data, name).splitlines()) if row["Date"] == "9/26/16"]
    speakers, spoken = read(data, name, date="2016-09-26")
    assert speakers == {"HOLT", "CLINTON", "TRUMP"}
    assert spoken == words(" ".join(row["Text"] for row in rows))


def test_a_table_of_twelve_debates(data):
    name = "2019-2020-democratic-primaries.csv"
    table = csv.DictReader(raw(data, name).splitlines(keepends=True))
    rows = [row for row in table if row["date"] == "2020-02-19"]
    speakers, spoken = read(data, name, debate="las vegas")
    assert {"SANDERS", "BLOOMBERG", "WARREN", "BIDEN", "KLOBUCHAR", "BUTTIGIEG"} < speakers
    assert spoken == words(" ".join(row["speech"] for row in rows))
