"""The encoder and the context network, and their loss on every kind of label at once."""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from debatewatch.core.corpora.editor_labels import POSITIVE
from debatewatch.core.corpora.taught import Labels, Taught
from debatewatch.core.models.context import RELATION_CLASSES, SCORES, SLOTS, slots_of, traits_of
from debatewatch.core.models.heads import Floats
from debatewatch.core.models.neutral_text import neutral_text
from debatewatch.core.records import CORPUS_TYPES, Sentence, Window
from debatewatch.ray_jobs.training.detector.batches import (
    Draw,
    Guise,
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

    def _window(self, draw: Draw) -> Window:
        return self._windows(draw.debate, draw.guise)[draw.seq]

    def texts_in(self, steps: Iterable[Sequence[Draw]]) -> list[str]:
        """Each sentence that these steps' windows hold, once."""
        draws = dict.fromkeys(draw for step in steps for draw in step)
        return list(dict.fromkeys(s.text for draw in draws for s in slots_of(self._window(draw))))

    def encoder_loss(self, step: Sequence[Draw]) -> torch.Tensor:
        """Each sentence is read alone, though it is told where in a reply it stands."""
        windows = list(map(self._window, step))
        texts = [
            neutral_text(w.sentence.text, d.stand_in) for w, d in zip(windows, step, strict=True)
        ]
        cases = [self._case(draw, [w.sentence]) for draw, w in zip(step, windows, strict=True)]
        traits = self.target(np.stack([traits_of(w, [w.sentence])[:1] for w in windows]))
        logits = self.context(self.packed_vectors(texts)[:, None], traits)
        return self._sentence_loss(cases, *logits[:3]) / len(step)

    def context_loss(self, vectors: Mapping[str, Floats], step: Sequence[Draw]) -> torch.Tensor:
        windows = list(map(self._window, step))
        cases = [self._case(draw, slots_of(w)) for draw, w in zip(step, windows, strict=True)]
        read = np.zeros((len(step), SLOTS, self.context.project.in_features), np.float32)
        for row, case in zip(read, cases, strict=True):
            row[: len(case.slots)] = [vectors[each.text] for each in case.slots]
        traits = np.stack([traits_of(w, c.slots) for w, c in zip(windows, cases, strict=True)])
        logits = self.context(*(self.target(each) for each in (read, traits)))
        total = self._sentence_loss(cases, *logits[:3]) + self._links_loss(cases, *logits[3:])
        return total / len(step)

    def _case(self, draw: Draw, slots: list[Sentence]) -> _Case:
        debate = self._debates[draw.debate]
        return _Case(debate, slots, debate.labels[draw.seq])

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

    def _sentence_loss(
        self, cases: Sequence[_Case], scores: torch.Tensor, *types: torch.Tensor
    ) -> torch.Tensor:
        # Written exchanges are denser in fallacies, which must not be put down to their style.
        written = self.target([[float(case.debate.written)] for case in cases])
        boosted = self.target([float(name in ("priority", "strength")) for name in SCORES])
        scores = scores + self._recipe.written_offset * written * boosted
        typed = self._recipe.weights["types"] * self._types_loss(cases, *types)
        return self._scores_loss(cases, scores) + typed

    def _links_loss(
        self, cases: Sequence[_Case], relations: torch.Tensor, denials: torch.Tensor
    ) -> torch.Tensor:
        classes = self.target(np.array(list(map(_relation_classes, cases)))).flatten()
        related = functional.cross_entropy(relations.flatten(0, 1), classes, reduction="sum")
        wrong = ~self.target(np.array(list(map(_denied_slots, cases))))
        denied = -denials.log_softmax(1).masked_fill(wrong, ABSENT).logsumexp(1).sum()
        return (
            self._recipe.weights["relations"] * related + self._recipe.weights["denials"] * denied
        )
