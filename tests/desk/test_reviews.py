import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from debatewatch.core.errors import DebatewatchError
from debatewatch.desk.exports import export
from debatewatch.desk.flags import Flag, decide, flags
from debatewatch.desk.lines import lines_between, rename_speaker, search_lines
from debatewatch.desk.publication import published
from debatewatch.desk.rates import Rate, speaker_rates
from debatewatch.desk.reviews import Verdict, history
from debatewatch.streams.store.database import Database
from tests.support import store_debate

SAID = [
    ("ROE", "Good evening.", 0.01),
    ("ROE", "You are a fool.", 0.5),
    ("DOE", "Let me answer.", 0.01),
    ("ROE", "You are a fool.", 0.4),
]


@pytest.fixture
def database(tmp_path):
    store_debate(database := Database(tmp_path), "d", SAID)
    return database


def verdict(decision, **more):
    return Verdict(decision=decision, **{"type": "ad_hominem"} | more)


def states(database):
    return {flag.seq: flag.state for flag in flags(database, "d")}


def feed(database):
    return [(each["seq"], each["speaker"]) for each in published(database, "d")["flags"]]


def test_only_confirmed_flags_are_published_and_they_can_be_retracted(database):
    assert feed(database) == []
    first, second = flags(database, "d")
    decide(database, first, verdict("confirmed", note="off the record", editor="desk-1"))
    decide(database, second, verdict("dismissed"))
    assert feed(database) == [(1, "ROE")]
    assert "off the record" not in str(published(database, "d"))
    decide(database, flags(database, "d")[0], verdict("retracted"))
    assert feed(database) == []
    assert [each.decision for each in history(database, "d", 1)] == ["confirmed", "retracted"]


def test_an_editor_cannot_overwrite_a_decision_that_they_have_not_seen(database):
    seen_by_both = flags(database, "d")[0]
    decide(database, seen_by_both, verdict("dismissed"))
    with pytest.raises(DebatewatchError, match="a moment ago"):
        decide(Database(database.home), seen_by_both, verdict("confirmed"))
    assert states(database) == {1: "dismissed", 3: "open"}


def test_a_review_follows_its_quote_and_never_moves_to_a_repeat(database):
    decide(database, flags(database, "d")[0], verdict("confirmed"))
    store_debate(database, "d", [("HOST", "Welcome.", 0.0), *SAID])
    assert states(database) == {2: "confirmed", 4: "open"}
    store_debate(database, "d", [SAID[0], ("ROE", "You are no fool.", 0.01), *SAID[2:]])
    assert feed(database) == []
    assert "changed" in states(database).values()
    store_debate(database, "d", [SAID[0], ("DOE", *SAID[1][1:]), *SAID[2:]])
    assert feed(database) == []
    assert states(database) == {1: "changed", 3: "open"}
    decide(database, flags(database, "d")[0], verdict("confirmed"))
    assert feed(database) == [(1, "DOE")]
    assert len(history(database, "d", 1)) == 2


def test_a_repeat_that_slides_into_a_reviewed_place_is_not_taken_for_it(database):
    decide(database, flags(database, "d")[0], verdict("confirmed"))
    store_debate(database, "d", SAID[2:])
    assert feed(database) == []


def test_words_said_after_a_decision_are_a_new_flag(database):
    decide(database, flags(database, "d")[1], verdict("confirmed"))
    store_debate(database, "d", [*SAID, ("ROE", "And a crook.", 0.9)])
    assert states(database) == {4: "open", 1: "open", 3: "confirmed"}
    assert published(database, "d")["flags"][0]["quote"] == "You are a fool."


def test_missed_sentences_and_corrected_speakers_reach_the_feed_and_the_csv(database):
    missed = Flag(tuple(lines_between(database, "d", 2, 2)))
    decide(database, missed, verdict("confirmed", type="slogan", speaker="=POE"))
    rename_speaker(database, "d", "ROE", "Moe", "")
    assert feed(database) == [(2, "=POE")]
    export(database, "d", "csv", output := io.BytesIO())
    rows = list(csv.DictReader(io.StringIO(output.getvalue().decode("utf-8-sig"))))
    assert [row["reviewed_speaker"] for row in rows] == ["Moe", "Moe", "'=POE", "Moe"]
    assert (rows[2]["review"], rows[2]["reviewed_type"]) == ("confirmed", "slogan")


def test_search_takes_wildcards_as_text(database):
    assert [line.seq for line in search_lines(database, "A FOOL", 9)] == [1, 3]
    assert search_lines(database, "%", 9) == search_lines(database, "' OR 1 --", 9) == []


def test_rates_keep_the_model_apart_from_the_editors(database):
    store_debate(database, "d", SAID * 10)
    decide(database, flags(database, "d")[0], verdict("confirmed", type="slogan"))
    (roe,) = speaker_rates(lines_between(database, "d"), flags(database, "d"))
    assert (roe.sentences, roe.flagged[None], roe.flagged["slogan"]) == (30, 20, 0)
    assert roe.confirmed == {None: 1, "slogan": 1}


@given(st.integers(0, 500), st.integers(1, 500))
def test_the_interval_is_wilsons(count, more):
    expected = binomtest(count, count + more).proportion_ci(method="wilson")
    assert Rate(count, count + more).interval == pytest.approx(
        [100 * x for x in expected], abs=0.01
    )
