"""The sentences that a flag's explanation may quote, and whose each one is."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from debatewatch.core.explanations.phrases import whole_phrase
from debatewatch.core.records import FallacyType, Fragment, Relation, Sentence, Window
from debatewatch.core.transcripts.segmenter import segment

Source = Literal["question", "opponent", "earlier", "sentence"]
_EARLIER_SENTENCES = 3
# Further into a reply, the speaker may have finished with the question.
_OPENING_SENTENCES = 4
_ABOUT_SOMEONE = re.compile(
    r"\b(?:you|your|he|his|him|she|her|they|their|opponent|president|senator|governor|secretary"
    r"|minister|administration|mr)\b",
    re.IGNORECASE,
)
_POINTING = re.compile(r"\b(?:it|that|this|those|these|he|him|his|she|her|them|same)\b", re.I)


class Line(NamedTuple):
    source: Source
    seq: int
    text: str
    related: bool = False


def _within(words: int, source: Source, sentences: Iterable[Sentence]) -> list[Line]:
    """As many of the first as fit, and at least one. The encoder's time grows with each word."""
    lines: list[Line] = []
    for each in dict.fromkeys(sentences):
        words -= len(each.text.split())
        if words < 0 and lines:
            break
        lines.append(Line(source, each.seq, each.text))
    return lines


def _charges(window: Window) -> list[Sentence]:
    """What opponents last said about a person, and so perhaps about this speaker."""
    surname = (window.sentence.speaker or "").lower().split()[-1:]
    return [
        each
        for each in reversed(window.opponents)
        if len(words := each.text.lower().split()) > 4
        and (_ABOUT_SOMEONE.search(each.text) or any(name in words for name in surname))
    ]


def _own_turn(window: Window) -> list[Sentence]:
    """Nearest first. Sentences with no speaker are taken to be one turn."""
    turn = []
    for each in reversed(window.earlier):
        if each.speaker != window.sentence.speaker:
            break
        turn.append(each)
    return turn


def _just_asked(window: Window) -> bool:
    """Whether no opponent has spoken since the question."""
    asked = window.question
    return bool(asked) and all(each.seq < asked[-1].seq for each in window.opponents)


def plain_question(window: Window) -> str | None:
    """The question that this turn replies to, if it is short and makes sense alone."""
    text = window.question[-1].text if _just_asked(window) else ""
    plain = text.endswith("?") and 7 <= len(text.split()) <= 30 and not _POINTING.search(text)
    return text[slice(*whole_phrase(text, 0, len(text)))] if plain else None


def lines_of(window: Window, kind: FallacyType, relations: Sequence[Relation] = ()) -> list[Line]:
    """In the order spoken. A related sentence comes before a nearer one when room is short."""
    related = {seq for each in relations for seq in (each.source, each.target)}
    asked = window.question[::-1]
    unanswered = _just_asked(window)
    if kind == "evasion":
        lines = _within(70, "question", asked)
    elif kind == "whataboutism":
        lines = _within(45, "question", asked) if unanswered else []
        attacked = [each for each in window.opponents if each.seq in related]
        lines += _within(45 if lines else 85, "opponent", [*attacked, *_charges(window)])
    else:
        turn = _own_turn(window)
        supported = [each for each in turn if each.seq in related]
        lines = _within(55, "earlier", [*supported, *turn[:_EARLIER_SENTENCES]])
        if unanswered and window.replied < _OPENING_SENTENCES:
            lines += _within(35, "question", asked)
    flagged = Line("sentence", window.sentence.seq, window.sentence.text)
    lines.sort(key=lambda line: line.seq)
    return [*(line._replace(related=line.seq in related) for line in lines), flagged]


def lines_in(argument: str) -> list[Line]:
    """An argument that stands alone. Any of its sentences may be the one that makes the move."""
    said = [each.text for each in segment([Fragment(text=argument)])]
    verbatim = said if said and all(text in argument for text in said) else [argument]
    return [Line("sentence", seq, text) for seq, text in enumerate(verbatim)]
