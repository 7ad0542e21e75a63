"""Flee the Flaw's own method: a language model picks the template and fills the slots."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from debatewatch.core.corpora.arguments import Argument
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.explanations.context import Line
from debatewatch.core.explanations.quotes import fair_quote
from debatewatch.core.explanations.spans import Passage, verbatim
from debatewatch.core.explanations.templates import NONE_FITS, PATTERNS, Effect, with_logic, worded
from debatewatch.core.records import Explanation, FallacyType

# Full sentences, short sentences, and logical notation.
Style = Literal["nl1", "nl2", "pl"]
STYLES: tuple[Style, ...] = get_args(Style)
Complete = Callable[[str], str]
_TEMPLATE = re.compile(r"template\W*(?:no\b|number)?\W*([1-5])", re.IGNORECASE)
_SLOT = re.compile(r"^[ \t*-]*\[?([ACX]['’]?)\]?\**[ \t]*[=:](.*)$", re.MULTILINE)


def _described(effect: Effect, style: Style) -> str:
    verb, value = "promotes" if effect[0] == "+" else "suppresses", effect[1:]
    wanted = (effect[0] == "+") == (value == "good")
    should = "should" if wanted else "should not"
    return {
        "nl1": f"The argument holds that an action or thing [A] {verb} an outcome [C] which the "
        f"speaker takes to be {value}. It concludes that [A] {should} be brought about.",
        "nl2": f"[A] {verb} a {value} [C], so [A] {should} happen.",
        "pl": f"{verb.upper()}(A, C) ∧ {value.upper()}(C) → {'' if wanted else '¬'}OUGHT(A)",
    }[style]


def answer_of(argument: Argument) -> str:
    """The reply that a model should give, for shots and for fine-tuning."""
    assert argument.type is not None
    pattern = PATTERNS[argument.type]
    slots = (f"[{slot}]={argument.slots.get(slot, '')}" for slot in pattern.logic)
    return "\n".join([f"Template={pattern.template(argument.effect)}", *slots])


def prompt_of(text: str, kind: FallacyType, style: Style, shots: Sequence[Argument] = ()) -> str:
    pattern = PATTERNS[kind]
    lines = [
        f"The argument below commits this fallacy: {kind.replace('_', ' ')}. Pick the template "
        "that shows its logic, and fill each slot with words copied from it.",
        *(f"{n}. {_described(effect, style)}" for n, effect in enumerate(pattern.effects, 1)),
        f"{NONE_FITS}. None fits: the argument names no action with a consequence.",
        f"The flawed premise of templates 1 to 4: {pattern.premise}",
        "Reply in this form, leaving unused slots empty:\nTemplate=<number>",
        *(f"[{slot}]=<{meaning}>" for slot, meaning in pattern.logic.items()),
        *(f"\nArgument: {shot.text}\n{answer_of(shot)}" for shot in shots),
        f"\nArgument: {text}",
    ]
    return "\n".join(lines)


def parse_reply(reply: str, text: str, kind: FallacyType) -> Explanation:
    """A slot that is not in the text is rejected; without A and C, no template is claimed."""
    pattern, reply = PATTERNS[kind], reply.split("\nArgument:")[0]
    number = _TEMPLATE.search(reply)
    fillers = {slot.replace("’", "'"): filler for slot, filler in _SLOT.findall(reply)}
    places = {slot: verbatim(text, fillers.get(slot, "")) for slot in pattern.logic}
    slots = {slot: found[0][0] for slot, found in places.items() if found}
    passage = Passage([Line("sentence", 0, text)])
    spans = [found[0].span() for found in places.values() if found] or [(0, len(text))]
    quote = fair_quote(passage, (0, 0), min(spans)[0], max(end for _, end in spans))
    wording = worded(kind, {pattern.main: quote} if quote else {})
    return with_logic(wording, pattern.effect(int(number[1]) if number else None), slots)


@dataclass(frozen=True)
class PromptedExplainer:
    complete: Complete
    style: Style
    shots: int = 0
    examples: Sequence[Argument] = ()
    seed: int = 14

    def explain(self, text: str, kind: FallacyType | None = None) -> Explanation:
        if kind is None or not PATTERNS[kind].effects:
            typed = ", ".join(name for name, pattern in PATTERNS.items() if pattern.effects)
            raise DebatewatchError(f"A prompted model needs the type given, as one of: {typed}.")
        alike = [each for each in self.examples if each.type == kind and each.text != text]
        shots = random.Random(self.seed).sample(alike, min(self.shots, len(alike)))
        return parse_reply(self.complete(prompt_of(text, kind, self.style, shots)), text, kind)
