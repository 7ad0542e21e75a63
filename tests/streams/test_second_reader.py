import asyncio
import json
import threading

import pytest

from debatewatch.core.explanations.endpoint import Endpoint
from debatewatch.core.second_reader.reader import SecondReader
from debatewatch.streams.second_reader import second_reading
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.results import read_results
from tests.chat_stand_in import answer, completion, refusal, standing_in
from tests.support import DEMO, DEMO_DATE, store_debate, wait_until

TURNS = [("HALE", f"Sentence {n}.", chance) for n, chance in enumerate((0.1, 0.3, 0.9, 0.1, 0.6))]


def sentence_of(body):
    return json.loads(body["messages"][1]["content"])["sentence"]


def echo(body):
    return answer(explanation=f"About {sentence_of(body)[:6]}".replace('"', ""))


@pytest.fixture
def server():
    with standing_in() as running:
        yield running


@pytest.fixture
def database(tmp_path):
    store_debate(opened := Database(tmp_path), "d", TURNS)
    return opened


def read(database, server, calls=100):
    async def catch_up():
        async with second_reading(database, "d", SecondReader(Endpoint(server.url, "m"), calls)):
            pass

    asyncio.run(catch_up())
    return {r.seq: r.second_reading.text for r in read_results(database, "d") if r.second_reading}


def test_the_likeliest_are_read_first_and_the_cap_outlasts_a_restart(database, server):
    assert list(read(database, server, calls=2)) == [2, 4]
    assert list(read(database, server, calls=2)) == [2, 4]
    assert list(read(database, server, calls=3)) == [1, 2, 4]
    assert len(server.asked) == 3
    assert server.records[-1]["turn_so_far"] == "Sentence 0."


@pytest.mark.parametrize("reply", [refusal(401, "No."), completion("Nonsense.")])
def test_what_failed_is_read_by_the_next_run(database, server, reply):
    server.reply = lambda _: reply
    assert read(database, server) == {}
    assert len(server.asked) <= 6
    server.reply = lambda _: answer()
    assert list(read(database, server)) == [1, 2, 4]


def test_an_answer_about_words_that_were_since_corrected_is_dropped(database, server):
    corrected = [*TURNS[:4], ("HALE", "Mended.", 0.6)]

    def reply(body):
        if sentence_of(body) == TURNS[4][1]:
            store_debate(database, "d", corrected, afresh=False)
        return echo(body)

    server.reply = reply
    assert read(database, server)[4] == "About Mended"


def test_no_flag_waits_and_a_kill_loses_and_doubles_no_answer(cli, server):
    first = threading.Semaphore()
    server.reply = lambda body: echo(body) if first.acquire(blocking=False) else None
    cli.env |= {
        "DEBATEWATCH_READER": f"m@{server.url}",
        "DEBATEWATCH_READER_SECONDS": "600",
        "DEBATEWATCH_EVIDENCE": "off",
        "DEBATEWATCH_FLAGS_PER_HOUR": "90",
    }
    command = "replay", DEMO, "--date", DEMO_DATE, "--id", "d", "--speed", "max", "--no-dashboard"
    process, database = cli.start(*command), Database(cli.home)
    wait_until(lambda: database.query("SELECT 1 FROM debates WHERE state = 'finished'"))
    wait_until(lambda: database.query("SELECT 1 FROM second_readings"))
    process.kill()
    process.wait()
    flags = [each for each in read_results(database, "d") if each.flagged]
    unread = [each.text for each in flags if not each.second_reading]
    assert len(unread) == len(flags) - 1 > 0

    with standing_in() as second:
        second.reply = echo
        cli.env["DEBATEWATCH_READER"] = f"m@{second.url}"
        cli.run(*command)
    assert sorted(each["sentence"] for each in second.records) == sorted(unread)
    for each in read_results(database, "d"):
        assert bool(each.second_reading) == each.flagged
