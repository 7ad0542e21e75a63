"""Fine-tunes the sentence encoder on fallacies, their types and spans, claims and premises."""

import dataclasses
import random
from collections.abc import Sequence
from pathlib import Path

import more_itertools
import torch
from torch.nn import functional

from debatewatch.core.models.neutral_text import STAND_IN, as_caption, neutral_text
from debatewatch.core.records import CORPUS_TYPES
from debatewatch.ray_jobs.training.examples import Example
from debatewatch.ray_jobs.training.loop import batched_by_length
from debatewatch.ray_jobs.training.lora import Adapted
from debatewatch.ray_jobs.training.recipe import Recipe

_COMPONENTS = ("claim", "premise")
_IGNORED = -100
# Varied stand-ins teach the encoder to ignore the names that no list covers.
_STAND_INS = (STAND_IN,) * 4 + tuple("Okafor Larsen Patel Moreno Novak Chen Weiss Byrne".split())


class MultiTaskEncoder(Adapted):
    def __init__(self, recipe: Recipe, subtypes: Sequence[str]) -> None:
        # Other corpora draw the line elsewhere, so they have a second output of their own.
        sizes = {"fallacy": 2, "types": len(CORPUS_TYPES), "subtypes": len(subtypes)}
        super().__init__(recipe, sizes | {"components": len(_COMPONENTS), "span": 1})
        self.subtypes = list(subtypes)

    def _span_loss(
        self, batch: Sequence[Example], offsets: list[list[tuple[int, int]]], states: torch.Tensor
    ) -> torch.Tensor:
        total = states.new_zeros(())
        for example, places, row in zip(batch, offsets, states, strict=True):
            words = example.fallacy and example.fallacy.words
            if words and (start := example.text.find(words)) >= 0:
                real = [index for index, (first, last) in enumerate(places) if last > first]
                inside = [float(start < places[index][1] <= start + len(words)) for index in real]
                logits = self.heads["span"](row[real])[:, 0].float()
                total += functional.binary_cross_entropy_with_logits(logits, self.target(inside))
        return total

    def loss(self, batch: Sequence[Example]) -> torch.Tensor:
        tokens, states, vectors = self.read([example.text for example in batch])
        logits = {name: head(vectors).float() for name, head in self.heads.items()}
        fallacies = [example.fallacy for example in batch]
        types = self.target([CORPUS_TYPES.index(f.type) if f else _IGNORED for f in fallacies])
        subtypes = self.target(
            [self.subtypes.index(f.subtype) if f and f.subtype else _IGNORED for f in fallacies]
        )
        components = self.target(
            [[float(kind in (each.components or ())) for kind in _COMPONENTS] for each in batch]
        )
        argued = self.target([[float(each.components is not None)] for each in batch])
        scores = logits["fallacy"].gather(1, self.target([[int(each.outside)] for each in batch]))
        binary = functional.binary_cross_entropy_with_logits
        total: torch.Tensor = (
            binary(scores[:, 0], (types != _IGNORED).float(), reduction="sum")
            + 0.7 * functional.cross_entropy(logits["types"], types, reduction="sum")
            + 0.3 * functional.cross_entropy(logits["subtypes"], subtypes, reduction="sum")
            + 0.2 * binary(logits["components"], components, weight=argued, reduction="sum")
            + 0.5 * self._span_loss(batch, [each.offsets for each in tokens.encodings], states)
        )
        return total / len(batch)


def _varied(example: Example, recipe: Recipe, rng: random.Random) -> Example:
    stand_in, caption = rng.choice(_STAND_INS), rng.random() < recipe.caption_share

    def vary(text: str) -> str:
        neutral = neutral_text(text, stand_in)
        return as_caption(neutral) if caption else neutral

    fallacy = example.fallacy
    if fallacy and fallacy.words:
        fallacy = dataclasses.replace(fallacy, words=vary(fallacy.words))
    return dataclasses.replace(example, text=vary(example.text), fallacy=fallacy)


def plan_batches(
    examples: Sequence[Example], warm_up: Sequence[Example], recipe: Recipe
) -> list[list[Example]]:
    """Every step: each epoch has all fallacies and fresh negatives, batched by length.

    `warm_up` is seen once, in the first half, so that the debates have the last word.
    """
    rng = random.Random(recipe.seed)
    positives = [example for example in examples if example.fallacy]
    negatives = [example for example in examples if not example.fallacy]
    rng.shuffle(negatives)
    quota = recipe.negatives_per_positive * sum(not example.outside for example in positives)
    quota = min(len(negatives), quota)
    shares = more_itertools.divide((recipe.epochs + 1) // 2, rng.sample(warm_up, len(warm_up)))
    steps = []
    for epoch in range(recipe.epochs):
        drawn = [negatives[(epoch * quota + index) % len(negatives)] for index in range(quota)]
        drawn += shares[epoch] if epoch < len(shares) else ()
        varied = [_varied(example, recipe, rng) for example in positives + drawn]
        steps += batched_by_length(varied, recipe.batch_size, lambda each: len(each.text), rng)
    return steps


def train_encoder(
    examples: Sequence[Example], warm_up: Sequence[Example], recipe: Recipe, checkpoint: Path
) -> MultiTaskEncoder:
    subtypes = {example.fallacy.subtype for example in examples if example.fallacy}
    model = MultiTaskEncoder(recipe, sorted(filter(None, subtypes)))
    model.fit(plan_batches(examples, warm_up, recipe), model.loss, checkpoint)
    return model
