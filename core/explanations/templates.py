"""Flee the Flaw's 20 templates, and patterns of the same kind for the other debate types."""

import re
import string
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, get_args

from pydantic import TypeAdapter

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import FALLACY_TYPES, Explanation, FallacyType, Record

# Whether A promotes or suppresses C, and whether C is good or bad.
Effect = Literal["+good", "+bad", "-good", "-bad"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)
NONE_FITS = 5
_WORDING: dict[Effect, str] = {
    "+good": "brings about",
    "+bad": "leads to",
    "-good": "undermines",
    "-bad": "holds back",
}


class Pattern(Record):
    """`effects` are those of templates 1 to 4. Only Flee the Flaw's four types have them."""

    slots: dict[str, str]
    effects: tuple[Effect, ...] = ()
    premise: str = ""
    forms: tuple[str, ...]
    unfilled: tuple[str, ...]

    def template(self, effect: Effect | None) -> int | None:
        if not self.effects:
            return None
        return self.effects.index(effect) + 1 if effect else NONE_FITS

    def effect(self, template: int | None) -> Effect | None:
        return self.effects[template - 1] if template and template != NONE_FITS else None


PATTERNS = TypeAdapter(dict[FallacyType, Pattern]).validate_json(
    Path(__file__).with_name("templates.json").read_bytes()
)
EXPLAINED_TYPES = FALLACY_TYPES
SLOTS = tuple(dict.fromkeys(slot for pattern in PATTERNS.values() for slot in pattern.slots))


def named_type(name: str) -> FallacyType:
    """Takes any letter case and separator."""
    for kind in PATTERNS:
        if kind == re.sub(r"[\s-]+", "_", name.strip().lower()):
            return kind
    raise DebatewatchError(f"No type is named {name!r}. Use one of: {', '.join(PATTERNS)}.")


def _worded(forms: Iterable[str], values: Mapping[str, str]) -> str:
    for form in forms:
        if all(name in values for _, name, _, _ in string.Formatter().parse(form) if name):
            return form.format_map(values)
    return ""


def explanation_of(
    kind: FallacyType, effect: Effect | None, slots: Mapping[str, str], *, sure: bool = True
) -> Explanation:
    """Words it by the fullest form that the slots can fill, or says that none fits.

    Unless `sure`, it names no direction: the wrong one would misreport the speaker.
    """
    pattern = PATTERNS[kind]
    values = {name: f"“{words}”" for name, words in slots.items()}
    values |= {"effect": _WORDING[effect] if sure else "has an effect on"} if effect else {}
    if text := _worded(pattern.forms, values):
        return Explanation(
            type=kind, template=pattern.template(effect), slots=dict(slots), text=text
        )
    text = _worded(pattern.unfilled, values)
    return Explanation(type=kind, template=pattern.template(None), slots={}, text=text)
