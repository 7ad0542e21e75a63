import pytest

from debatewatch.core.errors import DebatewatchError
from debatewatch.desk import people
from debatewatch.desk.decisions import OvertakenError, Seen, act
from debatewatch.desk.flags import flag_at, flags
from debatewatch.desk.publication import clear_air, published
from debatewatch.desk.reviews import history
from debatewatch.streams.store.database import Database
from tests.desk.support import review
from tests.support import store_debate

SAID = [
    ("ROE", "Good evening.", 0.01),
    ("ROE", "You are a fool.", 0.5),
    ("DOE", "Let me answer.", 0.01),
    ("ROE", "You are a fool.", 0.4),
]


@pytest.fixture(autouse=True)
def stored(database):
    store_debate(database, "d", SAID)


def states(database):
    return {flag.seq: flag.state for flag in flags(database, "d")}


def feed(database, field="speaker"):
    return [(each["seq"], each[field]) for each in published(database, "d")["flags"]]


def test_only_confirmed_flags_are_published_and_they_can_be_retracted(database):
    assert feed(database) == []
    review(database, 1, "confirm", "desk-1", note="off the record")
    review(database, 3, "dismiss")
    assert feed(database) == [(1, "ROE")]
    assert "off the record" not in str(published(database, "d"))
    review(database, 1, "retract")
    assert feed(database) == []
    assert [each.decision for each in history(database, "d", 1)] == ["confirmed", "retracted"]


@pytest.mark.parametrize("action", ["confirm", "dismiss", "retract", "save", "undo", "air"])
def test_no_act_lands_on_a_decision_that_its_editor_has_not_seen(database, action):
    seen = Seen.of(flag_at(database, "d", 1))
    review(database, 1, "dismiss", "Ana")
    with pytest.raises(OvertakenError, match="Ana has just dismissed this"):
        act(Database(database.home), seen, action)
    assert states(database) == {1: "dismissed", 3: "open"}


def test_a_confirmation_never_publishes_a_name_or_words_that_were_not_on_screen(database):
    seen = Seen.of(flag_at(database, "d", 1))
    people.correct(database, "d", "ROE", name="Moe", editor="Ana")
    with pytest.raises(OvertakenError, match=r"Ana .* now Moe"):
        act(database, seen, "confirm")
    seen = Seen.of(flag_at(database, "d", 1))
    store_debate(database, "d", [SAID[0], ("ROE", "You are no fool.", 0.5)])
    with pytest.raises(OvertakenError):
        act(database, seen, "confirm")
    assert feed(database) == []


def test_a_flag_that_grew_is_decided_as_it_was_seen(database):
    seen = Seen.of(flag_at(database, "d", 3))
    store_debate(database, "d", [*SAID, ("ROE", "Onward!", 0.9, {"type": "slogan"})], afresh=False)
    assert flag_at(database, "d", 3).type == "slogan"
    act(database, seen, "confirm")
    assert states(database) == {4: "open", 1: "open", 3: "confirmed"}
    assert feed(database, "quote") == [(3, "You are a fool.")]
    assert feed(database, "type") == [(3, "ad_hominem")]


def test_a_review_follows_its_quote_and_never_moves_to_a_repeat(database):
    review(database, 1, "confirm")
    store_debate(database, "d", [("HOST", "Welcome.", 0.0), *SAID])
    assert states(database) == {2: "confirmed", 4: "open"}
    store_debate(database, "d", [SAID[0], ("ROE", "You are no fool.", 0.01), *SAID[2:]])
    assert feed(database) == []
    assert "changed" in states(database).values()
    store_debate(database, "d", [SAID[0], ("DOE", *SAID[1][1:]), *SAID[2:]])
    assert feed(database) == []
    assert states(database) == {1: "changed", 3: "open"}
    review(database, 1, "confirm")
    assert feed(database) == [(1, "DOE")]
    assert len(history(database, "d", 1)) == 2
    assert review(database, 1, "undo").state == "open"


def test_a_repeat_that_slides_into_a_reviewed_place_is_not_taken_for_it(database):
    review(database, 1, "confirm")
    store_debate(database, "d", SAID[2:])
    assert feed(database) == []


def test_undo_takes_back_the_decision_and_keeps_the_note(database):
    review(database, 1, "confirm", note="Ask legal.", type="my_own")
    review(database, 1, "retract")
    assert review(database, 1, "undo").state == "confirmed"
    review(database, 3, "confirm", note="Ask legal.")
    undone = review(database, 3, "undo")
    assert (undone.state, undone.review.note) == ("open", "Ask legal.")
    assert feed(database, "type") == [(1, "my_own")]


def test_only_an_editors_choice_puts_a_flag_on_air(database):
    first = review(database, 1, "confirm").review
    review(database, 3, "confirm")
    review(database, 1, "save", note="For the morning edition.")
    assert feed(database, "on_air") == [(3, True), (1, False)]
    assert feed(database, "confirmed_at")[1][1] == first.at.isoformat(timespec="seconds")
    review(database, 3, "retract")
    assert feed(database, "on_air") == [(1, False)]
    review(database, 1, "air")
    clear_air(database, "d", first.thread + 1)
    assert feed(database, "on_air") == [(1, True)]
    clear_air(database, "d", first.thread)
    assert feed(database, "on_air") == [(1, False)]


@pytest.mark.parametrize(
    ("typed", "quote"),
    [
        ("He can't add 3.5 to 2.", "He can't add 3.5 to 2."),
        (" No.\n", "No."),
        ("can't  add", "…can't add…"),
        ("…to 2. No.", "…to 2. No."),
        ("He can", None),
        ("add 3", None),
        ("5 to 2.", None),
        ("He add 3.5", None),
        ("", None),
    ],
)
def test_a_quote_is_trimmed_only_to_whole_words_that_were_said(database, typed, quote):
    store_debate(database, "d", [("ROE", "He can't add 3.5 to 2.", 0.5), ("ROE", "No.", 0.5)])
    if quote is None:
        with pytest.raises(DebatewatchError, match="whole words"):
            review(database, 0, "confirm", excerpt=typed)
    else:
        review(database, 0, "confirm", excerpt=typed)
        review(database, 0, "save", note="Checked.")
    assert feed(database, "quote") == ([(0, quote)] if quote else [])
