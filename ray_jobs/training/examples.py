"""One labelled sentence, as the detector's models learn from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from debatewatch.core.corpora.elecdeb_labels import Fallacy, LabelledDebate


@dataclass(frozen=True)
class Example:
    """`components` is `None` where they were not annotated. `outside` is not from a debate."""

    text: str
    fallacy: Fallacy | None
    components: set[str] | None
    outside: bool = False


def examples_of(debates: Sequence[LabelledDebate]) -> list[Example]:
    return [
        Example(
            sentence.text,
            debate.fallacies.get(sentence.seq),
            debate.components.get(sentence.seq, set()) if debate.argued else None,
        )
        for debate in debates
        for sentence in debate.sentences[: debate.labelled]
    ]
