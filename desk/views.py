"""HTML for the report and the dashboard. Every value is escaped, so users' text stays text."""

import itertools
import urllib.parse
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import cast

import jinja2
import more_itertools

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.evidence import GOOD_MATCH
from debatewatch.core.explanations.templates import PATTERNS
from debatewatch.core.records import ASKING_ROLES, Explanation, Result
from debatewatch.desk.claims import LIKELY_CHECKABLE
from debatewatch.desk.flags import Flag
from debatewatch.desk.lines import Line, lines_between
from debatewatch.desk.reviews import history
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.results import get_result

STATES = {
    "open": "⚑ to review",
    "changed": "↺ quote changed",
    "confirmed": "✓ confirmed",
    "dismissed": "✕ dismissed",
    "retracted": "✕ retracted",
}
RUN_STATES = {
    "running": "● Live",
    "finished": "■ Finished",
    "stopped": "▲ Stopped early",
    "failed": "▲ Failed",
    "lost": "▲ Not running",
}


def words(name: str) -> str:
    return name.replace("_", " ")


def page_address(page: str, debate: str, **more: object) -> str:
    """A page of the dashboard. Its address holds all that it shows, and nothing about the user."""
    named = {"page": page, "debate": debate} | more
    return "?" + urllib.parse.urlencode({k: v for k, v in named.items() if v not in (None, "")})


def address(debate: str, seq: int) -> str:
    return page_address("Transcript", debate, at=seq)


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}".removeprefix("0:")


def _turns(lines: Iterable[Line]) -> list[list[Line]]:
    return [list(turn) for _, turn in itertools.groupby(lines, lambda line: line.speaker)]


def fingerprint(text: str) -> int:
    return zlib.crc32(text.encode())


def _draft_keys(flag: Flag) -> str:
    """A draft belongs to a sentence, so that it is found again when its flag has grown."""
    return " ".join(f"{line.seq}:{fingerprint(line.text)}" for line in flag.lines)


def _odds(probability: float) -> str:
    if probability >= 0.4:
        return f"about {min(round(10 * probability), 9)} in 10"
    return f"about 1 in {round(1 / max(probability, 0.01))}"


def _slotted(text: str, explanation: Explanation | None) -> Iterator[tuple[str, str | None]]:
    """The text in pieces, each with the meaning of the slot that it fills, if any."""
    position = 0
    if explanation:
        padded, meanings = f" {text}", PATTERNS[explanation.type].slots
        # A slot that starts a word is likelier meant than the same letters inside another.
        places = {
            slot: padded.find(f" {span}") if f" {span}" in padded else text.find(span)
            for slot, span in explanation.slots.items()
        }
        for slot in sorted(places, key=places.__getitem__):
            if places[slot] >= position:
                yield text[position : places[slot]], None
                yield explanation.slots[slot], meanings.get(slot, slot)
                position = places[slot] + len(explanation.slots[slot])
    yield text[position:], None


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "clock": _clock,
    "turns": _turns,
    "draft_keys": _draft_keys,
    "fingerprint": fingerprint,
    "moment": lambda at: at.strftime("%d %b %H:%M:%S UTC"),
    "odds": _odds,
    "thousands": "{:,}".format,
    "slotted": _slotted,
    "percent": "{:.0%}".format,
    "words": words,
    "who": lambda speaker: speaker or "Unknown speaker",
}
_TEMPLATES.tests["web_address"] = lambda url: bool(url) and url.startswith(("https://", "http://"))
_TEMPLATES.globals |= {
    "address": address,
    "page_address": page_address,
    "ASKING_ROLES": ASKING_ROLES,
    "LIKELY_CHECKABLE": LIKELY_CHECKABLE,
    "RUN_STATES": RUN_STATES,
    "STATES": STATES,
    "GOOD_MATCH": GOOD_MATCH,
}


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


def macro(template: str, name: str) -> Callable[..., str]:
    """One of a template's macros, as a function."""
    return cast(Callable[..., str], getattr(_TEMPLATES.get_template(template).module, name))


def style_sheets() -> str:
    return "".join(map(render, _TEMPLATES.list_templates(["css"])))


def _pooled_evidence(results: Collection[Result]) -> dict[str, object]:
    """A flag's claim is often not in its strongest sentence."""
    found = sorted((x for each in results for x in each.evidence), key=lambda x: -x.score)
    statuses = {each.evidence_status for each in results}
    return {
        "evidence": tuple(more_itertools.unique_everseen(found, lambda each: each.id)),
        "evidence_status": min(statuses, key=("unavailable", "ok", "none", "not_searched").index),
    }


def flag_details(database: Database, debate: str, flag: Flag) -> dict[str, object]:
    """The flag, its strongest result with all its evidence, the lines around, and its history."""
    results = {seq: each for seq in flag.seqs if (each := get_result(database, debate, seq))}
    if flag.strongest.seq not in results:
        raise DebatewatchError("That sentence has just been replaced. Open it again.")
    result = results[flag.strongest.seq].model_copy(update=_pooled_evidence(results.values()))
    linked = [seq for each in result.relations for seq in (each.source, each.target)]
    first = min(flag.seq - 1, *linked, result.question.seq if result.question else flag.seq)
    nearby = lines_between(database, debate, first, flag.seqs.stop)
    return {
        "flag": flag,
        "result": result,
        "nearby": {line.seq: line for line in nearby},
        "history": history(database, debate, flag.review.thread) if flag.review else [],
    }
