import pytest

from debatewatch.core.transcripts.speakers import Cast
from tests.core.transcripts.support import captions, opened, read, sentences


def speakers(content, **options):
    return " ".join(str(speaker) for speaker, _ in read(content, **options))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ROE: One.\nNO: Two.\nROE: Three.\nNO: Four.", "ROE NO ROE NO"),
        ("Nora Oakes: One.\nJD Vale: Two.\nNO: Three.\nJDV: Four.", "OAKES VALE OAKES VALE"),
        ("deLuca: Rents are up.\nROE: No.\nROE: Never.", "DELUCA ROE ROE"),
        ("Okafor: Rents are up.\nROE: No.\nROE: Never.", "OKAFOR ROE ROE"),
        ("ROE: One.\nvan der BERG: Two.\nMacLEOD: Three.", "ROE VAN DER BERG MACLEOD"),
        ("Will: One.\nHope: Two.\nWill: I hope so.\nHope: You will.", "WILL HOPE WILL HOPE"),
        ("Jane Roe: One.\nBob Good: Two.", "ROE GOOD"),
        ("Roe: A.\nGood: B.\nRoe: C.\nGood: D.\nRoe: E.\nGood: F.", "ROE GOOD " * 2 + "ROE GOOD"),
        ("Q: Why?\nA: Rents.\nQ: When?\nA: Now.", "Q A Q A"),
        ("Q. Why now?\nA. Rents rose.\nQ. When?\nA. In May.", "Q A Q A"),
        ("Roe: I was going to\nVale: Wrong.", "ROE VALE"),
        ("ROE: One.\n(APPLAUSE) VALE: Two.\n[Laughter] PIKE: Three.", "ROE VALE PIKE"),
        ("ROE: One.\nUnidentified male: Two.\nAudience member: Three.", "ROE None AUDIENCE MEMBER"),
        ("OMAR VALE, FORMER MAYOR AND CURRENT U.S. SENATE CANDIDATE: One.\nROE: Two.", "VALE ROE"),
        (
            "The President. One.\nMr. Vale. Two.\nQ. Three?\nThe President. Four.",
            "THE PRESIDENT VALE Q THE PRESIDENT",
        ),
        (
            "Mr. VALE. One.\nThe CLERK. Two.\nThe SPEAKER pro tempore. Three.",
            "VALE CLERK THE SPEAKER",
        ),
        (
            "Jane Roe (Leith) (Lab)\nOne.\nThe Minister of State (Omar Vale)\nTwo.\n"
            "Mr Speaker\nOrder.",
            "ROE VALE MR SPEAKER",
        ),
        (
            "[SPEAKER_00] One.\n[SPEAKER_01] Two.\n(speaker 2) Three.",
            "SPEAKER_00 SPEAKER_01 SPEAKER 2",
        ),
        ("Speaker 1 00:01\nOne.\nSpeaker 2 00:05\nTwo.", "SPEAKER 1 SPEAKER 2"),
        ("## Jane Roe\nOne.\n## Omar Vale\nTwo.\n## Jane Roe\nThree.", "ROE VALE ROE"),
        ("Roe, Jane   0:03\nOne.\nVale, Omar   0:09\nTwo.", "ROE VALE"),
        (
            "Ida Thorne (Lab): Why?\nThe Under-Secretary of State for Rail (Omar Vale): No.",
            "THORNE VALE",
        ),
        ("THE COURT: Go on.\nBY MR. VALE:\nQ. Where?\nA. At home.", "COURT Q A"),
        ("May 1, 2024, 7:00PM\n1h 2m 3s\nOmar Vale 0:03\nOne.\nIda Pike 0:05\nTwo.", "VALE PIKE"),
        (
            "Omar Vale 0 minutes 4 seconds\nOne.\nIP\nIda Pike\n"
            "0 minutes 9 seconds0:09\nIda Pike 0 minutes 9 seconds\nTwo.",
            "VALE PIKE",
        ),
        ("00;00;01;05 - 00;00;04;10\nOmar Vale\nOne.\n00;00;05;05\nUnknown\nTwo.", "VALE None"),
        ("My plan has two parts.\nSchools: We fix them.\nHousing: We build it.", "None None None"),
        ("Intro\n0:00\nwelcome all\n0:03\nto this\nRoads\n0:07\nand roads", "None"),
        (captions("One word for", "Ohio:", "Jobs. And for", "New York: More jobs."), "None None"),
        (captions("omar vale: the roof", "omar vale: leaks.", "Ida Pike: It does."), "VALE PIKE"),
        ("Good evening, I am your host.\nROE: Two.", "None ROE"),
    ],
)
def test_what_opens_turns_is_a_label(text, expected):
    assert speakers(text) == expected


