import collections
import datetime
import json

import pytest
from click.testing import CliRunner

from debatewatch.cli.transcript import transcript as command
from debatewatch.core.corpora.casts import party_of
from debatewatch.core.corpora.elecdeb import split_of
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.people import settled
from debatewatch.core.transcripts.segmenter import segment
from debatewatch.core.transcripts.speakers import Cast, Roster
from debatewatch.sources import open_debates, told_cast
from tests.core.transcripts.support import opened, sentences


def table(*labels):
    return "speaker,text\n" + "\n".join(f'"{label}",Yes.' for label in labels)


@pytest.mark.parametrize(
    ("labels", "speaker", "name"),
    [
        (["ROE", "JANE ROE, MODERATOR", "Ms. Roe of Ohio"], "ROE", "Jane Roe"),
        (["Savannah G."], "SAVANNAH G.", "Savannah G."),
        (["Bill de Marco", "DE MARCO", "Mayor de Marco"], "DE MARCO", "Bill de Marco"),
        (
            ["John H.", "John Hallowelling", "J. Hallowellington"],
            "HALLOWELLINGTON",
            "John Hallowellington",
        ),
        (["Ann Pike Vale", "PIKE VALE"], "VALE", "Ann Pike Vale"),
        (["Van Roe"], "ROE", "Van Roe"),
        (["John Chancellor", "CHANCELLOR"], "CHANCELLOR", "John Chancellor"),
        (["WILLIAM McDOE JR.", "Bill McDoe (D)"], "MCDOE", "William McDoe"),
        (["Zoë Núñez", "NUNEZ"], "NÚÑEZ", "Zoë Núñez"),
    ],
)
def test_one_person_has_one_full_name(labels, speaker, name):
    assert {(each.speaker, each.name) for each in sentences(table(*labels))} == {(speaker, name)}


def test_namesakes_stay_apart_and_a_bare_surname_is_doubted():
    transcript = opened(table("Jane Roe", "Mark Roe", "Roe", "Mr. Vale", "Mrs. Vale"))
    assert [each.speaker for each in transcript.people] == ["ROE", "MARK ROE", "VALE", "MS. VALE"]
    assert list(map(str, transcript.doubts)) == [
        "Line 4: 'Roe' could be Jane Roe or Mark Roe, and is given to the first."
    ]


def test_look_alikes_are_pointed_out_and_a_correction_merges_them():
    content = table("Bennit", "Mark Benit", "Speaker 1", "Speaker 2")
    assert "look like one person" in str(*opened(content).doubts)
    merged = opened(content, cast=Cast(renames={"bennit": "Mark Benit"}))
    assert (merged.people[0].speaker, merged.people[0].sentences) == ("BENIT", 2)
    assert not merged.doubts


def test_two_names_can_be_swapped():
    found = sentences(table("Roe", "Vale"), cast=Cast(renames={"Roe": "Vale", "Vale": "Roe"}))
    assert [each.speaker for each in found] == ["VALE", "ROE"]


def test_roles_come_from_labels_columns_and_the_user():
    content = "speaker,role,text\nIda Quill (host),,A.\nSen. Roe,,B.\nVoter,,C.\nVale,Candidate,D."
    assert [s.role for s in sentences(content)] == [
        "moderator",
        "candidate",
        "audience",
        "candidate",
    ]
    cast = told_cast(moderators=["Vale"], roles={"quill": "Candidate"})
    assert [s.role for s in sentences(content, cast=cast)][::3] == ["candidate", "moderator"]
    with pytest.raises(DebatewatchError, match=r"no speaker is named 'Pike'.*QUILL, ROE"):
        opened(content, cast=told_cast(moderators=["Pike"]))
    with pytest.raises(DebatewatchError, match="candidate, moderator, audience, unknown"):
        told_cast(roles={"Roe": "judge"})


def share_right(found, truth):
    return sum(one.role == other.role for one, other in zip(found, truth, strict=True)) / len(truth)


def test_roles_are_found_in_the_archive_with_its_casts_hidden(archive):
    for day in [day for day in archive.dates if split_of(day) != "reserved"][1::4]:
        fragments, truth = archive.fragments(day), archive.sentences(day)
        assert share_right(segment(fragments, Roster(settled(fragments, Cast()))), truth) >= 0.95
        assert share_right(segment(fragments), truth) >= 0.88


