"""The parts of a page that keep themselves up to date. Each is a list of rows of HTML.

A row keeps its id for as long as it stands for the same thing. The browser redraws only those rows
whose HTML has changed, which leaves its scrolling, its focus and its pointer alone.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import get_args

from debatewatch.core.records import ASKING_ROLES, CONTEXT_SENTENCES, Role
from debatewatch.core.transcripts.people import look_alike
from debatewatch.dashboard.screen import Screen
from debatewatch.dashboard.services import knowledge_advice, store
from debatewatch.desk import people, sample
from debatewatch.desk.archive import stored_debates
from debatewatch.desk.decisions import OvertakenError, Seen, as_seen
from debatewatch.desk.flags import flag_at, flags_by_line
from debatewatch.desk.presence import editors_at
from debatewatch.desk.publication import aired_thread, confirmed_flags
from debatewatch.desk.views import flag_details, macro, render
from debatewatch.streams.store import debates
from debatewatch.streams.store.results import dead_letters

Rows = Iterator[tuple[object, str]]
_LONGEST_ROW_SENTENCES = 50
_MOST_ERRORS = 20
_CHANGEABLE_ANSWERS = 10


def _picker(screen: Screen) -> Rows:
    stored = debates.debate_ids(store())
    listed = stored if screen.debate in stored else [screen.debate, *stored]
    yield "picker", macro("header.html", "picker")(screen.page, screen.debate, listed)


def _health(screen: Screen) -> Rows:
    if stored := debates.find_debate(store(), screen.debate):
        health = debates.health(store(), screen.debate)
        yield "health", macro("header.html", "health")(stored, health)
        if health.errors:
            letters = dead_letters(store(), screen.debate, _MOST_ERRORS)
            yield "errors", macro("header.html", "errors")(health.errors, letters)


def _awaited(screen: Screen) -> Rows:
    for debate in [x for x in debates.debate_ids(store()) if screen.debate in ("", x)][:1]:
        yield "arrived", macro("header.html", "arrived")(screen.page, debate)


def _transcript(screen: Screen) -> Rows:
    flagged = flags_by_line(screen.flags)
    for _, turn in itertools.groupby(screen.lines, lambda line: line.speaker):
        parts = itertools.groupby(turn, lambda line: line.seq // _LONGEST_ROW_SENTENCES)
        for number, (_, part) in enumerate(parts):
            said = list(part)
            yield said[0].seq, macro("parts.html", "turn")(said, flagged, headed=not number)


def _views(screen: Screen) -> Rows:
    for view, listed in screen.queues.items():
        yield view, macro("workspace.html", "view")(view, len(listed), view == screen.view)


def _queue(screen: Screen) -> Rows:
    for flag in screen.queues[screen.view]:
        others, check = editors_at(flag, screen.others), screen.checks.get(flag.seq)
        yield flag.seq, macro("workspace.html", "queued")(flag, others, screen.view, check)
    if not screen.queues[screen.view]:
        yield "empty", macro("workspace.html", "empty")(screen.view)


def _notices(screen: Screen) -> Rows:
    """The open flag is never redrawn under its editor. They are told what has become of it."""
    if screen.seen is None:
        return
    notice = macro("workspace.html", "notice")
    try:
        flag = as_seen(store(), screen.seen)
    except OvertakenError as error:
        yield "news", notice(str(error), screen.seen.first)
        return
    latest = flags_by_line(screen.flags).get(flag.seq)
    if latest and Seen.of(latest) != screen.seen:
        yield "news", notice("This flag has grown. A decision covers only what is shown.", flag.seq)
    if others := editors_at(flag, screen.others):
        yield "others", notice(f"Also open for {', '.join(others)}.")


def _grounds(screen: Screen) -> Rows:
    """Evidence and a second reading may come after the flag has been opened."""
    if screen.seen and (flag := flag_at(store(), screen.debate, screen.seen.first)):
        details = flag_details(store(), screen.debate, flag)
        yield "grounds", render("grounds.html", **details, advice=knowledge_advice(screen.debate))
        renames = people.corrections_of(store(), screen.debate, flag.speaker)
        yield "history", macro("workspace.html", "history")(details["history"], renames)


def _published(screen: Screen) -> Rows:
    confirmed = confirmed_flags(store(), screen.debate)
    thread = aired_thread(store(), screen.debate)
    aired = next((x for x in confirmed if x.review and x.review.thread == thread), None)
    yield "air", macro("publish.html", "on_air")(aired, len(confirmed))
    for flag in confirmed:
        yield flag.seq, macro("publish.html", "confirmed")(flag, Seen.of(flag), flag == aired)


def _names(screen: Screen) -> Rows:
    present = people.company(store(), screen.debate).people
    for person in present:
        alike = [each for each in present if look_alike(person.speaker, each.speaker)]
        # The count changes with each sentence, and must not redraw the boxes.
        yield f"count {person.labels[0]}", macro("names.html", "count")(person, alike)
        yield person.labels[0], macro("names.html", "form")(person, get_args(Role))
    yield "history", macro("names.html", "history")(people.corrections(store(), screen.debate))


def _stored(_: Screen) -> Rows:
    listed = stored_debates(store())
    yield "summary", macro("stored.html", "summary")(listed)
    for each in listed:
        present = people.company(store(), each.id).people
        yield f"debate {each.id}", macro("stored.html", "row")(each, present)


def _sample(screen: Screen) -> Rows:
    drawn, lines = sample.sample(store(), screen.debate), {x.seq: x for x in screen.lines}
    sizes = sample.FEWEST_ANSWERS, sample.USUAL_SIZE
    yield "progress", macro("sample.html", "progress")(drawn, *sizes)
    for seq in [each.seq for each in drawn if not each.answered and each.seq in lines][:1]:
        before = [x for x in screen.lines if seq - CONTEXT_SENTENCES <= x.seq < seq]
        # An evasion cannot be judged without the question, however long ago it was put.
        asked = [
            x for x in screen.lines if x.seq < seq and x.role in ASKING_ROLES and "?" in x.text
        ]
        before = [x for x in asked[-1:] if x not in before] + before
        after = [lines[seq + 1]] if seq + 1 in lines else []
        yield "asked", macro("sample.html", "question")(lines[seq], before, after, screen.types)
    answered = [each for each in drawn if each.answered and each.seq in lines]
    for each in reversed(answered[-_CHANGEABLE_ANSWERS:]):
        yield each.seq, macro("sample.html", "answered")(lines[each.seq], each, screen.types)


# By the name that a template gives in `data-region`.
REGIONS: dict[str, Callable[[Screen], Rows]] = {
    "picker": _picker,
    "health": _health,
    "awaited": _awaited,
    "transcript": _transcript,
    "views": _views,
    "queue": _queue,
    "notices": _notices,
    "grounds": _grounds,
    "published": _published,
    "names": _names,
    "stored": _stored,
    "sample": _sample,
}
# The others change only with the store, or with what is open.
TIMED = {"health"}
