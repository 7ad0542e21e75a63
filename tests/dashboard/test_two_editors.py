"""Two editors work a whole live debate, by a seeded script of clashing clicks, notes and renames.

DEBATEWATCH_TEST_DEBATE names a longer transcript, and DEBATEWATCH_TEST_KAFKA=1 runs it over Kafka.
"""

import collections
import datetime
import os
import random
from pathlib import Path
from typing import NamedTuple

import more_itertools
import pytest
from playwright.sync_api import expect

from debatewatch import api
from debatewatch.core.ports import free_port
from debatewatch.desk.lines import lines_between
from debatewatch.desk.people import corrections_of
from debatewatch.desk.reviews import history
from infra.local_kafka import LocalKafka
from tests.dashboard.support import Dashboard, box, button, go_to, pick, shows
from tests.support import DEMO, DEMO_DATE, wait_until

LONG = os.environ.get("DEBATEWATCH_TEST_DEBATE")
OVER_KAFKA = bool(os.environ.get("DEBATEWATCH_TEST_KAFKA"))
DEBATE, ROUNDS = (Path(LONG).resolve(), 60) if LONG else (DEMO, 8)


@pytest.fixture
def live(cli):
    cli.env["DEBATEWATCH_EVIDENCE"] = "off"
    broker = None
    if OVER_KAFKA:
        kafka = LocalKafka(cli.folder / "kafka", free_port())
        broker, cli.env["DEBATEWATCH_KAFKA"] = kafka.start(), kafka.address
    yield Dashboard(cli, "live", "--id", "d", "--date", DEMO_DATE)
    if broker:
        broker.kill()
        broker.wait()


def rename(page, rng, number):
    go_to(page, "Names")
    forms = page.locator("form[data-call=correct]")
    expect(forms.first).to_be_visible()
    form = forms.nth(rng.randrange(forms.count()))
    box(form, "Name").fill(f"Person {number}")
    form.get_by_role("button").click()
    shows(page, ".toast", f"now by Person {number}")
    page.go_back()


class Reading(NamedTuple):
    """What an editor had read when they aimed a click."""

    quote: str
    state: str
    at: datetime.datetime


def read(page):
    state = "".join(page.locator(".flag .tag").all_inner_texts())[2:] or "to review"
    quote = " ".join(page.locator(".flag blockquote").text_content().split())
    return Reading(quote, state, datetime.datetime.now(datetime.UTC))


def overlap(rng, number, editors, seq, typed, readings):
    """Both open one flag and then click, without looking up. Returns whether one was refused."""
    for name, page in editors:
        pick(page, seq)
        if rng.random() < 0.7:
            box(page, "Note").press("Control+End")
            page.keyboard.insert_text(note := f"<{name} {number}>")
            typed[name].append((int(page.locator(".panel [name=first]").input_value()), note))
        readings[name].append(read(page))
    if number % 4 == 2:
        name, page = editors[1]
        rename(page, rng, number)
        pick(page, seq)
        readings[name].append(read(page))
    aims = []
    for _, page in editors:
        expect(button(page, "Save")).to_be_enabled()
        place = button(page, rng.choice(["Confirm", "Confirm", "Dismiss", "Save"])).bounding_box()
        aims.append((page, place["x"] + 9, place["y"] + 9))
    for page, x, y in aims:
        page.mouse.click(x, y, click_count=rng.choice([1, 2]))
    for _, page in editors:
        expect(page.locator("[aria-busy=true], .panel[inert]")).to_have_count(0)
    return any("Not done" in page.locator(".toast").inner_text() for _, page in editors)


@pytest.mark.timeout(400 + 20 * ROUNDS)
def test_no_decision_lands_on_an_unseen_flag_and_no_draft_is_lost(live, editor):
    rng, said = random.Random(0), api.read_transcript(DEBATE, date=DEMO_DATE)
    pages = {name: editor(live.address("d"), name) for name in ("Ana", "Ben")}
    typed, readings = collections.defaultdict(list), collections.defaultdict(list)
    refused = 0
    for number, part in enumerate(map(list, more_itertools.divide(ROUNDS, said))):
        live.process.stdin.writelines(f"{x.speaker}: {x.text}\n".encode() for x in part)
        live.process.stdin.flush()
        editors = rng.sample(sorted(pages.items()), 2)
        # The top of the queue, or else a sentence whose flag may still be growing.
        page, seq = editors[0][1], part[0].seq
        expect(page.locator(f"#s{seq}")).to_be_attached()
        queued = page.locator(".queued").evaluate_all("rows => rows.map(x => +x.dataset.opens)")
        seq = queued[0] if rng.random() < 0.7 and queued else seq
        refused += overlap(rng, number, editors, seq, typed, readings)
    live.process.stdin.close()
    wait_until(lambda: "Finished" in live.process.log.read_text())

    reviews, states = history(live.database, "d"), {}
    for review in reviews:
        seen = [each for each in readings[review.editor] if each.at < review.at][-1]
        assert seen[:2] == (" ".join(review.quote), states.get(review.thread, "to review"))
        speaker = lines_between(live.database, "d", review.seq, review.seq)[0].speaker
        renames = corrections_of(live.database, "d", speaker)
        assert not any(seen.at < each.at < review.at for each in renames)
        assert review.speaker is None
        states[review.thread] = review.decision.replace("open", "to review")
    for name, page in pages.items():
        for seq, note in typed[name]:
            if not any(note in review.note for review in reviews):
                pick(page, seq)
                assert note in box(page, "Note").input_value()
    print(f"{len(reviews)} decisions, {refused} refused, {sum(map(len, typed.values()))} notes")
    assert reviews
    assert refused