def test_a_live_role_depends_only_on_the_past(archive):
    fragments = archive.fragments(datetime.date(2016, 10, 9))
    early = list(segment(fragments[:40]))
    assert early == list(segment(fragments[:90]))[: len(early)]


CANDIDATES = set(
    """KENNEDY NIXON CLINTON SANDERS O'MALLEY WEBB CHAFEE TRUMP BIDEN HARRIS KAINE PENCE WARREN
    BLOOMBERG BUTTIGIEG KLOBUCHAR STEYER YANG BOOKER GABBARD O'ROURKE CASTRO GILLIBRAND BENNET
    BENNETT INSLEE BULLOCK RYAN DELANEY HICKENLOOPER WILLIAMSON SWALWELL STALWELL""".split()
) | {"DE BLASIO", "JOHN H."}


def true_role(speaker, year):
    """An unnamed voice on a network's broadcast counts as one of its presenters."""
    if speaker in ("QUESTION", "AUDIENCE", "CROWD", "WILKINS"):
        return "audience"
    return (
        "candidate"
        if speaker in CANDIDATES and (speaker, year) != ("WARREN", 1960)
        else "moderator"
    )


def test_roles_are_found_in_every_real_transcript_that_names_its_speakers(data):
    files = [
        file
        for file in (data / "transcripts").iterdir()
        if file.suffix in (".txt", ".html", ".csv")
    ]
    debates = [debate for file in files for debate in open_debates(file, data=None)]
    assert len(debates) >= 21
    for debate in debates:
        found = list(debate.sentences())
        right = sum(each.role == true_role(each.speaker, debate.date.year) for each in found)
        assert right >= 0.95 * len(found), debate.default_id
        hidden = {
            s.speaker
            for s in found
            if s.moderator and true_role(s.speaker, debate.date.year) == "candidate"
        }
        assert not hidden


@pytest.mark.parametrize(
    ("day", "opening", "speaker"),
    [
        ("1976-09-23", "You need about", "DREW"),
        ("1984-10-11", "Let me point out that there are", "BUSH"),
        ("1984-10-21", "This question of leadership", "TREWHITT"),
        ("1988-10-05", "Senator, much of the", "HUME"),
        ("1996-10-06", "Saddam Hussein is under", "CLINTON"),
        ("2004-10-13", "First, my faith", "BUSH"),
    ],
)
def test_the_archive_names_the_right_speaker(archive, day, opening, speaker):
    said = archive.sentences(datetime.date.fromisoformat(day))
    assert {s.speaker for s in said if s.text.startswith(opening)} == {speaker}


def test_the_archive_has_no_repeats_or_subheadings_and_knows_its_parties(archive):
    day = datetime.date(1988, 9, 25)
    counts = collections.Counter(s.text for s in archive.sentences(day) if len(s.text) > 50)
    assert max(counts.values()) == 1
    assert "Religion" not in [each.text for each in archive.sentences(datetime.date(1984, 10, 7))]
    parties = {each.speaker: party_of(day, each.speaker) for each in archive.transcript(day).people}
    assert (parties["BUSH"], parties["DUKAKIS"], parties["LEHRER"]) == (
        "Republican",
        "Democratic",
        None,
    )


def test_the_command_shows_roles_and_doubts(tmp_path, caplog):
    file = tmp_path / "debate.txt"
    file.write_text("Nora Oakes: Why? (APPLAUSE)\nROE: Rents.\nNO: Thank you.")
    with caplog.at_level("INFO"):
        shown = CliRunner().invoke(command, [str(file), "--json", "--role", "NO=moderator"])
    records = [json.loads(line) for line in shown.stdout.splitlines()]
    assert [(each["name"], each["moderator"]) for each in records] == [
        ("Nora Oakes", True),
        ("Roe", False),
        ("Nora Oakes", True),
    ]
    assert "Left out as not speech: 1 word(s) (20.0%)" in caplog.text
    assert "Line 3: 'NO' is taken to be short for 'Nora Oakes'." in caplog.text
