"""Trains the encoder and the context network together, on every kind of label at once."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from debatewatch.core.corpora.editor_labels import POSITIVE
from debatewatch.core.corpora.taught import Labels, Taught
from debatewatch.core.models.context import RELATION_CLASSES, SCORES, SLOTS, slots_of, traits_of
from debatewatch.core.models.neutral_text import neutral_text
from debatewatch.core.records import CORPUS_TYPES, Sentence, Window
from debatewatch.ray_jobs.training.detector.batches import (
    Guise,
    Stretch,
    party_scales,
    windows_in_guise,
)
from debatewatch.ray_jobs.training.detector.network import ABSENT, ContextNetwork
from debatewatch.ray_jobs.training.lora import Adapted
from debatewatch.ray_jobs.training.recipe import Recipe

_IGNORED = -100
# `strength` is centred on this logit, the usual one, so that training need not begin by finding it.
_USUAL_LOGIT = -3.0


class _Case(NamedTuple):
    debate: Taught
    slots: list[Sentence]
    labels: Labels


def _relation_classes(case: _Case) -> list[int]:
    classes = [_IGNORED] * SLOTS
    if (annotated := case.debate.relations) is not None:
        later = case.slots[0].seq
        for slot, earlier in enumerate(case.slots[1:], start=1):
            classes[slot] = 0
            for from_later, ends in ((True, (later, earlier.seq)), (False, (earlier.seq, later))):
                if ends in annotated:
                    classes[slot] = 1 + RELATION_CLASSES.index((annotated[ends], from_later))
    return classes


def _denied_slots(case: _Case) -> list[bool]:
    """The right answers. Every slot is one if the label is unknown or its target out of reach."""
    denies = case.labels.denies
    right = [denies == set(), *(each.seq in (denies or ()) for each in case.slots[1:])]
    return right + [False] * (SLOTS - len(right)) if any(right) else [True] * SLOTS


class Learner(Adapted):
    def __init__(self, recipe: Recipe, debates: Sequence[Taught], types: tuple[str, ...]) -> None:
        super().__init__(recipe, {})
        self._recipe, self._debates, self.types = recipe, debates, types
        width = self.adapted.config.hidden_size
        self.context = ContextNetwork(width, len(types), recipe.context_layers)
        self._scales = party_scales(debates, recipe.party_balance)
        self._windows = functools.cache(self._in_guise)

    def _in_guise(self, debate: int, guise: Guise) -> list[Window]:
        return windows_in_guise(self._debates[debate], guise)

    def run(self, windows: Sequence[tuple[Window, str]]) -> tuple[torch.Tensor, ...]:
        """The logits of each window, given with its stand-in. A shared sentence is read once."""
        texts: dict[str, int] = {}
        rows, traits = np.zeros((len(windows), SLOTS), np.int64), []
        for row, (window, stand_in) in zip(rows, windows, strict=True):
            slots = slots_of(window)
            neutral = (neutral_text(each.text, stand_in) for each in slots)
            row[: len(slots)] = [texts.setdefault(text, len(texts)) for text in neutral]
            traits.append(traits_of(window, slots))
        vectors = functional.embedding(self.target(rows), self.packed_vectors(list(texts)))
        logits: tuple[torch.Tensor, ...] = self.context(vectors, self.target(np.stack(traits)))
        return logits

    def _score_targets(self, labels: Labels) -> list[float | None]:
        """In the order of `SCORES`."""
        priority = strength = labels.priority
        if priority is not None:
            odds = priority / (1 - priority) * self._scales.get(labels.party, 1)
            priority, strength = odds / (1 + odds), math.log(odds) - _USUAL_LOGIT
        parts = labels.components
        claim, premise = (None if parts is None else n in parts for n in ("claim", "premise"))
        styled = labels.styled and labels.styled.chance
        return [priority, strength, labels.fallacious, styled, labels.checkable, claim, premise]

    def _scores_loss(self, cases: Sequence[_Case], logits: torch.Tensor) -> torch.Tensor:
        targets = self.target(np.array([self._score_targets(c.labels) for c in cases], np.float32))
        known, targets = ~targets.isnan(), targets.nan_to_num()
        squared = self.target([name == "strength" for name in SCORES])
        binary = functional.binary_cross_entropy_with_logits(
            logits, targets.clamp(0, 1), reduction="none"
        )
        losses = torch.where(squared, (logits - targets) ** 2, binary)
        return (losses * known * self.target([self._recipe.weights[n] for n in SCORES])).sum()

    def _types_loss(
        self, cases: Sequence[_Case], types: torch.Tensor, corpus_types: torch.Tensor
    ) -> torch.Tensor:
        """A type counts in full where an editor would write it up, and less below."""
        ours, theirs = (np.zeros(each.shape, np.float32) for each in (types, corpus_types))
        for row, labels in enumerate(case.labels for case in cases):
            for kind, chance in labels.types.items():
                ours[row, self.types.index(kind)] = chance / max(labels.priority or 0, POSITIVE)
            if labels.styled and labels.styled.type in CORPUS_TYPES:
                theirs[row, CORPUS_TYPES.index(labels.styled.type)] = labels.styled.chance
            if labels.corpus_type in CORPUS_TYPES:
                theirs[row, CORPUS_TYPES.index(labels.corpus_type)] += 1
        summed = functools.partial(functional.cross_entropy, reduction="sum")
        return summed(types, self.target(ours)) + summed(corpus_types, self.target(theirs))

    def loss(self, step: Sequence[Stretch]) -> torch.Tensor:
        cases, windows = [], []
        for stretch in step:
            debate, guised = (
                self._debates[stretch.debate],
                self._windows(stretch.debate, stretch.guise),
            )
            for seq in stretch.seqs:
                cases.append(_Case(debate, slots_of(guised[seq]), debate.labels[seq]))
                windows.append((guised[seq], stretch.stand_in))
        scores, types, corpus_types, relations, denials = self.run(windows)
        # Written exchanges are denser in fallacies, which must not be put down to their style.
        written = self.target([[float(case.debate.written)] for case in cases])
        boosted = self.target([float(name in ("priority", "strength")) for name in SCORES])
        scores = scores + self._recipe.written_offset * written * boosted
        classes = self.target(np.array(list(map(_relation_classes, cases))))
        related = functional.cross_entropy(
            relations.flatten(0, 1), classes.flatten(), reduction="sum"
        )
        wrong = ~self.target(np.array(list(map(_denied_slots, cases))))
        denied = -denials.log_softmax(1).masked_fill(wrong, ABSENT).logsumexp(1).sum()
        weights = self._recipe.weights
        total = (
            self._scores_loss(cases, scores)
            + weights["types"] * self._types_loss(cases, types, corpus_types)
            + weights["relations"] * related
            + weights["denials"] * denied
        )
        return total / self._recipe.batch_size
