"""What the explainer learns from, as one kind of example."""

import difflib
import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from debatewatch.core.corpora.arguments import (
    Argument,
    flee_the_flaw,
    model_labelled,
    model_written,
)
from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.corpora.elecdeb_labels import letters_and_digits, load_split
from debatewatch.core.corpora.slot_labels import LETTER, Marked, labelled_flags
from debatewatch.core.explanations.context import Line
from debatewatch.core.explanations.explainer import logic_heading, phrases_heading
from debatewatch.core.explanations.phrases import WORD
from debatewatch.core.explanations.spans import LONGEST_SLOT_WORDS
from debatewatch.core.explanations.templates import PATTERNS, Effect
from debatewatch.core.records import FallacyType

_CLOSE_ENOUGH = 0.65
_PLAIN_SENTENCES = 120
# Enough for a pasted argument's type. The monitor's flags get theirs from the detector.
_TYPED_FLAGS = 40
Span = tuple[int, int]


class Lesson(NamedTuple):
    """`task` is the head that it teaches. No `type` means no fallacy.

    Spans count letters and digits. A slot with `None` is absent, and one left out is not judged.
    """

    task: str
    heading: str
    lines: list[Line]
    type: FallacyType | None
    spans: dict[str, Span | None]
    effect: Effect | None = None


def closest_span(text: str, slot: str) -> Span | None:
    """The likest run of words: annotators often retyped or shortened theirs."""
    matcher = difflib.SequenceMatcher(b=letters_and_digits(slot), autojunk=False)
    words, best, span = list(WORD.finditer(text)), _CLOSE_ENOUGH, None
    for number, first in enumerate(words):
        for last in words[number : number + LONGEST_SLOT_WORDS]:
            matcher.set_seq1(letters_and_digits(text[first.start() : last.end()]))
            close = matcher.real_quick_ratio() > best and matcher.quick_ratio() > best
            if close and (ratio := matcher.ratio()) > best:
                best, span = ratio, (first.start(), last.end())
    return span and (len(LETTER.findall(text[: span[0]])), len(LETTER.findall(text[: span[1]])))


def _found(argument: Argument, slots: Iterable[str]) -> dict[str, Span | None]:
    given = {slot: argument.slots.get(slot) for slot in slots}
    near = {slot: closest_span(argument.text, words) for slot, words in given.items() if words}
    absent: dict[str, Span | None] = {slot: None for slot, words in given.items() if not words}
    return absent | {slot: span for slot, span in near.items() if span}


def type_lesson(text: str, kind: FallacyType | None) -> Lesson:
    return Lesson("types", "", [Line("sentence", 0, text)], kind, {})


def logic_lessons(arguments: Iterable[Argument], labeller: int) -> Iterator[Lesson]:
    for each in arguments:
        if each.type and (logic := PATTERNS[each.type].logic):
            heading, lines = logic_heading(each.type, labeller), [Line("sentence", 0, each.text)]
            spans = _found(each, logic) if each.effect else {}
            yield Lesson("slots", heading, lines, each.type, spans, each.effect)


def phrase_lesson(flag: Marked) -> Lesson:
    spans = {slot: flag.spans.get(slot) for slot in PATTERNS[flag.type].phrases}
    return Lesson("phrases", phrases_heading(flag.type), flag.lines, flag.type, spans)


def _plain_sentences(archive: Archive) -> list[str]:
    plain = [
        sentence.text
        for debate in load_split(archive, "train")
        for sentence in debate.sentences[: debate.labelled]
        if sentence.seq not in debate.fallacies
    ]
    return random.Random(0).sample(plain, min(len(plain), _PLAIN_SENTENCES))


def training_lessons(archive: Archive) -> list[Lesson]:
    first, second = (flee_the_flaw(archive.data, "Train", n) for n in (1, 2))
    ours = [*model_labelled(archive.data), *model_written()]
    flags, rng = list(labelled_flags(archive)), random.Random(0)
    typed = [(each.text, each.type) for each in (*first, *ours)]
    for kind in PATTERNS:
        alike = [(each.lines[-1].text, each.type) for each in flags if each.type == kind]
        typed += rng.sample(alike, min(len(alike), _TYPED_FLAGS))
    typed += [(text, None) for text in _plain_sentences(archive)]
    return [
        # These are few and short, so an epoch sees them more than once.
        *logic_lessons(3 * first, 1),
        *logic_lessons(second, 2),
        *logic_lessons(2 * ours, 3),
        *map(phrase_lesson, flags),
        *(type_lesson(*each) for each in typed),
    ]
