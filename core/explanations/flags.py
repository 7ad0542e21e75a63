"""Explains a flag, from its sentence and its context."""

from debatewatch.core.explanations.explainer import Explainer
from debatewatch.core.explanations.templates import NONE_FITS
from debatewatch.core.records import FALLACY_TYPES, Explanation, Result, Window


def explain_flag(explainer: Explainer, window: Window, result: Result) -> Explanation | None:
    """If no template fits the sentence alone, the speaker's closest related one may complete it."""
    kind = next((kind for kind in FALLACY_TYPES if kind == result.type), None)
    if kind is None:
        return None
    alone = explainer.explain(result.text, kind)
    own = {each.seq: each.text for each in window.earlier if each.speaker == result.speaker}
    supports = (min(r.source, r.target) for r in result.relations if r.label == "support")
    related = next((own[seq] for seq in supports if seq in own), None)
    if alone.template != NONE_FITS or related is None:
        return alone
    joined = explainer.explain(f"{related}\n{result.text}", kind)
    return joined if any(words in result.text for words in joined.slots.values()) else alone
