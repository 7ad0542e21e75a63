"""The paper's decoders. Each label's likelihood is scored, so no answer needs parsing."""

import random
from collections.abc import Sequence

import torch

from debatewatch.ray_jobs.sweep.experiment import Task
from debatewatch.ray_jobs.sweep.jobs import Trial
from debatewatch.ray_jobs.sweep.models.classifier import Sample
from debatewatch.ray_jobs.training.language_model import LanguageModel

# The question, and the answer that stands for each label of `rows.LABELS`.
_PROMPTS: dict[Task, tuple[str, tuple[str, ...]]] = {
    "detection": (
        "Does this sentence from a political debate hold a fallacy? Answer No or Yes.",
        ("No", "Yes"),
    ),
    "classification": (
        "This sentence from a political debate holds a fallacy. Name it in one word: Person (it "
        "attacks the opponent, not the argument), Authority (it rests on who believes it), "
        "Emotion (it stirs feelings in place of reasons), Cause (it takes sequence or coincidence "
        "for cause), Slope (it foretells an unlikely disaster) or Slogan (it is a catchphrase).",
        ("Person", "Authority", "Emotion", "Cause", "Slope", "Slogan"),
    ),
    "relations": (
        "How does the sentence bear on the target? Answer None, Support or Attack.",
        ("None", "Support", "Attack"),
    ),
    "propaganda": (
        "Does this sentence from a news article use a propaganda technique? Answer No or Yes.",
        ("No", "Yes"),
    ),
}


class DecoderClassifier:
    def __init__(self, trial: Trial, task: Task, train: Sequence[Sample], *, trusted: bool) -> None:
        self._language = LanguageModel(trial.model, trial.revision or None, trusted=trusted)
        if trial.method == "lora":
            self._language.add_adapter(trial.seed)
        self.model = self._language.model
        self._task = task
        question, self._answers = _PROMPTS[task]
        shots: dict[int, Sample] = {}
        if trial.method == "few-shot":
            for sample in random.Random(trial.seed).sample(train, len(train)):
                shots.setdefault(sample.label, sample)
        answered = (
            f"{self._case(each, whole=False)}\n{self._answers[each.label]}"
            for each in shots.values()
        )
        self._opening = "\n\n".join([question, *answered])

    @property
    def tokens(self) -> int:
        return self._language.tokens

    def _case(self, sample: Sample, *, whole: bool) -> str:
        lines = [f"Passage: {each}" for each in sample.passages] if whole else []
        if self._task == "relations":
            lines.append(f"Target: {sample.context}")
        elif whole:
            lines.append(f"Context: {sample.context}")
        return "\n".join([*lines, f"Sentence: {sample.text}", "Answer:"])

    def _prompt(self, sample: Sample) -> str:
        return f"{self._opening}\n\n{self._case(sample, whole=True)}"

    def loss(self, batch: Sequence[Sample]) -> torch.Tensor:
        return self._language.loss([(self._prompt(s), self._answers[s.label]) for s in batch])

    def chances(self, batch: Sequence[Sample]) -> torch.Tensor:
        return self._language.likelihoods(list(map(self._prompt, batch)), self._answers).softmax(1)
