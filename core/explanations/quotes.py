"""Chooses what an explanation quotes, and from whom."""

from collections.abc import Mapping, Sequence

import numpy as np

from debatewatch.core.explanations.context import Source
from debatewatch.core.explanations.phrases import WORD, stands_alone, whole_phrase
from debatewatch.core.explanations.spans import Passage, Word, end_chances
from debatewatch.core.explanations.templates import PATTERNS, Phrase
from debatewatch.core.models.heads import Floats
from debatewatch.core.records import FallacyType

_LONGEST_QUOTE_WORDS = 60
# A slot is filled when the model gives its line at least this chance. Less will do for a line that
# the detector has related to the flag.
_SURE, _SURE_IF_RELATED = 0.5, 0.3
_OTHERS: dict[str, Source] = {"question": "question", "charge": "opponent"}


def sources_of(kind: FallacyType, slot: str) -> tuple[Source, ...]:
    """Whose words may fill it. The wording says who spoke, so this is never left to the model."""
    if slot in _OTHERS:
        return (_OTHERS[slot],)
    return ("sentence",) if slot == PATTERNS[kind].main else ("earlier", "sentence")


def fair_quote(passage: Passage, lines: tuple[int, int], start: int, end: int) -> Phrase | None:
    """The whole phrase around these characters of these lines, unless that is too long."""
    low, high = passage.bounds[lines[0]][0], passage.bounds[lines[1]][1]
    text = passage.text[low:high]
    start, end = whole_phrase(text, start - low, end - low)
    fits = 0 < len(WORD.findall(text[start:end])) <= _LONGEST_QUOTE_WORDS
    return Phrase(text[start:end], low + start) if fits else None


def _likeliest(
    passage: Passage, words: Sequence[Word], logits: Floats, *, needed: bool
) -> Phrase | None:
    first, last, _ = end_chances(words, logits)
    lines = np.array([word.line for word in words])
    # Only a question may run over several sentences.
    asked = passage.lines[lines[0]].source == "question"
    together = (lines[None] == lines[:, None]) | asked
    scores = np.where(np.triu(together), first[:, None] + last[None], -np.inf)
    opening, closing = (words[n] for n in divmod(int(scores.argmax()), len(words)))
    least = _SURE_IF_RELATED if passage.lines[opening.line].related else _SURE
    if not needed and np.exp(first[(lines == opening.line) | asked]).sum() < least:
        return None
    return fair_quote(passage, (opening.line, closing.line), opening.start, closing.end)


def choose_phrases(
    kind: FallacyType, passage: Passage, words: Sequence[Word], logits: Mapping[str, Floats]
) -> dict[str, Phrase]:
    """`logits` has a start and an end column for each slot that the model knows."""
    main, found = PATTERNS[kind].main, {}
    for slot in PATTERNS[kind].phrases:
        own = [word for word in words if passage.lines[word.line].source in sources_of(kind, slot)]
        needed = slot == main or (kind, slot) == ("evasion", "question")
        if own and slot in logits:
            phrase = _likeliest(passage, own, logits[slot], needed=needed)
        elif own and needed:
            line = own[-1].line
            phrase = fair_quote(passage, (line, line), *passage.bounds[line])
        else:
            continue
        if phrase and (slot != "claim" or stands_alone(phrase.text)):
            found[slot] = phrase
    return found
