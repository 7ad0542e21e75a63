"""What a knowledge base is asked about a sentence. No query depends on the sentence's label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from debatewatch.core.records import Relation, Sentence, Window

QueryForm = Literal["sentence", "relations", "labels"]
_MOST_RELATED = 2
# Longer neighbours would push the sentence itself out of the reranker's window.
_RELATED_WORDS = 30
_LEAD_UP_SENTENCES = 2
_WHOLE_WORDS, _ASKED_LEAD_UP_WORDS = 70, 24
# By then a speaker has left the question behind.
_LONGEST_ANSWER = 40
_WORD = re.compile(r"\w+")
_THIRD_PERSON = re.compile(r"\b(s?he|him)\b", re.IGNORECASE)
_FULL_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+ [A-Z][a-z]")


def build_query(window: Window, relations: Sequence[Relation], form: QueryForm = "labels") -> str:
    """The paper's three queries. With `labels`, a relation reads `<source> attacks <target>`."""
    sentence = window.sentence
    used = relations[:_MOST_RELATED]
    if form == "sentence" or not used:
        return sentence.text
    texts = {each.seq: " ".join(each.text.split()[:_RELATED_WORDS]) for each in window.context}
    if form == "relations":
        others = (each.target if each.source == sentence.seq else each.source for each in used)
        return " ".join([sentence.text, *(texts[seq] for seq in others)])
    texts[sentence.seq] = sentence.text
    return " ".join(f"{texts[each.source]} {each.label}s {texts[each.target]}" for each in used)


@dataclass(frozen=True)
class Claim:
    """A sentence as a whole question: `lead_up` is what its "it" and "that plan" refer to.

    `speaker` is a surname, and `cast` has each word of the debaters' names, in lower case.
    """

    text: str
    speaker: str = ""
    lead_up: tuple[str, ...] = ()
    topic: str = ""
    checkable: float | None = None
    cast: frozenset[str] = frozenset()

    @property
    def asked(self) -> str:
        """As the encoders read it. The speaker says who "I" is."""
        said = f"{self.speaker}: {self.text}" if self.speaker else self.text
        leading = " ".join(self.lead_up).split()[-_ASKED_LEAD_UP_WORDS:]
        return " ".join([said, "|", *leading]) if leading else said

    @property
    def whole(self) -> str:
        """The claim, after as much of its lead-up as a short passage would hold."""
        words = self.text.split()
        room = _WHOLE_WORDS - len(words)
        leading = " ".join(self.lead_up).split()[-room:] if room > 0 else []
        return " ".join([*leading, *words])

    def unnamed(self, text: str) -> str:
        """Without the debaters' names, which it shares with all that is written about them."""
        return _WORD.sub(lambda word: "" if word[0].lower() in self.cast else word[0], text)


def _surname(sentence: Sentence) -> str:
    """A full name would make a short claim look like any other of that person's."""
    return (sentence.name or (sentence.speaker or "").title()).rpartition(" ")[2]


def _resolved(window: Window) -> str:
    """With nobody else just named, "he" or "she" is the opponent who spoke last."""
    text = window.sentence.text
    nearby = (each.text for each in (*window.earlier[-1:], window.sentence))
    if not window.opponents or any(map(_FULL_NAME.search, nearby)):
        return text
    opponent = _surname(window.opponents[-1])
    return _THIRD_PERSON.sub(lambda pronoun: opponent or pronoun[0], text, count=1)


def whole_claim(window: Window, relations: Sequence[Relation], checkable: float | None) -> Claim:
    related = {seq for each in relations[:_MOST_RELATED] for seq in (each.source, each.target)}
    leading = related | {each.seq for each in window.earlier[-_LEAD_UP_SENTENCES:]}
    question = window.question if window.replied < _LONGEST_ANSWER else ()
    names = {each.name or each.speaker or "" for each in (*window.context, window.sentence)}
    return Claim(
        text=_resolved(window),
        speaker=_surname(window.sentence),
        lead_up=tuple(each.text for each in window.context if each.seq in leading),
        topic=" ".join(each.text for each in question),
        checkable=checkable,
        cast=frozenset(_WORD.findall(" ".join(names).lower())),
    )
