"""Trains one classifier, and stores its predictions."""

import gc
import time

import torch

from debatewatch.ray_jobs.sweep.data.rows import Part, Rows
from debatewatch.ray_jobs.sweep.jobs import Chances, Outcome, Passages, Trial
from debatewatch.ray_jobs.sweep.models.classifier import Classifier, Sample, learn, predict
from debatewatch.ray_jobs.sweep.models.encoder import EncoderClassifier
from debatewatch.ray_jobs.sweep.report.scorer import dev_score
from debatewatch.ray_jobs.sweep.storage import Storage


def run_trial(trial: Trial, shared: Storage, *, trusted: bool = False) -> Outcome:
    """A `trusted` model may run code of its own."""
    started = time.perf_counter()
    data = shared.load(trial.rows, Rows)
    passages: dict[str, tuple[str, ...]] = {}
    if trial.retrieval:
        stored = shared.load(trial.retrieval.key, Passages)
        cut = [" ".join(text.split()[: trial.passage_words]) for text in stored.texts]
        passages = {id: tuple(cut[n] for n in found) for id, found in stored.found.items()}
    samples: dict[Part, list[Sample]] = {
        part: [
            Sample(row.text, row.context, passages[row.id] if passages else (), row.label)
            for row in rows
        ]
        for part, rows in data.parts.items()
    }
    if torch.cuda.is_available():
        # Workers are reused, and the last trial's model may still be on the GPU.
        gc.collect()
    else:
        # With dropout, a CPU's attention would otherwise run in fp32, at a quarter of the speed.
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
    torch.manual_seed(trial.seed)
    classifier: Classifier
    if trial.method == "encoder":
        classifier = EncoderClassifier(trial, len(data.labels), trusted=trusted)
    else:
        from debatewatch.ray_jobs.sweep.models.decoder import DecoderClassifier

        classifier = DecoderClassifier(trial, data.task, samples["train"], trusted=trusted)
    learn(classifier, samples["train"], trial)
    chances = Chances(
        dev=predict(classifier, samples["dev"], trial),
        test=predict(classifier, samples["test"], trial),
    )
    shared.save(trial.key, chances)
    seconds = round(time.perf_counter() - started, 2)
    return Outcome(score=dev_score(data, chances), seconds=seconds, tokens=classifier.tokens)
