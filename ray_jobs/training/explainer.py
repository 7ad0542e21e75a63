"""`debatewatch train explainer`: types, templates, slots and phrases, learned together."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from pydantic import Field
from tokenizers import Encoding
from torch.nn import functional

from debatewatch.core.corpora.slot_labels import LETTER
from debatewatch.core.explanations.explainer import QUESTIONS, ExplainerManifest
from debatewatch.core.explanations.spans import Passage
from debatewatch.core.explanations.templates import LOGIC_SLOTS, PHRASE_SLOTS
from debatewatch.core.folders import publishing
from debatewatch.core.models.heads import ENCODER_FOLDER, HEADS_FILE
from debatewatch.core.models.neutral_text import as_caption
from debatewatch.core.records import FALLACY_TYPES
from debatewatch.ray_jobs.training.explainer_lessons import Lesson
from debatewatch.ray_jobs.training.loop import batched_by_length, run_folder
from debatewatch.ray_jobs.training.lora import Adapted
from debatewatch.ray_jobs.training.recipe import Adaptation

_SPAN_HEADS = {"slots": LOGIC_SLOTS, "phrases": PHRASE_SLOTS}
_UNJUDGED = -100


class ExplainerRecipe(Adaptation):
    epochs: int = Field(default=2, ge=1)
    learning_rate: float = 1e-3
    batch_size: int = 16
    max_tokens: int = 192
    most_layers: int | None = 10
    adapted_share_of_layers: float = 0.7
    dropout: bool = False
    caption_share: float = 0.1


def _span_targets(lesson: Lesson, passage: Passage, tokens: Encoding) -> dict[str, list[int]]:
    """Each slot's first and last token. Token 0 stands for its absence."""
    letters = [m.start() for each in passage.bounds for m in LETTER.finditer(passage.text, *each)]
    words, targets = passage.words(tokens), {}
    for slot, span in lesson.spans.items():
        if span is None:
            targets[slot] = [0, 0]
        elif span[0] < span[1] <= len(letters):
            start, end = letters[span[0]], letters[span[1] - 1]
            inside = [word for word in words if word.end > start and word.start <= end]
            if inside and inside[-1].end > end:
                targets[slot] = [inside[0].first_token, inside[-1].last_token]
    return targets


class ExplainerModel(Adapted):
    def __init__(self, recipe: ExplainerRecipe) -> None:
        # The questions have one answer that all types share, and a correction for each type.
        kinds = len(FALLACY_TYPES) + 1
        spans = {name: 2 * len(slots) for name, slots in _SPAN_HEADS.items()}
        super().__init__(recipe, {"types": kinds, "questions": QUESTIONS * kinds} | spans)

    def answers(self, vectors: torch.Tensor, kinds: torch.Tensor) -> torch.Tensor:
        answers = self.heads["questions"](vectors).float().view(len(vectors), -1, QUESTIONS)
        own: torch.Tensor = answers[:, 0] + answers[range(len(vectors)), 1 + kinds]
        return own

    def _template_loss(self, batch: Sequence[Lesson], vectors: torch.Tensor) -> torch.Tensor:
        truth, judged = np.zeros((2, len(batch), QUESTIONS), np.float32)
        for row, (task, *_, effect) in enumerate(batch):
            if effect:
                truth[row], judged[row] = (1, effect[0] == "+", effect[1:] == "good"), 1
            judged[row, 0] = task == "slots"
        kinds = self.target([FALLACY_TYPES.index(each.type) if each.type else 0 for each in batch])
        return functional.binary_cross_entropy_with_logits(
            self.answers(vectors, kinds), self.target(truth), self.target(judged), reduction="sum"
        )

    def loss(self, batch: Sequence[Lesson]) -> torch.Tensor:
        passages = [Passage(each.lines, each.heading) for each in batch]
        tokens, states, vectors = self.read([each.model_input for each in passages])
        kinds = [
            (*FALLACY_TYPES, None).index(each.type) if each.task == "types" else _UNJUDGED
            for each in batch
        ]
        types = self.heads["types"](vectors).float()
        total = 0.5 * functional.cross_entropy(types, self.target(kinds), reduction="sum")
        total += self._template_loss(batch, vectors)
        padding = tokens["attention_mask"][..., None] == 0
        for name, slots in _SPAN_HEADS.items():
            targets = np.full((len(batch), len(slots), 2), _UNJUDGED)
            for row, lesson in enumerate(batch):
                if lesson.task == name:
                    spans = _span_targets(lesson, passages[row], tokens.encodings[row])
                    for slot, ends in spans.items():
                        targets[row, slots.index(slot)] = ends
            logits = self.heads[name](states).float().masked_fill(padding, -1e4)
            truth = self.target(targets.reshape(len(batch), -1))
            total += 0.25 * functional.cross_entropy(logits, truth, reduction="sum")
        return total / len(batch)


def training_steps(lessons: Sequence[Lesson], recipe: ExplainerRecipe) -> list[list[Lesson]]:
    def captioned(lesson: Lesson) -> Lesson:
        lines = [line._replace(text=as_caption(line.text)) for line in lesson.lines]
        return lesson._replace(lines=lines)

    def length(lesson: Lesson) -> int:
        # Coarse, so that a batch mixes its tasks.
        return sum(len(line.text) for line in lesson.lines) // 30

    rng, steps = random.Random(recipe.seed), []
    for _ in range(recipe.epochs):
        varied = [captioned(e) if rng.random() < recipe.caption_share else e for e in lessons]
        steps += batched_by_length(varied, recipe.batch_size, length, rng)
    return steps


def train_explainer(
    lessons: Sequence[Lesson], recipe: ExplainerRecipe, output: Path, work: Path
) -> None:
    model, checkpoint = ExplainerModel(recipe), run_folder(work, recipe, lessons) / "encoder.pt"
    model.fit(training_steps(lessons, recipe), model.loss, checkpoint)
    with publishing(output) as draft:
        model.save_encoder(draft / ENCODER_FOLDER)
        safetensors.torch.save_file(model.heads.state_dict(), draft / HEADS_FILE)
        ExplainerManifest(
            recipe=recipe.model_dump(), types=FALLACY_TYPES, slots=LOGIC_SLOTS, phrases=PHRASE_SLOTS
        ).save(draft)
