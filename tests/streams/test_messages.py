"""Feeds as they really behave: corrections, late messages, reconnects and floods."""

import contextlib
import functools
import gzip
import json
import os
import random
import socket
import sqlite3
import threading

import pytest
import requests

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.ports import free_port
from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.segmenter import segment
from debatewatch.core.windows import Windower
from debatewatch.desk import decisions, flags
from debatewatch.streams import supervision
from debatewatch.streams.listener import Listener
from debatewatch.streams.sources.http import http_endpoint
from debatewatch.streams.sources.lines import piped
from debatewatch.streams.sources.message import FeedMessage
from debatewatch.streams.store.inputs import Entry
from debatewatch.streams.transcript import RunningTranscript
from tests.support import accepts_connections, wait_until

JOBS, TAXES, PENSION = "We lost fifteen thousand jobs.", "raise your taxes.", "Cut it, he says."


def said(id, text, start=None, **more):
    return {"id": id, "text": text, "start": start, "speaker": "Roe"} | more


CASES = {
    "new words under a recent id": (
        [
            said(1, "Hello."),
            said(2, JOBS),
            said(3, "Why?"),
            said(2, "We lost fifty thousand jobs."),
        ],
        ["Hello.", "We lost fifty thousand jobs.", "Why?"],
    ),
    "quite other words under the last id": (
        [said(1, JOBS), said(1, "Nobody knows.")],
        ["Nobody knows."],
    ),
    "a correction that joins two sentences": (
        [said(1, "I will never."), said(2, "Raise it."), said(1, "I will never")],
        ["I will never Raise it."],
    ),
    "ids that start again": (
        [said(1, JOBS), said(2, "And then"), said(1, "Good evening, Ohio."), said(2, "Why?")],
        [JOBS, "And then", "Good evening, Ohio.", "Why?"],
    ),
    "one id for everything": ([said(1, JOBS, 0), said(1, "Why?", 2)], [JOBS, "Why?"]),
    "a session leaves nothing to infer": (
        [said(1, JOBS, session="a"), said(1, JOBS, session="b"), said(1, "Why?", session="a")],
        ["Why?", JOBS],
    ),
    "a bare new turn under a used id": (
        [said(1, "And then"), said(1, "", new_turn=True), said(2, "Why?")],
        ["And then", "Why?"],
    ),
    "a late start": (
        [said(None, TAXES, 12), said(None, "I will never", 10), said(None, PENSION, 14)],
        ["I will never raise your taxes.", PENSION],
    ),
    "a late id": (
        [said(1, "Hello."), said(3, TAXES), said(2, "I will never"), said(4, PENSION)],
        ["Hello.", "I will never raise your taxes.", PENSION],
    ),
    "too late to place": (
        [said(None, TAXES, 112), said(None, "I will never", 10), said(None, PENSION, 114)],
        [TAXES, "I will never", PENSION],
    ),
    "a clock that starts again": (
        [said("a", JOBS, 0.1), said("b", "And then", 9), said("c", "Why?", 0.4)],
        [JOBS, "And then", "Why?"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_messages_are_put_as_they_were_spoken(case, night):
    messages, expected = CASES[case]
    inputs = [each for message in messages for each in FeedMessage(**message).inputs()]
    entries = [Entry(n, 0, each.fragment, each.sent) for n, each in enumerate(inputs, start=1)]
    singly, together = RunningTranscript(night.debate), RunningTranscript(night.debate)
    for entry in entries:
        singly.add([entry])
    together.add(entries)
    assert [window.sentence.text for window in singly.windows] == expected
    assert together.windows == singly.windows


SENTENCES = [
    JOBS,
    "My opponent is a liar and a disgrace.",
    "It is a total disaster.",
    "Mr. Roe [crosstalk and applause] voted for it twice.",
    "What would you do about the price of bread in this county?",
    "Four more years!",
]


def unruly_feed(rng):
    """Messages in the order sent, and the fragments that they finally stand for."""
    final, sent = [], []
    for greeting in ["Good evening.", "We are back on air!", "Is this thing working?"]:
        connection, clock = [], 0.0
        for _ in range(rng.randint(3, 14)):
            speaker = rng.choice(["Roe", "Doe"])
            words = " ".join(rng.choices(SENTENCES, k=rng.randint(1, 2))).split()
            while words:
                count = rng.randint(2, 9)
                text, words = " ".join(words[:count]), words[count:]
                connection.append(said(len(connection), text, clock, speaker=speaker))
                clock += 1 + len(final) / 1000
        connection[0]["text"] = greeting
        # Each is due at its place in the order, and a correction or a late one somewhat after.
        due = []
        for number, message in enumerate(connection):
            fault = rng.random() if number > 1 else 1
            if fault < 0.1:
                due.append((number, message | {"text": message["text"] + " Indeed. No"}))
            elif fault < 0.2:
                due.append((number, message | {"speaker": "Poe"}))
            due.append((number + (rng.uniform(0.1, 9) if fault < 0.3 else 0), message))
        sent += [message for _, message in sorted(due, key=lambda each: each[0])]
        final += [connection[0] | {"new_turn": True}, *connection[1:]]
    for _ in range(len(sent) // 10):
        again = rng.randrange(len(sent))
        sent.insert(rng.randint(again + 1, len(sent)), sent[again])
    return sent, final


@pytest.mark.parametrize("seed", range(6))
def test_the_stored_words_are_the_final_ones_or_the_run_fails(seed, night, monkeypatch):
    rng, faults = random.Random(seed), random.Random(seed)
    sent, final = unruly_feed(rng)
    monkeypatch.setattr(supervision, "RETRY_SECONDS", 0.001)
    reliable, failing = night.database.query, threading.Event()

    def query(sql, *values):
        if failing.is_set() and sql.startswith("INSERT") and faults.random() < 0.05:
            with night.database._explaining():
                raise sqlite3.OperationalError("disk I/O error")
        return reliable(sql, *values)

    def source(feed):
        failing.set()
        for message in sent:
            feed.write_when_ready(FeedMessage(**message).inputs())
            feed.stopping.wait(faults.choice([0, 0, 0.01]))

    monkeypatch.setattr(night.database, "query", query)
    # Without patience, the first error ends the run, and the producer sends everything again.
    with monkeypatch.context() as patch, pytest.raises(DebatewatchError, match="disk I/O"):
        patch.setattr(supervision, "STORE_PATIENCE_SECONDS", 0)
        night.take(source)
    assert night.health().state in ("failed", "lost")
    night.take(source)

    fragments = [Fragment(**{k: v for k, v in each.items() if k != "id"}) for each in final]
    windows = Windower("night", night.debate.date).windows(segment(fragments))
    assert night.results() == list(night.analysis.run(windows))
    assert (night.health().state, night.health().lag) == ("finished", 0)


@contextlib.contextmanager
def posting(night, intent="resume"):
    port = free_port()

    def post(body, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body)
        url = f"http://127.0.0.1:{port}/fragments"
        return requests.post(url, data=body, headers=headers, timeout=30)

    with night.taking(
        functools.partial(http_endpoint, listener=Listener(port)), intent
    ) as post.outcome:
        wait_until(lambda: accepts_connections(port))
        post.port = port
        yield post


def test_a_review_of_corrected_words_goes_back_to_the_desk(night):
    with posting(night) as post:
        post([said(1, "Hello."), said(2, JOBS), said(3, "Why?")])
        night.await_texts("Hello.", JOBS, "Why?")
        seen = decisions.Seen.of(flags.flag_at(night.database, "night", 1))
        decisions.act(night.database, seen, "confirm")
        post(said(2, "We lost fifty thousand jobs."))
        night.await_texts("Hello.", "We lost fifty thousand jobs.", "Why?")
        assert [each.state for each in flags.reviewed_flags(night.database, "night")] == ["changed"]


def test_bad_requests_get_messages(night, caplog):
    with posting(night) as post:
        assert "id or a start" in post({"text": "No id."}).json()["error"]
        assert "in seconds" in post(said(1, "Hello.", 1.7e15)).json()["error"]
        assert post(b"[" * 100_000).status_code == 400
        assert post(b" " * 1_100_000).status_code == 413
        assert post(said(1, "Hi."), Origin="http://127.0.0.1:1").status_code == 403
        assert post(said(1, "Hi."), Host="127.0.0.1:port").status_code == 400
        zipped = {"Content-Encoding": "gzip"}
        assert post(b"not gzip at all", **zipped).status_code == 400
        with socket.create_connection(("127.0.0.1", post.port)) as raw:
            raw.sendall(b"no request\r\n\r\n")
            assert b"400" in raw.recv(100)
        assert post(gzip.compress(json.dumps(said(1, "Hi.")).encode()), **zipped).ok
        post({"end": True})
        post.outcome.result(30)
    assert night.texts() == ["Hi."]
    assert not any(record.exc_info for record in caplog.records)


def test_a_flood_is_held_back_by_its_sentences_and_can_still_end(night, monkeypatch):
    released, detect = threading.Event(), night.analysis.detector.detect
    monkeypatch.setattr(night.analysis.detector, "detect", lambda w: released.wait() and detect(w))
    monkeypatch.setattr("debatewatch.streams.feed.MAX_BACKLOG", 50)
    with posting(night) as post:
        try:
            assert post(said(0, "Yes. " * 2001)).status_code == 413
            answers = [post(said(number, "Yes. " * 20)) for number in range(4)]
            assert [each.status_code for each in answers] == [200, 200, 429, 429]
            assert answers[-1].headers["Retry-After"] == "1"
            wait_until(lambda: night.health().lag == 40)
            assert post({"end": True}).ok
        finally:
            released.set()
        post.outcome.result(60)
    assert night.texts() == ["Yes."] * 40


def test_a_services_stream_can_be_posted_or_piped_as_it_comes(night):
    def words(text, start, unit, **more):
        times = ({"start": (start + n) * unit, "end": (start + n + 1) * unit} for n in range(9))
        return [
            {"word": w, "text": w} | t | more for w, t in zip(text.split(), times, strict=False)
        ]

    def deepgram(text, start, final):
        best = {"transcript": text, "words": words(text, start, 1, speaker=0)}
        return {"type": "Results", "is_final": final, "channel": {"alternatives": [best]}}

    def assembly(text, order, formatted):
        turn = {"type": "Turn", "turn_order": order, "end_of_turn": True, "transcript": text}
        return turn | {"turn_is_formatted": formatted, "words": words(text, 9 * order, 1000)}

    streams = [
        [{"type": "Metadata"}, deepgram("We lust", 0, False), deepgram("We lost jobs.", 0, True)],
        [{"type": "Begin"}, assembly("we lost jobs", 0, False), assembly("We lost jobs.", 0, True)],
    ]
    streams[0] += [deepgram("Many. Sad.", 9, True)]
    streams[1] += [assembly("many sad", 1, False), assembly("Many. Sad.", 1, True)]
    for stream in streams:
        with posting(night, "replace") as post:
            assert all(post(each).ok for each in [*stream, stream[1], {"end": True}])
            post.outcome.result(30)
        assert night.texts() == ["We lost jobs.", "Many.", "Sad."]
        reading, writing = os.pipe()
        with os.fdopen(writing, "w") as pipe:
            pipe.write("\n".join(map(json.dumps, stream)))
        night.take(functools.partial(piped, columns={}, descriptor=reading), "replace")
        os.close(reading)
        assert night.texts() == ["We lost jobs.", "Many.", "Sad."]
