"""Words and their tokens, and the choice of a span for each slot."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax
from tokenizers import Encoding

from debatewatch.core.models.heads import Floats

LONGEST_SLOT_WORDS = 14
WORD = re.compile(r"[$\w]+(?:['’.,-]\w+)*%?")


class Word(NamedTuple):
    """Its characters in the text, its first and last tokens, and which line of the text has it."""

    start: int
    end: int
    first_token: int
    last_token: int
    line: int


def model_input(text: str) -> str:
    """The text as the encoder reads it, with every character in its place."""
    plain = text.translate(str.maketrans("’‘“”\n", "''\"\" "))
    return plain.lower() if plain.isupper() and len(plain.lower()) == len(plain) else plain


def words_in(text: str, tokens: Encoding) -> list[Word]:
    """Those that the encoder read whole."""
    words = []
    for match in WORD.finditer(text):
        first, last = tokens.char_to_token(match.start()), tokens.char_to_token(match.end() - 1)
        if first is not None and last is not None:
            words.append(Word(*match.span(), first, last, text.count("\n", 0, match.start())))
    return words


def span_scores(words: Sequence[Word], starts: Floats, ends: Floats) -> tuple[Floats, float]:
    """Log chances of each span, by first and last word, and of no span (token 0)."""
    first = log_softmax(starts[[0, *(word.first_token for word in words)]])
    last = log_softmax(ends[[0, *(word.last_token for word in words)]])
    places, lines = np.arange(len(words)), np.array([word.line for word in words])
    lengths = places[None] - places[:, None] + 1
    allowed = (lengths > 0) & (lengths <= LONGEST_SLOT_WORDS) & (lines[None] == lines[:, None])
    return np.where(allowed, first[1:, None] + last[None, 1:], -np.inf), (first[0] + last[0]) / 2


def choose_spans(
    text: str, words: Sequence[Word], logits: Mapping[str, Floats], required: Sequence[str]
) -> dict[str, str]:
    """Spans that do not overlap, the surest first. `logits` has a start and an end column."""
    scored = {slot: span_scores(words, *columns.T) for slot, columns in logits.items()}
    wanted = [
        slot for slot, (_, empty) in scored.items() if slot in required or empty < np.log(0.5)
    ]
    free = np.ones((len(words), len(words)), bool)
    chosen = {}
    for slot in sorted(wanted, key=lambda slot: -scored[slot][0].max(initial=-np.inf)):
        scores = np.where(free, scored[slot][0], -np.inf)
        if np.isfinite(scores).any():
            first, last = divmod(int(scores.argmax()), len(words))
            free[: last + 1, first:] = False
            chosen[slot] = text[words[first].start : words[last].end]
    return {slot: chosen[slot] for slot in logits if slot in chosen}
