"""`debatewatch train prompted`: Flee the Flaw's LoRA fine-tuning of a language model."""

import random
from collections.abc import Sequence
from pathlib import Path

import more_itertools

from debatewatch.core.corpora.arguments import Argument
from debatewatch.core.explanations.prompts import Style, answer_of, prompt_of
from debatewatch.ray_jobs.training.language_model import LanguageModel
from debatewatch.ray_jobs.training.loop import fit

_LEARNING_RATE = 2e-4
_BATCH = 4


def fine_tune(
    model: LanguageModel,
    arguments: Sequence[Argument],
    style: Style,
    *,
    epochs: int,
    seed: int,
    checkpoint: Path,
) -> None:
    taught = [(prompt_of(a.text, a.type, style), answer_of(a)) for a in arguments if a.type]
    rng = random.Random(seed)
    shuffled = (exchange for _ in range(epochs) for exchange in rng.sample(taught, len(taught)))
    model.add_adapter(seed)
    steps = list(more_itertools.chunked(shuffled, _BATCH))
    fit(
        model.model,
        steps,
        model.loss,
        learning_rate=_LEARNING_RATE,
        seed=seed,
        checkpoint=checkpoint,
    )
