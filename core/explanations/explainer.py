"""The default explainer: an encoder that finds the type, the phrases to quote and the template."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
import safetensors.numpy
from scipy.special import expit, softmax

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.explanations.context import Line, lines_in
from debatewatch.core.explanations.quotes import choose_phrases
from debatewatch.core.explanations.spans import Passage, Word, choose_spans
from debatewatch.core.explanations.templates import (
    EFFECTS,
    PATTERNS,
    Effect,
    Phrase,
    with_logic,
    worded,
)
from debatewatch.core.formats import Manifest
from debatewatch.core.models.graph import CORES, CompiledGraph
from debatewatch.core.models.heads import ENCODER_FOLDER, HEADS_FILE, Floats, linear
from debatewatch.core.records import FALLACY_TYPES, Explanation, FallacyType

SHIPPED_EXPLAINER = Path(__file__).parents[1] / "models" / "weights" / "explainer"
MAX_ARGUMENT_CHARACTERS = 2000
# A template is the product of three questions: does one fit, does A promote C, and is C good?
QUESTIONS = 3
_FIRST_SLOTS = ("A", "C", "A'", "C'", "X", "target", "words", "step", "end", "slogan")


class Explains(Protocol):
    def explain(self, text: str, kind: FallacyType | None = None) -> Explanation: ...


class ExplainerManifest(Manifest):
    """It names what the heads know, in their order. The defaults are those of format 1.

    A model of that format reads bare text, and finds only the main phrase.
    """

    format: Literal[1, 2] = 2
    recipe: dict[str, Any]
    types: tuple[FallacyType, ...] = FALLACY_TYPES[:8]
    slots: tuple[str, ...] = _FIRST_SLOTS
    phrases: tuple[str, ...] = ()


def checked_argument(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_ARGUMENT_CHARACTERS:
        raise DebatewatchError(f"Give an argument of 1 to {MAX_ARGUMENT_CHARACTERS:,} characters.")
    return " ".join(text.encode(errors="replace").decode().split())


def phrases_heading(kind: FallacyType) -> str:
    return f"Quote the {kind.replace('_', ' ')}."


def logic_heading(kind: FallacyType, labeller: int = 1) -> str:
    """Labellers differ in habit, so the model learns each one's apart. It answers as the first."""
    return f"Logic {labeller} of the {kind.replace('_', ' ')}."


def likeliest_effect(answers: Floats) -> Effect | None:
    fits, promotes, good = expit(answers)
    chances = fits * np.outer([promotes, 1 - promotes], [good, 1 - good]).ravel()
    return EFFECTS[chances.argmax()] if chances.max() > 1 - fits else None


class Explainer:
    def __init__(self, folder: Path, threads: int = CORES) -> None:
        self._manifest = ExplainerManifest.load(folder)
        self._encoder = CompiledGraph(folder / ENCODER_FOLDER, threads=threads)
        self._heads = safetensors.numpy.load_file(folder / HEADS_FILE)

    def _read(self, lines: Sequence[Line], heading: str) -> tuple[Passage, list[Word], Floats]:
        passage = Passage(lines, heading if self._manifest.phrases else "")
        tokens = self._encoder.tokenizer.encode(passage.model_input)
        return passage, passage.words(tokens), self._encoder.run(tokens.ids)

    def _columns(self, head: str, states: Floats) -> dict[str, Floats]:
        """Each slot's logits: for each token, that the span starts there and that it ends there."""
        names = getattr(self._manifest, head)
        columns = linear(self._heads, head, states).reshape(len(states), len(names), 2)
        return dict(zip(names, columns.swapaxes(0, 1), strict=True))

    def types(self, text: str) -> dict[FallacyType, float]:
        """The chance of each type. What is left of 1 is the chance of no fallacy."""
        states = self._read([Line("sentence", 0, text)], "")[2]
        chances = softmax(linear(self._heads, "types", states.mean(0)))
        return dict(zip(self._manifest.types, chances.tolist(), strict=False))

    def quote(
        self, lines: Sequence[Line], kind: FallacyType, asked: str | None = None
    ) -> Explanation:
        """The wording, with its quotes as slots. `asked` is the question, unless one is found."""
        passage, words, states = self._read(lines, phrases_heading(kind))
        if self._manifest.phrases:
            logits = self._columns("phrases", states)
        else:
            main = PATTERNS[kind].main
            logits = {main: self._columns("slots", states)[main]}
        given = {"question": Phrase(asked, len(passage.text))} if asked else {}
        return worded(kind, given | choose_phrases(kind, passage, words, logits))

    def logic(self, text: str, kind: FallacyType) -> tuple[Effect | None, dict[str, str]]:
        """For one of Flee the Flaw's four types, A's effect on C and the template's slots."""
        passage, words, states = self._read([Line("sentence", 0, text)], logic_heading(kind))
        answers = linear(self._heads, "questions", states.mean(0)).reshape(-1, QUESTIONS)
        effect = likeliest_effect(answers[0] + answers[1 + self._manifest.types.index(kind)])
        columns = self._columns("slots", states)
        logits = {slot: columns[slot] for slot in PATTERNS[kind].logic}
        return effect, choose_spans(passage.text, words, logits, ("A", "C"))

    def explain(self, text: str, kind: FallacyType | None = None) -> Explanation:
        if kind is None:
            chances = self.types(text)
            kind = max(chances, key=lambda each: chances[each])
        found = self.quote(lines_in(text), kind)
        return with_logic(found, *self.logic(text, kind)) if PATTERNS[kind].effects else found


@functools.lru_cache(2)
def load_explainer(folder: Path | None, threads: int) -> Explainer:
    return Explainer(folder or SHIPPED_EXPLAINER, threads)
