"""The wording for each type, and Flee the Flaw's 20 templates."""

import itertools
import re
import string
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from pydantic import Field, TypeAdapter

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Explanation, FallacyType, Record

# Whether A promotes or suppresses C, and whether C is good or bad.
Effect = Literal["+good", "+bad", "-good", "-bad"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)
NONE_FITS = 5


class Pattern(Record):
    """`phrases` are what the wording may quote, and `main` is the one that makes the move.

    `logic` has the slots of Flee the Flaw's templates, and `effects` are those of its templates
    1 to 4. Only its four types have them.
    """

    phrases: dict[str, str]
    main: str
    forms: tuple[str, ...]
    ask: str
    logic: dict[str, str] = Field(default_factory=dict)
    effects: tuple[Effect, ...] = ()
    premise: str = ""

    @property
    def slots(self) -> dict[str, str]:
        """What each slot means."""
        return self.logic | self.phrases

    def template(self, effect: Effect | None) -> int | None:
        if not self.effects:
            return None
        return self.effects.index(effect) + 1 if effect else NONE_FITS

    def effect(self, template: int | None) -> Effect | None:
        return self.effects[template - 1] if template and template != NONE_FITS else None


class Phrase(NamedTuple):
    """Words that are fair to quote, and where they start in their passage."""

    text: str
    start: int


PATTERNS = TypeAdapter(dict[FallacyType, Pattern]).validate_json(
    Path(__file__).with_name("templates.json").read_bytes()
)
LOGIC_SLOTS = tuple(dict.fromkeys(slot for each in PATTERNS.values() for slot in each.logic))
PHRASE_SLOTS = tuple(dict.fromkeys(slot for each in PATTERNS.values() for slot in each.phrases))


def named_type(name: str) -> FallacyType:
    """Takes any letter case and separator."""
    for kind in PATTERNS:
        if kind == re.sub(r"[\s-]+", "_", name.strip().lower()):
            return kind
    raise DebatewatchError(f"No type is named {name!r}. Use one of: {', '.join(PATTERNS)}.")


def _apart(phrases: list[Phrase]) -> bool:
    pairs = itertools.combinations(sorted(phrases, key=lambda each: each.start), 2)
    return all(a.start + len(a.text) <= b.start and a.text != b.text for a, b in pairs)


def worded(kind: FallacyType, phrases: Mapping[str, Phrase]) -> Explanation:
    """By the fullest form that the phrases fill without quoting the same words twice."""
    pattern = PATTERNS[kind]
    for form in pattern.forms:
        names = [name for _, name, _, _ in string.Formatter().parse(form) if name]
        if all(name in phrases for name in names) and _apart([phrases[name] for name in names]):
            break
    slots = {name: phrases[name].text for name in names}
    text = form.format_map({name: f"“{words}”" for name, words in slots.items()})
    # A quoted question or exclamation brings its own mark.
    text = re.sub(r"(?<=[?!…]”)[.,]", "", text)
    return Explanation(type=kind, template=None, slots=slots, text=f"{text} Ask: {pattern.ask}")


def template_of(
    kind: FallacyType, effect: Effect | None, slots: Mapping[str, str]
) -> tuple[int | None, dict[str, str]]:
    """The template and its slots. Without both an A and a C, none fits and there are no slots."""
    fits = effect is not None and {"A", "C"} <= slots.keys()
    return PATTERNS[kind].template(effect if fits else None), dict(slots) if fits else {}


def with_logic(
    explanation: Explanation, effect: Effect | None, slots: Mapping[str, str]
) -> Explanation:
    """With a template and its slots in place of the phrases."""
    template, slots = template_of(explanation.type, effect, slots)
    return explanation.model_copy(update={"template": template, "slots": slots})
