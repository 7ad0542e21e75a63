"""The paper's three retrieval queries, built the same way whatever the sentence's label."""

from collections.abc import Sequence
from typing import Literal

from debatewatch.core.records import Relation, Window

QueryForm = Literal["sentence", "relations", "labels"]
_MOST_RELATED = 2
# Longer neighbours would push the sentence itself out of the reranker's window.
_RELATED_WORDS = 30


def build_query(window: Window, relations: Sequence[Relation], form: QueryForm = "labels") -> str:
    """With `labels`, each relation reads `<source> supports|attacks <target>`."""
    sentence = window.sentence
    used = relations[:_MOST_RELATED]
    if form == "sentence" or not used:
        return sentence.text
    texts = {each.seq: " ".join(each.text.split()[:_RELATED_WORDS]) for each in window.context}
    if form == "relations":
        others = (each.target if each.source == sentence.seq else each.source for each in used)
        return " ".join([sentence.text, *(texts[seq] for seq in others)])
    texts[sentence.seq] = sentence.text
    return " ".join(f"{texts[each.source]} {each.label}s {texts[each.target]}" for each in used)
