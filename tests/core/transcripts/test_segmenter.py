import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.segmenter import segment

WORDS = st.lists(
    st.sampled_from('we and I the Mr. U.S. No. 1 tax, jobs. Why? We well... said." $3.5'.split()),
    max_size=300,
)
BRACKETED = (
    "we can. [crosstalk and applause] applause]. (in view) (laughter) ( ] [x] . ♪ No".split()
)


def texts(*pieces):
    return [each.text for each in segment(Fragment(speaker="ROE", text=text) for text in pieces)]


@pytest.mark.parametrize(
    "sentence",
    [
        "Mr. Smith sent U.S. troops at a cost of $3.5 trillion.",
        "That is No. 1 on the list of John F. Kennedy.",
        "MR. SMITH SENT U.S. TROOPS TO ST. LOUIS.",
        "I said... well, I meant it.",
    ],
)
def test_abbreviations_end_no_sentence(sentence):
    assert texts(f"{sentence} Thank you.") == [sentence, "Thank you."]


def test_a_doubtful_word_ends_a_sentence_when_a_new_one_plainly_starts():
    assert texts("Made in the U.S. We did that. No. Never.") == [
        "Made in the U.S.",
        "We did that.",
        "No.",
        "Never.",
    ]


def test_stage_directions_are_not_speech_but_asides_are():
    assert texts("Yes (APPLAUSE) we can [crosstalk 00:12:03]. It is (in my view) fine.") == [
        "Yes we can.",
        "It is (in my view) fine.",
    ]


def test_unpunctuated_speech_comes_in_sentence_sized_pieces():
    speech = "we have to bring the jobs back home and i think that people know it " * 40
    pieces = texts(speech)
    assert " ".join(pieces).split() == speech.split()
    assert max(len(piece.split()) for piece in pieces) <= 60


def test_a_new_speaker_ends_a_sentence():
    said = [Fragment(speaker="ROE", text="I was going to"), Fragment(speaker="DOE", text="Wrong.")]
    assert [(each.speaker, each.text) for each in segment(said)] == [
        ("ROE", "I was going to"),
        ("DOE", "Wrong."),
    ]


@given(WORDS, st.integers(1, 40))
def test_every_word_appears_once_however_the_speech_is_chunked(words, size):
    chunks = [" ".join(words[start : start + size]) for start in range(0, len(words), size)]
    assert texts(*chunks) == texts(" ".join(words))
    assert " ".join(texts(*chunks)).split() == words


@given(st.lists(st.sampled_from(BRACKETED), max_size=60), st.integers(1, 9))
def test_directions_do_not_depend_on_how_the_speech_is_chunked(words, size):
    chunks = [" ".join(words[start : start + size]) for start in range(0, len(words), size)]
    assert texts(*chunks) == texts(" ".join(words))


def test_a_direction_may_span_fragments():
    assert texts("Yes [crosstalk and", "applause]", ". We (loud", "cheering) can.") == [
        "Yes.",
        "We can.",
    ]


def test_a_sentence_has_the_times_of_its_own_words():
    words = [
        Fragment(text=text, start=at, end=at + 0.5) for at, text in enumerate("We can. No.".split())
    ]
    assert [(each.start, each.end) for each in segment(words)] == [(0, 1.5), (2, 2.5)]


def test_words_out_of_order_are_never_joined():
    said = [(12, "raise your taxes."), (10, "I will never"), (14, "Cut your pension, he says.")]
    found = segment(Fragment(text=text, start=start) for start, text in said)
    assert [(each.start, each.text) for each in found] == said
