"""Explains a flag, from its sentence and its context."""

from debatewatch.core.explanations.context import lines_of, plain_question
from debatewatch.core.explanations.explainer import Explainer
from debatewatch.core.explanations.templates import PATTERNS
from debatewatch.core.records import FALLACY_TYPES, Explanation, Result, Window


def explain_flag(explainer: Explainer, window: Window, result: Result) -> Explanation | None:
    """Its slots are the phrases that it quotes. A user's own type has no wording, and gets none."""
    kind = next((kind for kind in FALLACY_TYPES if kind == result.type), None)
    if kind is None:
        return None
    found = explainer.quote(lines_of(window, kind, result.relations), kind, plain_question(window))
    # A template needs an A and a C, and only then is it worth a second pass.
    paired = [found.slots.get(slot, "") for slot in ("A", "C")]
    effect = explainer.logic(". ".join(paired), kind)[0] if all(paired) else None
    return found.model_copy(update={"template": PATTERNS[kind].template(effect)})
