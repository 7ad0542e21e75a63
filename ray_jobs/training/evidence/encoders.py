"""Adapts the claims encoder, which finds passages, and the judge, which reads them."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import more_itertools
import torch
import transformers
from torch.nn import functional

from debatewatch.core.folders import publishing
from debatewatch.core.queries import Claim
from debatewatch.kb.documents import Passage
from debatewatch.kb.judge import excerpt
from debatewatch.kb.rerankers import RERANKERS
from debatewatch.ray_jobs.training.evidence.lessons import Lesson
from debatewatch.ray_jobs.training.export import measure_scales
from debatewatch.ray_jobs.training.loop import DEVICE, batched_by_length, run_folder
from debatewatch.ray_jobs.training.lora import Adapted
from debatewatch.ray_jobs.training.recipe import Adaptation

# The chance of helping that each grade stands for.
_WORTH = (0.0, 0.08, 0.8, 1.0)
_TEMPERATURE = 0.05
# Users' checks may have no headline, and a typed query has no speaker or lead-up.
_HEADLESS_SHARE, _BARE_SHARE = 0.3, 0.05
# Of the claims that nothing helped, the judge reads this share in each epoch.
_FRUITLESS_SHARE = 0.4

Pair = tuple[str, str, float]


class ClaimsRecipe(Adaptation):
    base: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = 2
    learning_rate: float = 5e-4
    batch_size: int = 48
    max_tokens: int = 128
    dropout: bool = False
    lora_rank: int = 32
    adapted_share_of_layers: float = 1.0


class JudgeRecipe(ClaimsRecipe):
    base: str = RERANKERS["accurate"][0]
    epochs: int = 3
    batch_size: int = 32


def _texts(claim: Claim, passages: Sequence[Passage], rng: random.Random) -> list[str]:
    """The claim and then each passage, as the monitor would read them."""
    if rng.random() < _BARE_SHARE:
        claim = Claim(claim.text)
    if rng.random() < _HEADLESS_SHARE:
        bare = {"title": ""}
        passages = [e.model_copy(update=bare) if e.kind == "fact_check" else e for e in passages]
    return [claim.asked, *(excerpt(each, claim) for each in passages)]


class _ClaimsEncoder(Adapted):
    def steps(self, lessons: Sequence[Lesson], rng: random.Random) -> list[list[list[str]]]:
        triples = [
            _texts(claim, [rng.choice(helpful)[0], rng.choice(useless)[0]], rng)
            for claim, helpful, useless in lessons
            if helpful and useless
        ]
        rng.shuffle(triples)
        return list(more_itertools.chunked(triples, self.recipe.batch_size))

    def loss(self, batch: Sequence[Sequence[str]]) -> torch.Tensor:
        """Each claim must pick its own passage from all those of the batch."""
        vectors = functional.normalize(self.packed_vectors(list(more_itertools.interleave(*batch))))
        with torch.autocast(DEVICE.type, enabled=False):
            alike = vectors[: len(batch)] @ vectors[len(batch) :].T
        return functional.cross_entropy(alike / _TEMPERATURE, self.target(range(len(batch))))


class _Judge(Adapted):
    architecture = transformers.AutoModelForSequenceClassification

    def steps(self, lessons: Sequence[Lesson], rng: random.Random) -> list[list[Pair]]:
        pairs: list[Pair] = []
        for claim, helpful, useless in lessons:
            if helpful or rng.random() < _FRUITLESS_SHARE:
                drawn = helpful + rng.sample(useless, min(len(useless), max(1, len(helpful))))
                asked, *texts = _texts(claim, [passage for passage, _ in drawn], rng)
                pairs += [(asked, t, _WORTH[g]) for t, (_, g) in zip(texts, drawn, strict=True)]

        def length(pair: Pair) -> int:
            return len(self.tokenizer.tokenize(pair[0] + pair[1])) // 4

        return batched_by_length(pairs, self.recipe.batch_size, length, rng)

    def loss(self, batch: Sequence[Pair]) -> torch.Tensor:
        claims, passages, worth = map(list, zip(*batch, strict=True))
        cutting = {"padding": True, "truncation": True, "max_length": self.recipe.max_tokens}
        tokens = self.tokenizer(claims, passages, return_tensors="pt", **cutting).to(DEVICE)
        logits = self.adapted(**tokens).logits[:, 0].float()
        return functional.binary_cross_entropy_with_logits(logits, self.target(worth))


def train_encoder(
    lessons: Sequence[Lesson], recipe: ClaimsRecipe, output: Path, work: Path
) -> None:
    model: Any = (_Judge if isinstance(recipe, JudgeRecipe) else _ClaimsEncoder)(recipe, {})
    rng = random.Random(recipe.seed)
    steps = [step for _ in range(recipe.epochs) for step in model.steps(lessons, rng)]
    model.fit(steps, model.loss, run_folder(work, recipe, steps) / "adapter.pt")
    with publishing(output) as draft:
        model.save_encoder(draft)
        measure_scales(draft, [" ".join(step[0][:2]) for step in steps])
