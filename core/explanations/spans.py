"""What the encoder reads, its words, and the choice of a span for each slot."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax
from tokenizers import Encoding

from debatewatch.core.explanations.context import Line, Source
from debatewatch.core.explanations.phrases import WORD
from debatewatch.core.models.heads import Floats

LONGEST_SLOT_WORDS = 14
_MARKERS: dict[Source, str] = {
    "question": "Asked:",
    "opponent": "Them:",
    "earlier": "Before:",
    "sentence": "Now:",
}


class Word(NamedTuple):
    """Its characters in the passage, its first and last tokens, and which line has it."""

    start: int
    end: int
    first_token: int
    last_token: int
    line: int


def _model_input(text: str) -> str:
    """The text as the encoder reads it, with every character in its place."""
    plain = text.translate(str.maketrans("’‘“”\n", "''\"\" "))
    return plain.lower() if plain.isupper() and len(plain.lower()) == len(plain) else plain


def verbatim(text: str, words: str) -> list[re.Match[str]]:
    """Each place where the text has these words in a row, whatever their case and punctuation."""
    pattern = r"\W+".join(map(re.escape, re.findall(r"\w+", words)))
    whole = rf"(?<!\w){pattern}(?!\w|['’]t\b)"
    return list(re.finditer(whole, text, re.IGNORECASE)) if pattern else []


class Passage:
    """Lines as one text, under a heading that says what is asked. Without one, they are bare."""

    def __init__(self, lines: Sequence[Line], heading: str = "") -> None:
        self.lines, self.text, self.model_input = lines, heading, heading
        self.bounds: list[tuple[int, int]] = []
        for before, line in zip([None, *lines], lines, strict=False):
            marked = heading and (before is None or before.source != line.source)
            gap = f" {_MARKERS[line.source]} " if marked else " " * bool(self.text)
            start = len(self.text) + len(gap)
            self.bounds.append((start, start + len(line.text)))
            self.text += gap + line.text
            self.model_input += gap + _model_input(line.text)

    def words(self, tokens: Encoding) -> list[Word]:
        """Those that the encoder read whole."""
        words = []
        for line, bounds in enumerate(self.bounds):
            for match in WORD.finditer(self.text, *bounds):
                first, last = map(tokens.char_to_token, (match.start(), match.end() - 1))
                if first is not None and last is not None:
                    words.append(Word(*match.span(), first, last, line))
        return words


def end_chances(words: Sequence[Word], logits: Floats) -> tuple[Floats, Floats, float]:
    """Log chances that a span starts at each word, that it ends there, and that there is none."""
    first = log_softmax(logits[[0, *(word.first_token for word in words)], 0])
    last = log_softmax(logits[[0, *(word.last_token for word in words)], 1])
    return first[1:], last[1:], (first[0] + last[0]) / 2


def _span_scores(words: Sequence[Word], logits: Floats) -> tuple[Floats, float]:
    first, last, empty = end_chances(words, logits)
    places = np.arange(len(words))
    lengths = places[None] - places[:, None] + 1
    allowed = (lengths > 0) & (lengths <= LONGEST_SLOT_WORDS)
    return np.where(allowed, first[:, None] + last[None], -np.inf), empty


def choose_spans(
    text: str, words: Sequence[Word], logits: Mapping[str, Floats], required: Sequence[str]
) -> dict[str, str]:
    """Spans that do not overlap, the surest first. `logits` has a start and an end column."""
    scored = {slot: _span_scores(words, columns) for slot, columns in logits.items()}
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
