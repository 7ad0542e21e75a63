"""The models know English only."""

import collections
import functools
import re
from collections.abc import Sequence
from typing import Any

from debatewatch.core.transcripts.findings import Findings, ReadingError

_SAMPLES, _SAMPLE_CHARACTERS, _LEAST_LETTERS = 24, 400, 15
_RULED_OUT, _NO_LANGUAGE = 0.001, "zxx"
# Passages that are full of these are spared the half second that the library takes to load.
_ONLY_ENGLISH = re.compile(
    r"\b(?:the|and|that|this|you|your|they|it|with|have|not|what|would|our|who)\b"
)


def _language(passage: str) -> str:
    """A passage too short or too odd to tell counts as English."""
    passage = passage.lower()
    if len(_ONLY_ENGLISH.findall(passage)) > len(passage.split()) / 14:
        return "en"
    if len(re.sub(r"[\W\d]", "", passage).encode()) < _LEAST_LETTERS:
        return "en"
    chances: dict[str, float] = dict(_identifier().rank(passage))
    likeliest = max(chances, key=chances.__getitem__)
    return likeliest if chances["en"] < _RULED_OUT and likeliest != _NO_LANGUAGE else "en"


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def check_english(texts: Sequence[str], findings: Findings) -> None:
    """Refuses speech that is mostly in another language, judged by passages from all through it."""
    text = " ".join(texts)
    count = min(_SAMPLES, len(text) // _SAMPLE_CHARACTERS) or 1
    starts = (index * len(text) // count for index in range(count))
    found = collections.Counter(_language(text[at : at + _SAMPLE_CHARACTERS]) for at in starts)
    foreign = 1 - found.pop("en", 0) / count
    if not found:
        return
    code = found.most_common(1)[0][0]
    if foreign > 0.5:
        raise ReadingError(
            f"it is not in English (it reads as language {code!r}), and only English can be "
            "scored. Translate it first."
        )
    if foreign >= 0.1:
        message = f"About {foreign:.0%} is not in English ({code!r}), and its scores mean nothing."
        findings.doubt(None, message)
