"""Finds sentences by their words, in every stored debate."""

import itertools
import re
from dataclasses import dataclass

from debatewatch.desk.lines import Line, lines_between
from debatewatch.streams.store.database import Database

PAGE_SIZE = 40
MAX_QUERY_CHARACTERS = 200
_TERM = re.compile(r'["“”]([^"“”]*)["“”]|(\S+)')
_FOUND = "searched JOIN results ON results.id = searched.rowid"


@dataclass(frozen=True)
class Hit:
    """`pieces` are the sentence's text. Every second one is what was found."""

    line: Line
    pieces: list[str]


@dataclass(frozen=True)
class Found:
    """`debates` has each one's count of sentences found, oldest first. `hits` is one page."""

    debates: dict[str, int]
    total: int
    page: int
    pages: int
    hits: list[Hit]


def _expression(query: str) -> str:
    """Each word or quoted phrase as an FTS5 string, in which nothing is an operator."""
    # As the view searched_text spells it.
    query = re.sub(r"(?i)n['’]t", "nʼt", query[:MAX_QUERY_CHARACTERS].replace("\0", " "))
    terms = [phrase or word for phrase, word in _TERM.findall(query)]
    return " ".join(
        '"' + term.replace('"', " ") + '"' + "*" * term.endswith("*")
        for term in terms
        if re.search(r"[^\W_]", term)
    )


def _pieces(text: str, marked: str) -> list[str]:
    """The index spells a few characters otherwise, so only the lengths are taken from it."""
    ends = itertools.accumulate(map(len, re.split("[\1\2]", marked)[:-1]))
    return [text[start:end] for start, end in itertools.pairwise([0, *ends, len(text)])]


def search(
    database: Database,
    query: str,
    *,
    within: str | None = None,
    by_date: bool = False,
    page: int = 1,
) -> Found:
    """Sentences that hold every word, the likeliest fallacies first. `war*` finds `warfare`."""
    if not (expression := _expression(query)):
        return Found({}, 0, 1, 1, [])
    counts = database.query(
        f"""SELECT debate, found FROM debates JOIN (
            SELECT debate, count(*) AS found FROM {_FOUND} WHERE searched MATCH ? GROUP BY debate
        ) ON debate = id ORDER BY date, id""",
        expression,
    )
    debates = {row["debate"]: row["found"] for row in counts}
    total = sum(debates.values()) if within is None else debates.get(within, 0)
    pages = max(1, -(-total // PAGE_SIZE))
    page = min(max(page, 1), pages)
    order = "date" if by_date else "priority DESC"
    rows = database.query(
        f"""SELECT results.id, debate, seq FROM {_FOUND} JOIN debates ON debates.id = debate
        WHERE searched MATCH ?1 AND (?2 ISNULL OR debate = ?2)
        ORDER BY {order}, debate, seq LIMIT ?3 OFFSET ?4""",
        *(expression, within, PAGE_SIZE, (page - 1) * PAGE_SIZE),
    )
    highlight = """SELECT highlight(searched, 0, char(1), char(2)) FROM searched
        WHERE searched MATCH ? AND rowid = ?"""
    hits = [
        Hit(line, _pieces(line.text, marked))
        for id, debate, seq in rows
        for line in lines_between(database, debate, seq, seq)
        for (marked,) in database.query(highlight, expression, id)
    ]
    return Found(debates, total, page, pages, hits)
