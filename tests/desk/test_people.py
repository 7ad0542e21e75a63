import pytest

from debatewatch.core.errors import DebatewatchError
from debatewatch.desk import people
from debatewatch.desk.flags import flags
from debatewatch.desk.lines import lines_between
from debatewatch.desk.publication import published
from debatewatch.desk.search import search
from tests.desk.support import review
from tests.support import store_debate

SAID = [
    ("HOST", "Are you a fool?", 0.6, {"role": "moderator", "flagged": False}),
    ("ROE", "You are a fool.", 0.5, {"name": "Jane Roe", "role": "candidate"}),
    ("DOE", "Let me answer.", 0.01, {"role": "candidate"}),
    ("ROE", "And a crook.", 0.4, {"name": "Jane Roe", "role": "candidate"}),
    ("ROWE", "Good night.", 0.01),
]


@pytest.fixture(autouse=True)
def stored(database):
    store_debate(database, "d", SAID)


def shown(database, field="name"):
    return [getattr(line, field) for line in lines_between(database, "d")]


def test_renaming_a_corrected_flags_speaker_renames_nobody_else(database):
    review(database, 3, "confirm")
    corrected = review(database, 1, "confirm", said_by="DOE")
    people.correct(database, "d", corrected.speaker, name="John  Doe", editor="Ana")
    review(database, 1, "save", note="Checked.")
    assert shown(database) == ["HOST", "John Doe", "John Doe", "Jane Roe", "ROWE"]
    assert [each["name"] for each in published(database, "d")["flags"]] == ["John Doe", "Jane Roe"]
    assert search(database, "you are fool").hits[1].line.name == "John Doe"
    (renamed,) = people.corrections(database, "d")
    assert renamed[:4] == ("DOE", "John Doe", None, "Ana")


def test_an_existing_name_merges_two_people_until_one_is_restored(database):
    merged = people.correct(database, "d", "ROWE", name="jane roe")
    assert (merged.speaker, merged.heard, merged.sentences) == ("ROE", ("ROE", "ROWE"), 3)
    assert shown(database, "role")[4] == "candidate"
    people.correct(database, "d", "ROE", name="Janet Roe")
    assert shown(database)[3:] == ["Janet Roe", "Janet Roe"]
    with pytest.raises(DebatewatchError, match="just been renamed"):
        people.correct(database, "d", "ROE", name="Moe")
    people.restore(database, "d", "ROWE")
    assert shown(database)[3:] == ["Janet Roe", "ROWE"]
    assert shown(database, "role")[4] == "unknown"


def test_a_new_name_for_one_sentence_follows_it_and_joins_no_queue(database):
    review(database, 2, "save", said_by="", name="Poe")
    people.correct(database, "d", "Poe", name="Edgar Poe", role="audience")
    store_debate(database, "d", [("DOE", "Hello.", 0), *SAID])
    assert shown(database)[:4] == ["DOE", "HOST", "Jane Roe", "Edgar Poe"]
    assert shown(database, "role")[3] == "audience"
    assert [flag.seq for flag in flags(database, "d")] == [2, 4]
    assert review(database, 3, "save", said_by="DOE").review.speaker is None


def test_a_corrected_role_decides_whether_a_speaker_is_flagged(database):
    people.correct(database, "d", "HOST", role="candidate")
    people.correct(database, "d", "ROE", role="moderator")
    people.correct(database, "d", "ROE", name="Moe")
    assert [flag.seq for flag in flags(database, "d")] == [0]
    assert shown(database, "role")[:2] == ["candidate", "moderator"]
