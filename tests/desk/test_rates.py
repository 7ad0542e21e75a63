import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from debatewatch import DebatewatchError
from debatewatch.desk import people, sample
from debatewatch.desk.study.intervals import estimate
from debatewatch.desk.study.rates import rates
from debatewatch.desk.study.sentence_table import desk_rows
from debatewatch.streams.store.debates import set_state
from tests.desk.support import review
from tests.support import store_debate

TURNS = [
    ("HOST", "Why is that so?", 0.1, {"role": "moderator"}),
    ("ROE", "He is a fool.", 0.5),
    ("ROE", "I have -- a long, careful plan.", 0.1),
    ("DOE", "She lies.", 0.9),
    ("VOTER", "What about us?", 0.1, {"role": "audience"}),
    ("ROE", "He is a coward, and everybody in this hall knows.", 0.4),
    ("DOE", "No, no.", 0.1),
]


def stored_rates(database, *debates, by=("speaker",), **options):
    table = pd.DataFrame([row for each in debates or "d" for row in desk_rows(database, each)])
    found = rates(table, by, **options)
    return found if options else found.set_index([*by, "measure"])["rate"].to_dict()


def test_rates_are_for_each_1000_words_of_the_candidates(database):
    store_debate(database, "d", TURNS)
    assert stored_rates(database) == {
        ("ROE", "expected"): 50,
        ("ROE", "flagged"): 100,
        ("DOE", "expected"): 250,
        ("DOE", "flagged"): 250,
    }


def test_reviews_change_what_is_flagged_and_confirmed_but_not_what_is_expected(database):
    store_debate(database, "d", TURNS)
    store_debate(database, "unreviewed", TURNS, "2021-01-01")
    review(database, 1, "confirm", type="name_calling")
    assert ("DOE", "confirmed") not in stored_rates(database)
    review(database, 3, "dismiss")
    assert stored_rates(database, "d", "unreviewed") == {
        ("ROE", "expected"): 50,
        ("ROE", "flagged"): 100,
        ("ROE", "confirmed"): 50,
        ("DOE", "expected"): 250,
        ("DOE", "flagged"): 125,
        ("DOE", "confirmed"): 0,
    }
    by_type = stored_rates(database, types=True).query("measure == 'confirmed' and rate > 0")
    assert by_type["type"].tolist() == ["any", "name_calling"]


def test_a_corrected_speaker_or_role_moves_the_words_too(database):
    store_debate(database, "d", TURNS)
    review(database, 1, "save", said_by="DOE")
    assert stored_rates(database)["DOE", "flagged"] == 250
    assert stored_rates(database)["ROE", "flagged"] == 62.5
    people.correct(database, "d", "DOE", role="moderator")
    assert {speaker for speaker, _ in stored_rates(database)} == {"ROE"}


def test_a_debate_that_is_there_twice_counts_once(database):
    store_debate(database, "d", TURNS)
    store_debate(database, "again", TURNS[:-1])
    assert stored_rates(database, "again", "d") == stored_rates(database, "d")
    assert len(stored_rates(database, "again", "d", by=("debate",))) == 4
    with pytest.raises(DebatewatchError, match="sentence 0 of d twice"):
        stored_rates(database, "d", "d")


def test_a_year_is_read_from_a_date_as_spreadsheets_write_it(database):
    store_debate(database, "d", TURNS)
    table = pd.DataFrame(desk_rows(database, "d"))
    for written in ("9/26/2016", "2016-09-26 00:00:00", "20160926"):
        assert set(rates(table.assign(date=written), ["decade"])["decade"]) == {"2010s"}
    with pytest.raises(DebatewatchError, match="has no year"):
        rates(table.assign(date="42639"), ["year"])


def test_flags_that_come_in_runs_widen_the_interval():
    words = np.full(40, 100.0)
    spread = estimate(np.tile([1.0, 0], 20), words, 1)
    bunched = estimate(np.repeat([5.0, 0], [4, 36]), words, 1)
    assert spread.rate == bunched.rate == 5
    assert bunched.high - bunched.low > 2 * (spread.high - spread.low)
    assert estimate(np.zeros(40), words, 1).high > 0.5
    assert estimate(np.ones(1), words[:1], 1) == (10, None, None)


