"""Adapts a sentence embedder to debates, by drawing related sentences together."""

import random
from pathlib import Path

import more_itertools
import torch
from sentence_transformers import SentenceTransformer
from tqdm import tqdm

from core.corpora.elecdeb import Archive, split_of
from core.corpora.elecdeb_labels import load_debate
from core.folders import publishing

_BATCH, _LEARNING_RATE, _SCALE = 32, 2e-5, 20.0


def related_pairs(archive: Archive) -> list[tuple[str, str]]:
    """Sentences joined by an annotated relation, from the train split alone."""
    debates = (load_debate(archive, date) for date in archive.dates if split_of(date) == "train")
    return [
        (debate.sentences[source].text, debate.sentences[target].text)
        for debate in debates
        for source, target in debate.relations
    ]


def train_retriever(pairs: list[tuple[str, str]], base: str, epochs: int, output: Path) -> None:
    """The other pairs of a batch are the negatives. The output folder works as an `--embedder`."""
    torch.manual_seed(0)
    rng = random.Random(0)
    model = SentenceTransformer(base).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=_LEARNING_RATE)

    def embed(texts: tuple[str, ...]) -> torch.Tensor:
        features = model.preprocess(list(texts))
        moved = {k: v.to(model.device) if torch.is_tensor(v) else v for k, v in features.items()}
        return torch.nn.functional.normalize(model(moved)["sentence_embedding"])

    shuffled = [pair for _ in range(epochs) for pair in rng.sample(pairs, len(pairs))]
    for batch in tqdm(list(more_itertools.chunked(shuffled, _BATCH)), "Training the retriever"):
        sources, targets = map(embed, zip(*batch, strict=True))
        matches = torch.arange(len(batch), device=model.device)
        torch.autograd.backward(
            torch.nn.functional.cross_entropy(_SCALE * sources @ targets.T, matches)
        )
        optimizer.step()
        optimizer.zero_grad()
    with publishing(output) as draft:
        model.save(str(draft), create_model_card=False)
