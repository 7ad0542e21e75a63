import datetime

from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.models.context import SLOTS, slots_of, traits_of
from debatewatch.core.records import Sentence
from debatewatch.core.windows import Windower, quoted_question

ROLES = {"M": "moderator", "A": "candidate", "B": "candidate", "U": "unknown"}
ASKED = "Will you raise the tax on fuel next year?"


def sentences(*said):
    return [
        Sentence(seq=seq, speaker=speaker, role=ROLES[speaker], start=None, text=text)
        for seq, (speaker, text) in enumerate(said)
    ]


def windows(*said):
    return list(Windower("debate", datetime.date(2020, 1, 1)).windows(sentences(*said)))


def test_the_question_outlasts_a_long_reply_an_interruption_and_a_handover():
    reply = [("A", f"Point {number}.") for number in range(50)]
    opening = ("M", "Prices are up."), ("M", ASKED), ("M", "You have two minutes.")
    found = windows(
        *opening, *reply, ("B", "Wrong."), ("A", "No."), ("M", "Your view?"), ("B", "Hm.")
    )
    assert quoted_question(found[1]) is None
    for window in (found[3], found[52], found[54], found[56]):
        assert quoted_question(window).text == f"Prices are up. {ASKED}"
    assert [found[seq].replied for seq in (3, 52, 54, 56)] == [0, 49, 50, 1]
    assert {each.seq for each in slots_of(found[56])} >= {0, 1, 54}


def test_a_candidates_question_is_rhetorical_and_an_unknown_speakers_is_not():
    assert not windows(("B", ASKED), ("A", "Well."))[-1].question
    assert windows(("U", ASKED), ("A", "Well."))[-1].question


def test_the_opponents_words_are_reached_past_the_moderator():
    chatter = [("M", "Thank you.")] * 12
    *_, last = windows(("A", "Mine."), ("B", "She has a sales tax."), *chatter, ("A", "I do not."))
    assert [each.text for each in last.opponents] == ["She has a sales tax."]


@given(st.lists(st.tuples(st.sampled_from("MABU"), st.sampled_from([ASKED, "No."])), max_size=90))
def test_a_window_holds_only_the_past_and_fits_the_network(said):
    whole = windows(*said)
    assert windows(*said[: len(said) // 2]) == whole[: len(said) // 2]
    for window in whole:
        slots = slots_of(window)
        assert all(each.seq < window.sentence.seq for each in slots[1:])
        assert traits_of(window, slots)[:, 0].sum() == len(set(slots)) <= SLOTS