@given(
    st.lists(st.tuples(st.integers(-30, 30), st.integers(1, 500)), min_size=2), st.integers(0, 9)
)
def test_an_interval_holds_its_rate(turns, one_case):
    rate, low, high = estimate(*np.array(turns, float).T, one_case)
    assert 0 <= low <= rate <= high < np.inf


def answer_in_order(database, fallacious):
    for each in sample.sample(database, "d"):
        kind = "slogan" if fallacious(each.seq) else None
        sample.answer(database, "d", each.seq, LONG[each.seq][1], kind, "Ann")


LONG = [
    ("HOST", "Next.", 0.0, {"role": "moderator"}) if n % 3 == 0 else ("ROE", f"Point {n % 9}.", 0.1)
    for n in range(60)
]


def test_a_sample_of_everything_gives_the_true_rate_whatever_the_model_says(database):
    store_debate(database, "d", LONG)
    sample.draw(database, "d", 20)
    first = sample.sample(database, "d")
    sample.draw(database, "d", 1000)
    assert sample.sample(database, "d")[:20] == first != sorted(first)
    assert {each.seq for each in sample.sample(database, "d")} == {n for n in range(60) if n % 3}
    answer_in_order(database, lambda seq: seq % 3 == 1)
    found = stored_rates(database)
    assert (found["ROE", "expected"], found["ROE", "corrected"]) == (50, 250)
    assert ("ROE", "confirmed") not in found

    store_debate(database, "d", [("HOST", "Welcome.", 0, {"role": "moderator"}), *LONG])
    assert stored_rates(database) == found


def test_answers_count_only_up_to_one_that_was_passed_over(database):
    store_debate(database, "d", LONG)
    sample.draw(database, "d", 30)
    skipped, *rest = sample.sample(database, "d")
    for each in rest:
        sample.answer(database, "d", each.seq, LONG[each.seq][1], None)
    assert ("ROE", "corrected") not in stored_rates(database)
    with pytest.raises(DebatewatchError, match="has changed"):
        sample.answer(database, "d", skipped.seq, "Other words.", None)
    sample.answer(database, "d", skipped.seq, LONG[skipped.seq][1], None)
    assert ("ROE", "corrected") in stored_rates(database)
    set_state(database, "d", "stopped")
    with pytest.raises(DebatewatchError, match="whole debate"):
        sample.draw(database, "d", 40)


def simulated_speakers(speakers, turns, answers, base):
    """Fallacies come in heated turns, and the model is noisy and says about twice too many."""
    random = np.random.default_rng(0)
    turn = np.repeat(np.arange(speakers * turns), random.geometric(1 / 8, speakers * turns))
    size, speaker = len(turn), turn // turns
    risk = base + random.normal(0, 0.8, turn[-1] + 1)[turn] + random.normal(0, 1, size)
    truth, words = random.random(size) < expit(risk), 1 + random.poisson(13, size)
    spoken = np.bincount(speaker)[speaker]
    drawn = pd.Series(random.random(size)).groupby(speaker).rank() <= answers
    table = pd.DataFrame(
        {"debate": "d", "seq": range(size), "turn": turn, "speaker": speaker, "words": words}
    ).assign(
        role="candidate",
        text="",
        finding="none",
        probability=expit(risk + 0.7 + random.normal(0, 0.7, size)),
        answer=pd.Series(truth).map({True: "slogan", False: "none"}).where(drawn),
        sample_weight=np.maximum(spoken / answers, 1),
    )
    return table, 1000 * expit(risk).sum() / words.sum()


@pytest.mark.parametrize(
    ("turns", "answers", "base"), [(40, 50, -2.5), (60, 100, -3.2), (60, 200, -3.2)]
)
def test_corrected_intervals_cover_the_true_rate(turns, answers, base):
    table, true_rate = simulated_speakers(2000, turns, answers, base)
    found = rates(table, ["speaker"])
    covers = (found["low"] <= true_rate) & (true_rate <= found["high"])
    coverage = covers.groupby(found["measure"]).mean()
    print(f"{true_rate=:.1f} {coverage.to_dict()}")
    assert 0.93 <= coverage["corrected"] <= 0.97
    assert coverage["expected"] < 0.1
