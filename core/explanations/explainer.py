"""The default explainer: one encoder pass gives the type, the template and every slot."""

import functools
import re
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
import safetensors.numpy
from scipy.special import expit, softmax

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.explanations.spans import Word, choose_spans, model_input, words_in
from debatewatch.core.explanations.templates import (
    EFFECTS,
    PATTERNS,
    SLOTS,
    Effect,
    explanation_of,
)
from debatewatch.core.formats import Manifest
from debatewatch.core.models.graph import CompiledGraph
from debatewatch.core.models.heads import ENCODER_FOLDER, HEADS_FILE, Floats, linear
from debatewatch.core.records import FALLACY_TYPES, Explanation, FallacyType

SHIPPED_EXPLAINER = Path(__file__).parents[1] / "models" / "weights" / "explainer"
MAX_ARGUMENT_CHARACTERS = 2000
# A template is the product of three questions: does one fit, does A promote C, and is C good?
QUESTIONS = 3
_SURE = 0.85
_CONTRACTION = re.compile(r"['’](s|re|ve|d|ll|m)$", re.IGNORECASE)


class Explains(Protocol):
    def explain(self, text: str, kind: FallacyType | None = None) -> Explanation: ...


class ExplainerManifest(Manifest):
    format: Literal[1] = 1
    recipe: dict[str, Any]
    # The types that its heads know, in their order. The first models did not list them.
    types: tuple[FallacyType, ...] = FALLACY_TYPES[:8]


def checked_argument(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_ARGUMENT_CHARACTERS:
        raise DebatewatchError(f"Give an argument of 1 to {MAX_ARGUMENT_CHARACTERS:,} characters.")
    return " ".join(text.encode(errors="replace").decode().split())


def _effect(answers: Floats) -> tuple[Effect | None, bool]:
    """The likeliest effect, and whether it is clear enough to put into words."""
    fits, promotes, good = expit(answers)
    chances = fits * np.outer([promotes, 1 - promotes], [good, 1 - good]).ravel()
    effect = EFFECTS[chances.argmax()] if chances.max() > 1 - fits else None
    return effect, bool(chances.max() >= _SURE * fits)


class Explainer:
    """No slot crosses a line break, so separate sentences can be given one on each line."""

    def __init__(self, folder: Path) -> None:
        self._types = ExplainerManifest.load(folder).types
        self._encoder = CompiledGraph(folder / ENCODER_FOLDER)
        self._heads = safetensors.numpy.load_file(folder / HEADS_FILE)
        self._read = functools.lru_cache(4)(self._encode)

    def _encode(self, text: str) -> tuple[list[Word], Floats]:
        tokens = self._encoder.tokenizer.encode(model_input(text))
        return words_in(text, tokens), self._encoder.run(tokens.ids)

    def types(self, text: str) -> dict[FallacyType, float]:
        """The chance of each type. What is left of 1 is the chance of no fallacy."""
        chances = softmax(linear(self._heads, "types", self._read(text)[1].mean(0)))
        return dict(zip(self._types, chances.tolist(), strict=False))

    def explain(self, text: str, kind: FallacyType | None = None) -> Explanation:
        if kind is None:
            chances = self.types(text)
            kind = max(chances, key=lambda each: chances[each])
        if kind not in self._types:
            return explanation_of(kind, None, {})
        (words, states), pattern = self._read(text), PATTERNS[kind]
        answers = linear(self._heads, "questions", states.mean(0)).reshape(-1, QUESTIONS)
        own = answers[0] + answers[1 + self._types.index(kind)]
        effect, sure = _effect(own) if pattern.effects else (None, False)
        columns = linear(self._heads, "slots", states).reshape(len(states), len(SLOTS), 2)
        logits = {slot: columns[:, SLOTS.index(slot)] for slot in pattern.slots}
        slots = choose_spans(text, words, logits, ("A", "C"))
        if "target" in slots:
            slots["target"] = _CONTRACTION.sub("", slots["target"])
            if slots["target"].lower() in ("i", "we"):
                del slots["target"]
        return explanation_of(kind, effect, slots, sure=sure)


@functools.lru_cache(1)
def load_explainer(folder: Path | None) -> Explainer:
    return Explainer(folder or SHIPPED_EXPLAINER)
