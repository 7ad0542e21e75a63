"""`debatewatch train explainer`: types, templates and slots, learned together."""

import difflib
import random
from collections.abc import Sequence
from pathlib import Path

import more_itertools
import safetensors.torch
import torch
from torch.nn import functional

from debatewatch.core.corpora.arguments import (
    Argument,
    flee_the_flaw,
    model_labelled,
    model_written,
)
from debatewatch.core.corpora.elecdeb import Archive
from debatewatch.core.corpora.elecdeb_labels import letters_and_digits, load_split
from debatewatch.core.explanations.explainer import QUESTIONS, ExplainerManifest
from debatewatch.core.explanations.spans import LONGEST_SLOT_WORDS, Word, model_input, words_in
from debatewatch.core.explanations.templates import PATTERNS, SLOTS
from debatewatch.core.folders import publishing
from debatewatch.core.models.heads import ENCODER_FOLDER, HEADS_FILE
from debatewatch.core.models.neutral_text import as_caption
from debatewatch.core.records import FALLACY_TYPES
from debatewatch.ray_jobs.training.loop import run_folder
from debatewatch.ray_jobs.training.lora import Adapted
from debatewatch.ray_jobs.training.recipe import ExplainerRecipe

_CLOSE_ENOUGH = 0.65
_PLAIN_SENTENCES = 120
_SLOT_OF_SPAN = {"appeal_to_emotion": "words", "ad_hominem": "words", "slogan": "slogan"}


def closest_span(text: str, words: Sequence[Word], slot: str) -> tuple[int, int] | None:
    """The first and last word of the likest span: annotators often retyped or shortened theirs."""
    matcher = difflib.SequenceMatcher(b=letters_and_digits(slot), autojunk=False)
    best, span = _CLOSE_ENOUGH, None
    for first in range(len(words)):
        for last in range(first, min(first + LONGEST_SLOT_WORDS, len(words))):
            matcher.set_seq1(letters_and_digits(text[words[first].start : words[last].end]))
            if matcher.quick_ratio() > best and (ratio := matcher.ratio()) > best:
                best, span = ratio, (first, last)
    return span


class _Model(Adapted):
    def __init__(self, recipe: ExplainerRecipe) -> None:
        # The questions have one answer that all types share, and a correction for each type.
        kinds = len(FALLACY_TYPES) + 1
        super().__init__(
            recipe, {"types": kinds, "questions": QUESTIONS * kinds, "slots": 2 * len(SLOTS)}
        )

    def _slots_loss(
        self, argument: Argument, words: Sequence[Word], states: torch.Tensor
    ) -> torch.Tensor:
        total = states.new_zeros(())
        if argument.type is None or (PATTERNS[argument.type].effects and not argument.effect):
            return total
        columns = self.heads["slots"](states).float().view(len(states), len(SLOTS), 2)
        places = [[0, *(w.first_token for w in words)], [0, *(w.last_token for w in words)]]
        for slot in PATTERNS[argument.type].slots:
            given = argument.slots.get(slot)
            span = (-1, -1) if given is None else closest_span(argument.text, words, given)
            for side, word in enumerate(span or ()):
                total -= columns[places[side], SLOTS.index(slot), side].log_softmax(0)[word + 1] / 2
        return total

    def _template_loss(self, argument: Argument, vector: torch.Tensor) -> torch.Tensor:
        if argument.type is None or not PATTERNS[argument.type].effects:
            return vector.new_zeros(())
        answers = self.heads["questions"](vector).float().view(-1, QUESTIONS)
        own, effect = (
            answers[0] + answers[1 + FALLACY_TYPES.index(argument.type)],
            argument.effect,
        )
        truth = [1.0, float(effect[0] == "+"), float(effect[1:] == "good")] if effect else [0.0]
        return functional.binary_cross_entropy_with_logits(
            own[: len(truth)], self.target(truth), reduction="sum"
        )

    def loss(self, batch: Sequence[Argument]) -> torch.Tensor:
        tokens, states, vectors = self.read([model_input(each.text) for each in batch])
        kinds = self.target([(*FALLACY_TYPES, None).index(each.type) for each in batch])
        types = self.heads["types"](vectors).float()
        total = 0.5 * functional.cross_entropy(types, kinds, reduction="sum")
        for row, argument in enumerate(batch):
            words = words_in(argument.text, tokens.encodings[row])
            total += 0.5 * self._slots_loss(argument, words, states[row])
            total += self._template_loss(argument, vectors[row])
        return total / len(batch)


def _from_debates(archive: Archive) -> list[Argument]:
    """Fallacies whose labelled span is a phrase, and some sentences with no fallacy."""
    phrases, plain = [], []
    for debate in load_split(archive, "train"):
        for sentence in debate.sentences[: debate.labelled]:
            if (fallacy := debate.fallacies.get(sentence.seq)) is None:
                plain.append(Argument(sentence.text, None, None, {}))
            elif fallacy.words and (slot := _SLOT_OF_SPAN.get(fallacy.type)):
                # An empty slot is not judged, where a missing one would be taught as absent.
                slots = dict.fromkeys(PATTERNS[fallacy.type].slots, "") | {slot: fallacy.words}
                phrases.append(Argument(sentence.text, fallacy.type, None, slots))
    return phrases + random.Random(0).sample(plain, min(len(plain), _PLAIN_SENTENCES))


def training_arguments(archive: Archive) -> list[Argument]:
    corpus = flee_the_flaw(archive.data, "Train")
    return [*corpus, *model_labelled(archive.data), *model_written(), *_from_debates(archive)]


def train_explainer(
    arguments: Sequence[Argument], recipe: ExplainerRecipe, output: Path, work: Path
) -> None:
    rng, steps = random.Random(recipe.seed), []
    for _ in range(recipe.epochs):
        varied = [
            each._replace(text=as_caption(each.text))
            if rng.random() < recipe.caption_share
            else each
            for each in arguments
        ]
        varied.sort(key=lambda each: len(each.text) + rng.uniform(0, 20))
        batches = list(more_itertools.chunked(varied, recipe.batch_size))
        steps += rng.sample(batches, len(batches))
    model = _Model(recipe)
    model.fit(steps, model.loss, run_folder(work, recipe, arguments) / "encoder.pt")
    with publishing(output) as draft:
        model.save_encoder(draft / ENCODER_FOLDER)
        safetensors.torch.save_file(model.heads.state_dict(), draft / HEADS_FILE)
        ExplainerManifest(recipe=recipe.model_dump(), types=FALLACY_TYPES).save(draft)
