"""Flee the Flaw's 20 templates, and patterns of the same kind for the other debate types."""

import re
import string
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args

from pydantic import TypeAdapter

from core.errors import DebatewatchError
from core.records import ArgumentType, Explanation, Record

# Whether A promotes or suppresses C, and whether C is good or bad.
Effect = Literal["+good", "+bad", "-good", "-bad"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)
NONE_FITS = 5
_WORDING: dict[Effect, str] = {
    "+good": "brings about something good,",
    "+bad": "brings about something bad,",
    "-good": "undermines something good,",
    "-bad": "holds back something bad,",
}


class Pattern(Record):
    """`effects` are those of templates 1 to 4. Only Flee the Flaw's four types have them."""

    slots: dict[str, str]
    effects: tuple[Effect, ...] = ()
    premise: str = ""
    forms: tuple[str, ...]
    unfilled: str

    def template(self, effect: Effect | None) -> int | None:
        if not self.effects:
            return None
        return self.effects.index(effect) + 1 if effect else NONE_FITS

    def effect(self, template: int | None) -> Effect | None:
        return self.effects[template - 1] if template and template != NONE_FITS else None


PATTERNS = TypeAdapter(dict[ArgumentType, Pattern]).validate_json(
    Path(__file__).with_name("templates.json").read_bytes()
)
SLOTS = tuple(dict.fromkeys(slot for pattern in PATTERNS.values() for slot in pattern.slots))


def named_type(name: str) -> ArgumentType:
    """Takes any letter case and separator."""
    for kind in PATTERNS:
        if kind == re.sub(r"[\s-]+", "_", name.strip().lower()):
            return kind
    raise DebatewatchError(f"No type is named {name!r}. Use one of: {', '.join(PATTERNS)}.")


def explanation_of(
    kind: ArgumentType, effect: Effect | None, slots: Mapping[str, str]
) -> Explanation:
    """Words it by the fullest form that the slots can fill, or says that none fits."""
    pattern = PATTERNS[kind]
    values = {name: f"“{words}”" for name, words in slots.items()}
    values |= {"effect": _WORDING[effect]} if effect else {}
    for form in pattern.forms:
        if all(name in values for _, name, _, _ in string.Formatter().parse(form) if name):
            text, template = form.format_map(values), pattern.template(effect)
            return Explanation(type=kind, template=template, slots=dict(slots), text=text)
    return Explanation(type=kind, template=pattern.template(None), slots={}, text=pattern.unfilled)
