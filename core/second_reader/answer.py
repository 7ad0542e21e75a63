"""The schema of the second reader's answer, and the checks that it must pass."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.explanations.endpoint import Reply
from debatewatch.core.explanations.phrases import drops_negation
from debatewatch.core.explanations.spans import verbatim
from debatewatch.core.explanations.templates import PATTERNS, Effect, template_of
from debatewatch.core.records import FallacyType, SecondReading
from debatewatch.core.second_reader.case import Case

_LONGEST_TEXT = 800
_QUOTED = re.compile(
    r"""["“«„]([^"”»“]+)(?:["”»“]|$)|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)"""
)
_CLOSED = ConfigDict(json_schema_extra={"additionalProperties": False})
# Without limits in the schema, a small model can repeat itself until the call times out.
_Slot = Annotated[str, Field(json_schema_extra={"maxLength": 100})]


class NonsenseError(DebatewatchError):
    """The model answered, but not in the schema."""


class _Slots(BaseModel):
    model_config = _CLOSED
    A: _Slot
    C: _Slot
    A_part: _Slot
    C_part: _Slot
    X: _Slot


# The reasons come first, so that the score is written with them in view.
class _Answer(BaseModel):
    model_config = _CLOSED
    explanation: str = Field(json_schema_extra={"maxLength": 450})
    passages: list[int] = Field(json_schema_extra={"maxItems": 5})
    type: Literal[FallacyType, "none"]
    effect: Literal[Effect, "none"]
    slots: _Slots
    score: int = Field(ge=0, le=100)


SCHEMA = _Answer.model_json_schema()


def _fairly_quoted(quote: str, sources: list[str]) -> bool:
    """Each piece between ellipses is in one source, and has not lost a negation."""
    pieces = [each for each in re.split(r"…|\.{3}", quote) if re.search(r"\w", each)]

    def has(source: str, piece: str) -> bool:
        return any(not drops_negation(source, at.start()) for at in verbatim(source, piece))

    return any(all(has(source, piece) for piece in pieces) for source in sources)


def _parsed(text: str) -> _Answer:
    # A server that does not enforce the schema may let a model put fences around it.
    try:
        return _Answer.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        raise NonsenseError(f"The answer is not in the schema ({describe(error)[:200]}).") from None


def checked_reading(reply: Reply, case: Case, model: str) -> SecondReading:
    """What fails a check is left out, and named in `rejected`."""
    answer, evidence, rejected = _parsed(reply.text), case.flag.evidence, []
    kind = None if answer.type == "none" else answer.type

    text = " ".join("".join(c if c.isprintable() else " " for c in answer.explanation).split())
    if len(text) > _LONGEST_TEXT or not all(
        _fairly_quoted(one or other, case.sources) for one, other in _QUOTED.findall(text)
    ):
        text = ""
        rejected.append("text")

    cited = [evidence[n - 1].id for n in dict.fromkeys(answer.passages) if 0 < n <= len(evidence)]
    if len(cited) < len(set(answer.passages)):
        rejected.append("passages")

    given = {name.replace("_part", "'"): words for name, words in answer.slots if words.strip()}
    asked = [name for name in (PATTERNS[kind].logic if kind else ()) if name in given]
    said = case.sources[0]
    slots = {name: at[0][0] for name in asked if (at := verbatim(said, given[name]))}
    if len(slots) < len(asked):
        rejected.append("slots")

    effect = None if answer.effect == "none" else answer.effect
    template, slots = template_of(kind, effect, slots) if kind else (None, {})
    return SecondReading(
        model=model,
        score=answer.score / 100,
        type=kind,
        template=template,
        slots=slots,
        text=text,
        passages=tuple(cited),
        rejected=tuple(rejected),
        tokens_in=reply.tokens_in,
        tokens_out=reply.tokens_out,
    )
