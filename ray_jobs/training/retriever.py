"""Adapts a sentence embedder to debates, by drawing related sentences together."""

import random
from pathlib import Path

import more_itertools
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss
from sentence_transformers.util import batch_to_device

from debatewatch.core.corpora.elecdeb import Archive, split_of
from debatewatch.core.corpora.elecdeb_labels import load_debate
from debatewatch.core.folders import publishing
from debatewatch.ray_jobs.training.loop import fit, run_folder
from debatewatch.ray_jobs.training.recipe import RetrieverRecipe

Pair = tuple[str, str]


def related_pairs(archive: Archive) -> list[Pair]:
    """Sentences joined by an annotated relation, from the train split alone."""
    debates = (load_debate(archive, date) for date in archive.dates if split_of(date) == "train")
    return [
        (debate.sentences[source].text, debate.sentences[target].text)
        for debate in debates
        for source, target in debate.relations
    ]


def train_retriever(pairs: list[Pair], recipe: RetrieverRecipe, output: Path, work: Path) -> None:
    """The other pairs of a batch are the negatives. The output folder works as an `--embedder`."""
    rng, model = random.Random(recipe.seed), SentenceTransformer(recipe.base)
    ranking_loss = MultipleNegativesRankingLoss(model)

    def loss(batch: list[Pair]) -> torch.Tensor:
        sides = [model.preprocess(list(texts)) for texts in zip(*batch, strict=True)]
        value: torch.Tensor = ranking_loss([batch_to_device(s, model.device) for s in sides], None)
        return value

    shuffled = [pair for _ in range(recipe.epochs) for pair in rng.sample(pairs, len(pairs))]
    fit(
        model,
        list(more_itertools.chunked(shuffled, recipe.batch_size)),
        loss,
        learning_rate=recipe.learning_rate,
        seed=recipe.seed,
        checkpoint=run_folder(work, recipe, pairs) / "retriever.pt",
    )
    with publishing(output) as draft:
        model.save(str(draft), create_model_card=False)
