"""What the context network sees of a window. Training and the monitor share this."""

import bisect
import functools
import math
import re
from collections.abc import Sequence

import numpy as np

from debatewatch.core.models.heads import Floats
from debatewatch.core.models.neutral_text import STAND_IN, neutral_text
from debatewatch.core.records import (
    ASKING_ROLES,
    CONTEXT_SENTENCES,
    RelationLabel,
    Sentence,
    Window,
)

CONTEXT_FILE = "context.onnx"
# The sentence, and then the nearest of its context.
SLOTS = 32
# The network's raw scores for a sentence. `fallacious` follows people's labels and `styled` a
# model's imitation of them; `strength` is the editor's chance again, learned as a logit.
SCORES = ("priority", "strength", "fallacious", "styled", "checkable", "claim", "premise")
# Class 0 is no relation. The rest give the label, and whether the later sentence is the source.
RELATION_CLASSES: tuple[tuple[RelationLabel, bool], ...] = (
    ("support", True),
    ("support", False),
    ("attack", True),
    ("attack", False),
)
_REPLY_STAGES = (1, 2, 3, 4, 6, 9, 14)
_OWN_TRAITS = 12
TRAITS = _OWN_TRAITS + CONTEXT_SENTENCES + 2 + len(_REPLY_STAGES) + 2
_COMMON = frozenset(
    """about after again also becau been befor being could does doing every from going have here
    into just know like look made make many more much only other over peopl presi said say shoul
    some than that their them then there these they thing think this those very want well were
    what when where which will with would years your""".split()
)


@functools.lru_cache(1 << 16)
def _wording(text: str) -> tuple[frozenset[str], float]:
    """Its content words and its length, with names masked as they are for the encoder."""
    text = neutral_text(text)
    stems = frozenset(word[:5] for word in re.findall(r"\w{4,}", text.lower()))
    return stems - _COMMON - {STAND_IN.lower()}, math.log1p(text.count(" ")) / 2


def slots_of(window: Window) -> list[Sentence]:
    """The question is kept however long ago it was put."""
    asked = {each.seq for each in window.question}
    nearest = sorted(window.context, key=lambda each: (each.seq not in asked, -each.seq))
    return [window.sentence, *nearest[: SLOTS - 1]]


def traits_of(window: Window, slots: Sequence[Sentence]) -> Floats:
    """For each slot: who said it and when, and the words that it shares. Never who they are."""
    current = window.sentence
    asked = {each.seq for each in window.question}
    wordings = [_wording(each.text) for each in slots]
    words = wordings[0][0]
    topic = frozenset().union(*(_wording(each.text)[0] for each in window.question))
    changes = (each.seq for each in reversed(window.earlier) if each.speaker != current.speaker)
    turn_after = next(changes, current.seq - CONTEXT_SENTENCES - 1)
    traits = np.zeros((SLOTS, TRAITS), np.float32)
    traits[: len(slots), :_OWN_TRAITS] = [
        (
            1.0,
            each.speaker == current.speaker,
            each.seq > turn_after,
            each.seq == turn_after + 1,
            each.seq == turn_after,
            each.seq in asked,
            each.role in ASKING_ROLES,
            each.text.endswith("?"),
            math.log1p(current.seq - each.seq) / 2,
            length,
            math.log1p(len(words & content)),
            math.log1p(len(topic & content)),
        )
        for each, (content, length) in zip(slots, wordings, strict=True)
    ]
    distances = [min(current.seq - each.seq, CONTEXT_SENTENCES + 1) for each in slots]
    traits[range(len(slots)), np.add(distances, _OWN_TRAITS)] = 1
    stage = 1 + bisect.bisect_right(_REPLY_STAGES, window.replied) if asked else 0
    traits[: len(slots), -1 - stage] = 1
    return traits
