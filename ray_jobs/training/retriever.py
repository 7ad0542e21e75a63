"""Adapts a sentence embedder to debates, by drawing related sentences together."""

import random
from pathlib import Path

import more_itertools
import torch
from sentence_transformers import SentenceTransformer

from debatewatch.core.corpora.elecdeb import Archive, split_of
from debatewatch.core.corpora.elecdeb_labels import load_debate
from debatewatch.core.folders import publishing
from debatewatch.ray_jobs.training.loop import fit, run_folder
from debatewatch.ray_jobs.training.recipe import RetrieverRecipe

Pair = tuple[str, str]
_SCALE = 20.0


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

    def embed(texts: tuple[str, ...]) -> torch.Tensor:
        features = model.preprocess(list(texts))
        moved = {k: v.to(model.device) if torch.is_tensor(v) else v for k, v in features.items()}
        return torch.nn.functional.normalize(model(moved)["sentence_embedding"])

    def loss(batch: list[Pair]) -> torch.Tensor:
        sources, targets = map(embed, zip(*batch, strict=True))
        matches = torch.arange(len(batch), device=model.device)
        return torch.nn.functional.cross_entropy(_SCALE * sources @ targets.T, matches)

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
