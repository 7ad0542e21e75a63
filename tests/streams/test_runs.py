"""A run's identity and life cycle, and who owns each failure."""

import dataclasses
import sqlite3
import stat

import pytest

from debatewatch.core.analysis import Analysis
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment
from debatewatch.streams import outbox, supervision
from debatewatch.streams.events import EVENT, Job, Status, unreadable
from debatewatch.streams.sources.replay import Replay
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.inputs import Entry
from debatewatch.streams.store.results import dead_letters, read_results, save
from debatewatch.streams.transcript import RunningTranscript
from tests.support import store_debate, wait_until

ONE, TWO = "The ferry lost nine million dollars last year.", "Crime has doubled here since 2015."


def speech(*texts):
    return Replay([Fragment(text=text, speaker="Roe") for text in texts], None)


def sent(*texts):
    """As a pipe does, and unlike a replay, it writes what is already stored too."""
    replay = speech(*texts)
    return lambda feed: feed.write(list(zip(replay.keys, replay._pieces, strict=True)))


def test_a_finished_debate_takes_only_a_resend_unless_told(night):
    night.take(sent(ONE))
    night.take(sent(ONE, TWO))
    first = debates.get_debate(night.database, "night")
    for another in (sent("Hello."), sent(ONE, "Hello.")):
        with pytest.raises(DebatewatchError, match="--replace"):
            night.take(another)
        assert (night.texts(), night.health().state) == ([ONE, TWO], "finished")
    night.take(sent("Hello."), "append")
    assert night.texts() == [ONE, TWO, "Hello."]
    assert debates.get_debate(night.database, "night") == first
    night.take(sent("Hello."), "replace")
    assert night.texts() == ["Hello."]
    assert debates.get_debate(night.database, "night").run > first.run


def test_a_stopped_feed_takes_new_speech_but_not_the_next_day(night):
    with night.taking(lambda feed: (sent(ONE)(feed), feed.stopping.wait())):
        night.await_texts(ONE)
    assert night.health().state == "stopped"
    with night.taking(lambda feed: (sent(TWO)(feed), feed.stopping.wait())):
        night.await_texts(ONE, TWO)
    night.database.query("UPDATE debates SET last_input_at = last_input_at - 86400")
    with pytest.raises(DebatewatchError, match="--append"):
        night.take(sent("Hello."))


@pytest.mark.parametrize("column", ["model", "threshold", "kb"])
def test_a_resume_with_another_analysis_is_refused_and_can_be_done_again(night, analysis, column):
    night.analysis = analysis
    night.take(sent(ONE))
    night.database.query(f"UPDATE debates SET {column} = 0.987")
    with pytest.raises(DebatewatchError, match=r"0\.987.*--reanalyse"):
        night.take(sent(ONE, TWO))
    night.take(lambda feed: None, "reanalyse")
    assert (night.texts(), night.health().state) == ([ONE], "finished")
    assert debates.get_debate(night.database, "night").kb == analysis.evidence.version


def test_a_failing_sentence_fails_the_run_and_gets_another_try(night):
    class Faulty(Analysis):
        def detect(self, window):
            if window.sentence.seq == self.explainer:
                raise RuntimeError("boom")
            return super_detect(window).model_copy(update={"flagged": True})

    super_detect = night.analysis.detect
    night.analysis = Faulty(night.analysis.detector, None, 1)
    with pytest.raises(DebatewatchError, match=r"1 of the 3 sentences.*boom"):
        night.take(speech(ONE, ONE, ONE))
    assert ([each.flag_start for each in night.results()], night.health().state) == (
        [0, 2],
        "failed",
    )
    night.analysis = Faulty(night.analysis.detector, None, None)
    night.take(speech(ONE, ONE, ONE))
    assert [each.flag_start for each in night.results()] == [0, 0, 0]
    assert (night.health().errors, night.health().state) == (0, "finished")


def test_a_full_disk_is_waited_out_with_a_warning_or_ends_the_run(night, monkeypatch, caplog):
    texts = [f"{ONE[:-1]} and {'more ' * 40}{number}." for number in range(30)]

    def filling(feed):
        night.database.query("PRAGMA max_page_count = 1")
        speech(*texts)(feed)

    with monkeypatch.context() as patch, pytest.raises(DebatewatchError, match="disk is full"):
        patch.setattr(supervision, "STORE_PATIENCE_SECONDS", 0)
        night.take(filling)
    assert night.health().state in ("failed", "lost")
    with night.taking(speech(*texts)) as outcome:
        wait_until(lambda: "Trying again" in caplog.text)
        night.database.query("PRAGMA max_page_count = 1000000")
        outcome.result(60)
    assert night.texts() == texts


