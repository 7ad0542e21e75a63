"""The calls that the pages' script makes: to keep up, to open a flag, and to send a form."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Route

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.records import Role
from debatewatch.dashboard.regions import REGIONS, TIMED
from debatewatch.dashboard.screen import PRESENCE, Editor, Screen
from debatewatch.dashboard.services import store
from debatewatch.desk import people, sample
from debatewatch.desk.archive import leave_out
from debatewatch.desk.decisions import Action, Edits, Seen, act
from debatewatch.desk.flags import Flag, flag_at, flags_by_line
from debatewatch.desk.publication import clear_air
from debatewatch.desk.views import fingerprint, flag_details, macro, render
from debatewatch.streams.store.debates import delete_debate
from debatewatch.streams.store.sound import KeptSound

Asked = TypeVar("Asked", bound=BaseModel)
Answer = dict[str, Any]
_MAX_BODY_BYTES = 2_000_000


class _Drawn(BaseModel):
    """A region as the browser has it: the stamp of its last answer, and its rows' marks."""

    stamp: str = ""
    marks: set[str] = set()


class _Poll(Screen):
    regions: dict[str, _Drawn]


def _mark(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _poll(asked: _Poll) -> Answer:
    if asked.seen:
        asked.enter(asked.seen.first)
    # The first counts other processes' writes to the store, and the second this one's.
    writes = tuple(store().query("SELECT *, total_changes() FROM pragma_data_version")[0])
    stamp = _mark((os.getpid(), writes, asked.others, asked.view, asked.seen))
    regions = {}
    for name, drawn in asked.regions.items():
        if name in REGIONS and (drawn.stamp != stamp or name in TIMED):
            rows = ((str(key), _mark(html), html) for key, html in REGIONS[name](asked))
            regions[name] = [
                {"key": key, "mark": mark, "html": None if mark in drawn.marks else html}
                for key, mark, html in rows
            ]
    return {"stamp": stamp, "regions": regions}


class _Open(Screen):
    """With no `seq`, the next in the queue. `passed` are those already opened, oldest first."""

    seq: int | None = Field(default=None, ge=0, lt=2**31)
    passed: tuple[int, ...] = ()


def _panel(flag: Flag, types: list[str]) -> str:
    return render(
        "panel.html",
        **flag_details(store(), flag.debate, flag),
        seen=Seen.of(flag),
        sound_end=KeptSound(store(), flag.debate).end,
        types=dict.fromkeys([*types, flag.type]),
        people=people.company(store(), flag.debate).people,
    )


def _open(asked: _Open) -> Answer:
    if asked.seq is None:
        turns = {seq: turn for turn, seq in enumerate(asked.passed)}
        # A claim opens as the flag that holds it, if one does.
        holding = flags_by_line(asked.flags)
        listed = (holding.get(each.seq, each) for each in asked.queues[asked.view])
        choices = sorted(listed, key=lambda flag: turns.get(flag.seq, -1))
        flag = PRESENCE.take(asked.tab, asked.editor, choices)
        flag = flag and flag_at(store(), asked.debate, flag.seq)
    elif flag := flag_at(store(), asked.debate, asked.seq):
        asked.enter(flag.seq)
    if flag is None:
        return {"seen": None, "html": macro("workspace.html", "nothing_open")(asked.seq)}
    return {"seen": Seen.of(flag).model_dump(), "html": _panel(flag, asked.types)}


class _Act(Seen, Edits):
    do: Action
    editor: Editor = ""


def _act(asked: _Act) -> Answer:
    edits = Edits(**asked.model_dump(include=set(Edits.model_fields)))
    flag = act(store(), asked, asked.do, edits, asked.editor)
    return {"html": macro("workspace.html", "acknowledged")(asked.do, flag, Seen.of(flag))}


class _Clear(Screen):
    thread: int = Field(ge=0, lt=2**31)


def _clear(asked: _Clear) -> Answer:
    clear_air(store(), asked.debate, asked.thread)
    return {"html": "That flag is off the air. It stays in the feed."}


class _Correct(Screen):
    speaker: str
    new_name: str | None = None
    role: Role | None = None


def _correct(asked: _Correct) -> Answer:
    if asked.new_name is None and asked.role is None:
        raise DebatewatchError("Change the name or the role first.")
    who = store(), asked.debate, asked.speaker
    person = people.correct(*who, name=asked.new_name, role=asked.role, editor=asked.editor)
    return {"html": macro("names.html", "corrected")(person)}


class _Restore(Screen):
    label: str


def _restore(asked: _Restore) -> Answer:
    people.restore(store(), asked.debate, asked.label, asked.editor)
    person = people.company(store(), asked.debate).labelled(asked.label)
    return {"html": macro("names.html", "corrected")(person)}


class _Keep(Screen):
    do: Literal["leave out", "count", "delete"]


def _keep(asked: _Keep) -> Answer:
    if asked.do == "delete":
        delete_debate(store(), asked.debate)
    else:
        leave_out(store(), asked.debate, asked.do == "leave out")
    return {"html": macro("stored.html", "done")(asked.do, asked.debate)}


class _Draw(Screen):
    size: int


def _draw(asked: _Draw) -> Answer:
    sample.draw(store(), asked.debate, asked.size)
    return {"html": "The sample is drawn."}


class _Answer(Screen):
    """`wording` is the fingerprint of the sentence that was on screen."""

    seq: int
    wording: int
    type: str | None = None


def _answer(asked: _Answer) -> Answer:
    if asked.type not in ("", *asked.types):
        raise DebatewatchError("Pick another answer first.")
    said = (
        x.text for x in asked.lines if (x.seq, fingerprint(x.text)) == (asked.seq, asked.wording)
    )
    sample.answer(store(), asked.debate, asked.seq, "".join(said), asked.type or None, asked.editor)
    return {"html": macro("sample.html", "done")(asked.type)}


def _call(name: str, kind: type[Asked], answer: Callable[[Asked], Answer]) -> Route:
    async def endpoint(request: Request) -> Response:
        # No other site's page can send this type without first asking, and being refused.
        if request.headers.get("Content-Type") != "application/json":
            return JSONResponse({"error": "Send application/json."}, 415)
        try:
            asked = kind.model_validate_json(await request.body())
            return JSONResponse(await run_in_threadpool(answer, asked))
        except ValidationError as error:
            return JSONResponse({"error": describe(error)}, 400)
        except DebatewatchError as error:
            return JSONResponse({"error": str(error)}, 409)

    return Route(f"/desk/{name}", endpoint, methods=["POST"], max_body_size=_MAX_BODY_BYTES)


def _script(file: Path) -> Route:
    """Asked for anew each time, since a cached script would outlive an upgrade."""
    headers = {"Cache-Control": "no-cache"}
    return Route(
        f"/desk/{file.name}", lambda _: FileResponse(file, 200, headers, "text/javascript")
    )


ROUTES: list[BaseRoute] = [
    _call("poll", _Poll, _poll),
    _call("open", _Open, _open),
    _call("act", _Act, _act),
    _call("clear", _Clear, _clear),
    _call("correct", _Correct, _correct),
    _call("restore", _Restore, _restore),
    _call("keep", _Keep, _keep),
    _call("draw", _Draw, _draw),
    _call("answer", _Answer, _answer),
    *map(_script, Path(__file__).with_name("static").glob("*.js")),
]