@pytest.mark.parametrize("first", ["ROE", "Jane Roe"])
@pytest.mark.parametrize(
    "line",
    [
        "Here is my plan: cut waste.",
        "Number One: Cut waste.",
        "Look: it failed.",
        "FACT: It failed.",
        "Healthcare: it comes first.",
        "Health Care: we will fix it.",
        "Mr. Vale, my question is this: why?",
        "Senator Vale, quick question: Why?",
        "At 10:30 we met.",
        "10:30 is too late.",
        "Well - that is false.",
        "Nobody beats us, not Ohio, not Texas: We win.",
    ],
)
def test_a_colon_in_speech_is_no_new_speaker(first, line):
    found = read(f"{first}: Hello.\n{line}\n{first}: Bye.")
    assert found == [("ROE", "Hello."), ("ROE", line), ("ROE", "Bye.")]


@pytest.mark.parametrize(
    "line", ["Mr. Vale. That is false.", "The FBI. They knew.", "Social Security: We will keep it."]
)
def test_a_form_that_the_file_does_not_use_is_speech(line):
    assert speakers(f"VALE: No.\nROE: Hello.\n{line}").split()[2:] in (["ROE"], ["ROE", "ROE"])


def test_a_doubtful_label_is_reported_with_its_line_and_can_be_overruled():
    text = "ROE: Hello.\n\nROE: Yes.\nTunde Okafor: We will fix it."
    assert list(map(str, opened(text).doubts)) == [
        "Line 4: 'Tunde Okafor' is read as speech, not as a speaker."
    ]
    assert speakers(text, cast=Cast(renames={"Tunde Okafor": "Okafor"})) == "ROE ROE Okafor"


def test_speech_that_ends_in_a_time_is_not_a_label():
    text = "Roe: (0:01)\nMr. Mayor, please. You asked- [crosstalk 00:00:03]\nVale: (0:04)\nNo."
    assert read(text) == [("ROE", "Mr. Mayor, please."), ("ROE", "You asked-"), ("VALE", "No.")]


def test_what_is_left_out_is_counted_and_shown():
    text = (
        "The Town Debate\nEvent: Spring Forum 2024\nMODERATOR: Ida Quill (Gazette)\n\n"
        "QUILL: Welcome. (APPLAUSE)\nClosing Statements\nROE: Vote for me.\nPage 2 of 2"
    )
    transcript = opened(text)
    assert [(each.role, each.text) for each in transcript.sentences()] == [
        ("moderator", "Welcome."),
        ("unknown", "Vote for me."),
    ]
    assert (transcript.left_out_words, transcript.left_out) == (18, 18 / 22)
    assert [doubt.line for doubt in transcript.doubts] == [1, 6]


def test_a_word_that_could_head_a_field_is_speech_in_mid_sentence():
    rows = ("ROE: On to our next", "topic: rents.")
    for content in ("\n".join(rows), captions(*rows)):
        assert read(content) == [("ROE", "On to our next topic: rents.")]


def test_a_title_is_not_the_first_words_of_an_unlabelled_speech():
    assert read("Remarks on Housing\n\nRents are too high.") == [(None, "Rents are too high.")]


@pytest.mark.parametrize(
    "text",
    [
        "1:05\nrents are up\n1:09\nand wages are not",
        "1:05 rents are up\n1:09 and wages are not",
        "1:051 minute, 5 secondsrents are up\n1:091 minute, 9 secondsand wages are not",
        "1:05\n1 minute, 5 seconds\nrents are up\n1:09\n1 minute, 9 seconds\nand wages are not",
        "[65.00s -> 69.00s] rents are up\n[69.00s -> 72.00s] and wages are not",
        "whisper_init: loading\n\n[01:05.000 --> 01:09.000]  rents are up\n"
        "[01:09.000 --> 01:12.000]  and wages are not\nwhisper_print_timings: total = 9 ms",
    ],
)
def test_times_are_not_speech(text):
    (only,) = sentences(text)
    assert (only.speaker, only.start, only.text) == (None, 65, "rents are up and wages are not")


def test_capital_captions_keep_their_colons():
    cues = captions(">> ROE: I HAVE A PLAN.", "HEALTH CARE: WE FIX IT.", ">> VALE: HOW?", ">> NO.")
    assert speakers(cues) == "ROE ROE VALE None"