def test_evidence_that_was_unavailable_is_filled_in(night, analysis, monkeypatch):
    down = [True]

    class Flaky(Analysis):
        def retrieve(self, window, result):
            if down:
                raise TimeoutError("the server is slow")
            return analysis.retrieve(window, result)

    monkeypatch.setattr("debatewatch.streams.agents.needs_search", lambda result: True)
    night.analysis = Flaky(analysis.detector, analysis.evidence)
    night.take(sent(*[ONE] * 12))
    assert (night.health().state, night.health().lacking_evidence) == ("finished", 12)
    monkeypatch.setattr(outbox, "REFILL_SECONDS", 0.1)
    with night.taking(lambda feed: feed.stopping.wait()):
        down.clear()
        wait_until(lambda: night.health().lacking_evidence == 0)
    assert "unavailable" not in {each.evidence_status for each in night.results()}
    assert night.health().state == "finished"


def test_another_hosts_events_in_any_order_give_the_last_run_and_words(night, monkeypatch):
    def job(run, revision, *texts):
        debate = dataclasses.replace(night.debate, run=run)
        windows = RunningTranscript(debate).add([Entry(1, 0, Fragment(text=" ".join(texts)))])
        result = night.analysis.detect(windows[-1])
        return Job(debate=debate, revision=revision, window=windows[-1], heard_at=0, result=result)

    def status(revision, sentences):
        fields = {"store": "theirs", "state": "running", "last_input_at": None}
        return Status(debate=new.debate, revision=revision, sentences=sentences, **fields)

    old, new = job(1, 9, "Old.", "Older."), job(2, 2, "Right.")
    for event in [old, job(2, 1, "A.", "Cut."), new, job(2, 1, "Wrong."), status(2, 1)] * 2:
        save(night.database, EVENT.validate_json(event.model_dump_json()))
    assert night.texts() == ["Right."]
    save(night.database, status(3, 4))
    assert (night.health().state, night.health().lag) == ("running", 3)
    monkeypatch.setattr(debates, "REPORT_SECONDS", 0)
    assert night.health().state == "lost"
    with pytest.raises(DebatewatchError, match="Another host"):
        night.take(sent(ONE))
    debates.delete_debate(night.database, "night")
    save(night.database, new)
    assert debates.debate_ids(night.database) == []


def test_an_event_of_the_first_release_is_still_stored(night):
    night.take(sent(ONE))
    window = {"debate": "old", "date": "2020-01-01", "earlier": []}
    window["sentence"] = {"seq": 0, "speaker": "ROE", "start": None, "text": ONE}
    result = night.results()[0].model_dump() | {"debate": "old"}
    event = {"version": 1, "window": window, "heard_at": 0, "result": result}
    save(night.database, EVENT.validate_python(event))
    assert [each.text for each in read_results(night.database, "old")] == [ONE]


def test_deleting_leaves_nothing_of_a_debate_and_all_of_the_others(night):
    database = night.database
    night.take(lambda feed: (sent(ONE)(feed), feed.reject("line 2", "bad", b"{")))
    database.query("INSERT INTO labels VALUES ('night', 0, ?, NULL)", ONE)
    store_debate(database, "other", [("DOE", TWO, 0.1)])
    save(database, unreadable("somewhere", "bad", b"?"))
    assert (night.health().errors, debates.health(database, "other").errors) == (1, 0)
    with debates.ingest_lock(database, "night"), pytest.raises(DebatewatchError, match="Stop it"):
        debates.delete_debate(database, "night")
    debates.delete_debate(database, "night")
    dump = "".join(sqlite3.connect(database.home / "results.sqlite").iterdump())
    assert ONE not in dump and TWO in dump
    assert [each.place for each in dead_letters(database, None)] == ["somewhere"]


def test_the_store_is_private_and_its_damage_is_named(tmp_path):
    store_debate(database := Database(tmp_path), "a", [("ROE", ONE, 0.1)])
    files = list(tmp_path.glob("results.sqlite*"))
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    database.close()
    (path := tmp_path / "results.sqlite").chmod(0o644)
    Database(tmp_path).close()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    whole = path.read_bytes()
    for damaged in (b"x" * 5000, whole[:8192] + b"\xff" * (len(whole) - 8192)):
        path.write_bytes(damaged)
        with pytest.raises(DebatewatchError, match="is damaged"):
            debates.health(Database(tmp_path), "a")
