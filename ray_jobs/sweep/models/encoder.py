"""The paper's encoders: fully fine-tuned on the sentence, its turn and the passages."""

import itertools
from collections.abc import Sequence

import torch
import transformers
from torch.nn import functional

from debatewatch.ray_jobs.sweep.jobs import Trial
from debatewatch.ray_jobs.sweep.models.classifier import Sample
from debatewatch.ray_jobs.training.hub import loading
from debatewatch.ray_jobs.training.loop import DEVICE


def shares(lengths: Sequence[int], room: int) -> list[int]:
    """Cuts the longest pieces first, so that a long turn cannot push the passages out."""
    for kept, length in enumerate(ordered := sorted(lengths)):
        if length > (most := max(0, room - sum(ordered[:kept])) // (len(ordered) - kept)):
            return [min(each, most) for each in lengths]
    return list(lengths)


class EncoderClassifier:
    def __init__(self, trial: Trial, labels: int, *, trusted: bool) -> None:
        source = {"revision": trial.revision or None, "trust_remote_code": trusted}
        with loading(trial.model):
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                trial.model, split_special_tokens=True, **source
            )
            self.model = transformers.AutoModelForSequenceClassification.from_pretrained(
                trial.model,
                num_labels=labels,
                ignore_mismatched_sizes=True,
                dtype=torch.float32,
                **source,
            ).to(DEVICE)
        # RoBERTa's first two positions are reserved.
        positions = getattr(self.model.config, "max_position_embeddings", trial.max_tokens + 2) - 2
        self._most = min(trial.max_tokens, self._tokenizer.model_max_length, positions)
        self.tokens = 0

    def _second_text(self, sample: Sample) -> str:
        pieces = [sample.context, *sample.passages]
        read = self._tokenizer([sample.text, *pieces], add_special_tokens=False, verbose=False)
        sentence, *others = read.encodings
        joints = self._tokenizer.num_special_tokens_to_add(pair=True) + len(sample.passages)
        kept = shares(list(map(len, others)), self._most - len(sentence) - joints)
        cut = itertools.compress(zip(pieces, others, kept, strict=True), kept)
        return " | ".join(piece[: tokens.offsets[count - 1][1]] for piece, tokens, count in cut)

    def _logits(self, batch: Sequence[Sample]) -> torch.Tensor:
        tokens = self._tokenizer(
            [each.text for each in batch],
            list(map(self._second_text, batch)),
            padding=True,
            truncation=True,
            max_length=self._most,
            return_tensors="pt",
        ).to(DEVICE)
        self.tokens += tokens["input_ids"].numel()
        logits: torch.Tensor = self.model(**tokens).logits.float()
        return logits

    def loss(self, batch: Sequence[Sample]) -> torch.Tensor:
        labels = torch.tensor([each.label for each in batch], device=DEVICE)
        return functional.cross_entropy(self._logits(batch), labels)

    def chances(self, batch: Sequence[Sample]) -> torch.Tensor:
        return self._logits(batch).softmax(1)
