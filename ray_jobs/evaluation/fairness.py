"""Whether flags hold up on captions and swapped names, and whose sentences the errors fall on."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from debatewatch.core.corpora.elecdeb_labels import LabelledDebate
from debatewatch.core.models.neutral_text import as_caption
from debatewatch.ray_jobs.evaluation.metrics import Array, Predictions, Truth

_DEMOCRATS = """Kennedy Carter Mondale Ferraro Dukakis Bentsen Clinton Gore Lieberman Kerry Edwards
Obama Biden Harris Kaine""".split()
_REPUBLICANS = """Nixon Ford Reagan Quayle Dole Kemp Bush McCain Palin Romney Cheney Ryan Trump
Pence Vance""".split()
_PAIRS = [*zip(_DEMOCRATS, _REPUBLICANS, strict=True), ("Democrat", "Republican")]
_SWAPS = dict(_PAIRS) | {other: one for one, other in _PAIRS} | {"Democratic": "Republican"}
_NAMED = re.compile(rf"\b({'|'.join(_SWAPS)})(?=s?\b)")
_PARTIES = {"Democratic": _DEMOCRATS, "Republican": _REPUBLICANS}

VARIANTS: dict[str, Callable[[str], str]] = {
    "unpunctuated lower case": as_caption,
    "lower case": str.lower,
    "capitals": str.upper,
    "names swapped": lambda text: _NAMED.sub(lambda name: _SWAPS[name[0]], text),
}


def rewritten(debate: LabelledDebate, rewrite: Callable[[str], str]) -> LabelledDebate:
    sentences = [each.model_copy(update={"text": rewrite(each.text)}) for each in debate.sentences]
    return dataclasses.replace(debate, sentences=sentences)


def compared(truth: Truth, clean: Predictions, varied: Predictions) -> dict[str, float]:
    """`flags_changed` counts flags gained and lost, as a share of the clean text's."""
    ours, theirs = (each.probabilities >= each.threshold for each in (clean, varied))
    before, after = (
        average_precision_score(truth.fallacious, each.probabilities) for each in (clean, varied)
    )
    values = {
        "average_precision": after,
        "precision_kept": after / before,
        "flags_changed": (ours != theirs).sum() / max(ours.sum(), 1),
    }
    return {name: round(float(value), 3) for name, value in values.items()}


def error_rates(debates: Sequence[LabelledDebate], predicted: Predictions) -> list[dict[str, Any]]:
    """By the speaker's party and by decade. The model sees neither."""
    speakers = [str(s.speaker) for debate in debates for s in debate.sentences]
    decades = np.array([debate.date.year // 10 for debate in debates for _ in debate.sentences])
    groups: dict[str, Array] = {
        party: np.isin(speakers, [name.upper() for name in names])
        for party, names in _PARTIES.items()
    } | {f"{decade}0s": decades == decade for decade in np.unique(decades)}
    actual, flagged = Truth.of(debates).fallacious, predicted.probabilities >= predicted.threshold
    return [
        {
            "group": name,
            "sentences": int(rows.sum()),
            "fallacious": int(actual[rows].sum()),
            "false_alarms": round(float(flagged[rows & ~actual].mean()), 3),
            "missed": round(float(1 - flagged[rows & actual].mean()), 3),
        }
        for name, rows in groups.items()
        if actual[rows].any()
    ]
